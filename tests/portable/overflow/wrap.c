/* The wrap and its flag, with no interrupt. */
#include "tests/support/sources.h"
#include "tests/support/steps.h"

#define NEEDS (CAN_COUNT | CAN_STEP | CAN_FILTER)

static void clear_flag(struct test_case *tc)
{
	switch_control(tc, CONTROL_FLAG, false);
}

/* The flag must agree with the value. At exactly 0, it may wait for one more event. */
static void expect_flag_for(struct test_case *tc, uint64_t preset, uint64_t seen)
{
	uint64_t now = read_value(tc);

	if (now)
		expect_bits(tc,
			    now < preset ? "the overflow flags after a wrap"
					 : "the overflow flags without a wrap",
			    seen, now < preset ? BIT(tc->counter) : 0);
}

TEST(overflow, wrap, .rule = "A counter wraps at its advertised width, and goes on from 0",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW,
     .covers = "kind:A3 kind:E5 kind:D9 peer:O1 peer:O2 peer:O3", .needs = NEEDS,
     .after = "control.enables", .each_counter = true)
{
	const struct job *job = USER_JOB(SHORT_LOOPS);
	struct range adds = calibrate_job(tc, job);
	const uint64_t certain = certain_events(tc, adds);
	const uint64_t distances[] = { 1, 2, certain / 2, certain - 1, certain };

	for (size_t i = 0; i < ARRAY_SIZE(distances); i++) {
		uint64_t distance = MAX(distances[i], 1), once;

		if (!is_retired_event(tc) && distance > 1)
			continue;
		case_detail(tc, "the counter was preset to -%lu", distance);
		write_value(tc, -distance);
		start_counter(tc);
		do_job(tc, job);
		once = read_value(tc);
		expect_at_most(tc, "the value after the wrap", once,
			       counter_mask(tc, tc->counter) / 2);
		expect_count(tc, "events across the wrap", once + distance, adds);
		do_job(tc, job);
		stop_counter(tc);
		expect_count(tc, "events after the wrap", read_value(tc) - once, adds);
	}
}

TEST(overflow, carry,
     .rule = "A count carries into each bit of the counter, and only the carry out of the "
	     "top bit sets the overflow flag",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW, .covers = "kind:A3 kind:E2", .needs = NEEDS,
     .after = "control.keeps_value", .each_counter = true)
{
	const struct job *job = USER_JOB(few_loops(tc));
	struct range adds = calibrate_job(tc, job);
	/* Bit 63 has a test of its own, since one emulator hangs on it. */
	unsigned int top = MIN(tc->pmu->counter[tc->counter].width, 63U);

	for (unsigned int bit = 8; bit < top; bit++) {
		uint64_t preset = write_value(tc, BIT(bit) - 1);

		if (preset != BIT(bit) - 1)
			break;
		gated_job(tc, BIT(tc->counter), job);
		case_detail(tc, "a carry into bit %u", bit);
		expect_count(tc, "events counted", read_value(tc) - preset, adds);
		if (tc->pmu->caps & CAN_FLAG)
			expect_bits(tc, "the overflow flags, one bit for each counter",
				    overflow_flags(tc), 0);
	}
}

TEST(overflow, flag,
     .rule = "A wrap sets that counter's overflow flag and no other, whether or not its "
	     "interrupt is enabled, and sets it again after it was cleared",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW,
     .covers = "kind:E1 kind:E5 peer:O4 peer:O5 peer:E5", .needs = NEEDS | CAN_FLAG,
     .after = "overflow.wrap,control.keeps_value,count.together", .each_counter_of = STEADY_EVENTS)
{
	uint64_t others = select_all(tc) & ~BIT(tc->counter);

	select_event(tc, IN_USER);
	tc->pmu->driver->start(tc->pmu, others);
	for (unsigned int pass = 0; pass < 3; pass++) {
		case_detail(tc, "wrap %u, with the interrupt %s", pass + 1,
			    pass == 2 ? "on" : "off");
		switch_control(tc, CONTROL_INTERRUPT, pass == 2);
		arm_counter(tc, 100);
		start_counter(tc);
		work_past(tc, 100);
		if (pass)
			stop_counter(tc);
		expect_bits(tc, "the overflow flags after a wrap", overflow_flags(tc),
			    BIT(tc->counter));
		clear_flag(tc);
		expect_bits(tc, "the overflow flags after this counter's was cleared",
			    overflow_flags(tc), 0);
		/* The counter is not reloaded, so it is a whole range away from its next wrap. */
		start_counter(tc);
		do_job(tc, USER_JOB(SHORT_LOOPS));
		stop_counter(tc);
		expect_bits(tc, "the overflow flags after more counting, with no second wrap",
			    overflow_flags(tc), 0);
	}
}

TEST(overflow, last_event,
     .rule = "The overflow flag is set by the event that wraps the counter and by no "
	     "earlier one, even if a hypervisor intercepts that instruction",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW,
     .covers = "kind:E1 kind:E2 peer:O8 peer:O9 peer:C25 peer:C26", .needs = NEEDS | CAN_FLAG,
     .after = "x86_64:register.clear_status,overflow.flag,register.aliases,overflow.rewrite",
     .each_counter_of = BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES))
{
	struct event_source sources[SOURCE_LIMIT];
	struct alias list[ALIAS_LIMIT];
	unsigned int count = find_event_sources(tc, sources);
	unsigned int aliases = counter_aliases(tc, list);

	start_counter(tc);
	for (unsigned int i = 0; i < count * aliases; i++) {
		const struct event_source *source = &sources[i % count];
		uint64_t events = source->adds.most,
			 sweep = 2 * events_per_loop(tc, source->job.work);

		/*
		 * The wrap moves from just past the job's end back through its last two iterations.
		 * The last preset is -1.
		 */
		for (uint64_t step = 0; list[i / count].write_bits && step <= sweep + 6; step++) {
			uint64_t distance = step > sweep + 5 ? 1 : events + 3 - step;
			uint64_t preset = write_alias(tc, &list[i / count], -distance);

			do_job(tc, &source->job);
			case_detail(tc, "%s with -%lu written to %s", source->job.work->name,
				    distance, list[i / count].name);
			expect_flag_for(tc, preset, overflow_flags(tc));
			write_value(tc, 1);
			clear_flag(tc);
		}
	}
}

TEST(overflow, write_is_silent,
     .rule = "Writing a counter neither sets nor clears its overflow flag, whatever the "
	     "top bits of the old and new values",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW, .covers = "kind:E2 kind:E3",
     .needs = NEEDS | CAN_FLAG, .after = "overflow.flag", .each_counter = true)
{
	static const uint64_t values[] = { UINT64_MAX,	   0,	       0x80000000, 1,
					   UINT64_MAX - 1, 0x7fffffff, 0 };
	struct alias list[ALIAS_LIMIT];
	unsigned int aliases = counter_aliases(tc, list);

	select_event(tc, IN_USER);
	for (unsigned int state = 0; state < 3; state++) {
		static const char *const names[] = { "is stopped", "is running", "has wrapped" };

		if (state)
			start_counter(tc);
		if (state == 2) {
			arm_counter(tc, 100);
			work_past(tc, 100);
		}
		for (unsigned int i = 0; i < aliases * ARRAY_SIZE(values); i++) {
			const struct alias *alias = &list[i / ARRAY_SIZE(values)];

			if (!alias->write_bits)
				continue;
			case_detail(tc, "0x%lx written to %s, on a counter that %s",
				    write_alias(tc, alias, values[i % ARRAY_SIZE(values)]),
				    alias->name, names[state]);
			expect_bits(tc, "the overflow flags after a write to the counter",
				    overflow_flags(tc), state == 2 ? BIT(tc->counter) : 0);
		}
	}
}

TEST(overflow, sticky,
     .rule = "An overflow flag stays set until it is cleared, and clearing one leaves the "
	     "others set",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW, .covers = "kind:E3 peer:O5 peer:E7",
     .needs = NEEDS | CAN_FLAG, .after = "overflow.flag,count.together,overflow.write_is_silent")
{
	const struct pmu_driver *driver = tc->pmu->driver;
	uint64_t all = select_all(tc);

	/*
	 * First all wrap at the same event and are cleared in order; then a few events apart, and
	 * at random.
	 */
	for (unsigned int apart = 0; apart < 2; apart++) {
		for_each_bit(n, all)
			driver->arm(tc->pmu, n, 100 + apart * 3 * count_bits(all & low_bits(n)));
		driver->start(tc->pmu, all);
		for_each_bit(n, all) {
			use_counter(tc, n);
			work_past(tc, 300);
		}
		tc->counter = NO_COUNTER;
		tc->event = EVENT_COUNT;
		expect_bits(tc, "the overflow flags after every counter wrapped",
			    overflow_flags(tc), all);
		driver->stop(tc->pmu, all);
		driver->start(tc->pmu, all);
		do_job(tc, USER_JOB(SHORT_LOOPS));
		driver->stop(tc->pmu, all);
		select_all(tc);
		expect_bits(tc,
			    "the overflow flags after the counters were started, stopped "
			    "and reprogrammed",
			    overflow_flags(tc), all);
		for (uint64_t left = all; left;) {
			tc->counter = apart ? random_bit(&tc->random, left) : lowest_bit(left);
			left &= ~BIT(tc->counter);
			clear_flag(tc);
			expect_bits(tc, "the overflow flags after clearing this counter's",
				    overflow_flags(tc), left);
		}
	}
}

TEST(overflow, rewrite,
     .rule = "A running counter wraps according to the last value written to it, whether "
	     "that is nearer to the wrap or farther from it",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW, .covers = "kind:E4 peer:O8",
     .needs = NEEDS | CAN_FLAG,
     .after = "overflow.flag,control.write_running,overflow.write_is_silent", .each_counter = true)
{
	struct alias list[ALIAS_LIMIT];
	unsigned int aliases = counter_aliases(tc, list);

	select_event(tc, IN_USER);
	start_counter(tc);
	for (const struct alias *alias = list; alias < list + aliases && alias->write_bits;
	     alias++) {
		for (unsigned int far = 0; far < 2; far++) {
			uint64_t preset;

			write_alias(tc, alias, -(uint64_t)50);
			preset = write_alias(tc, alias, far ? -BIT(30) : 0x1000);
			do_job(tc, USER_JOB(SHORT_LOOPS));
			case_detail(tc, "-50, then 0x%lx, written to %s", preset, alias->name);
			expect_flag_for(tc, preset, overflow_flags(tc));
			clear_flag(tc);

			do_job(tc, USER_JOB(10));
			preset = write_alias(tc, alias, UINT64_MAX - far);
			do_job(tc, USER_JOB(SHORT_LOOPS));
			case_detail(tc, "a value far from the wrap, then 0x%lx, written to %s",
				    preset, alias->name);
			expect_flag_for(tc, preset, overflow_flags(tc));
			clear_flag(tc);
		}
	}
}
