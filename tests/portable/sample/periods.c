/* Sampling as a profiler does it: period after period. */
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define NEEDS	(CAN_COUNT | CAN_FILTER | CAN_INTERRUPT)
#define AFTER	"sample.interrupt,sample.nmi,sample.prompt,sample.once,sample.total_kept"
#define SAMPLES 8

/* Runs for about that many periods: in one job if the event has an exact count, else in several. */
static struct range sample_periods(struct test_case *tc, struct event *event, uint64_t periods)
{
	uint64_t per_loop = events_per_loop(tc, &spin_loop);
	uint64_t loops = (periods * event->period + event->period / 2) / MAX(per_loop, 1);
	struct range adds = calibrate_job(tc, USER_JOB(loops));

	open_event_or_skip(tc, event, IN_USER);
	event_start(event);
	if (per_loop)
		do_job(tc, USER_JOB(loops));
	while (!per_loop && event_total(event) < periods * event->period)
		do_job(tc, USER_JOB(event->period / 4 + 1));
	return adds;
}

/* The work may have ended right at a wrap, so wait for that interrupt before counting overflows. */
static void expect_no_extra_event_interrupts(struct test_case *tc, const struct event *event)
{
	wait_out_skid(tc);
	expect_no_extra_interrupts(tc, event->overflows);
}

TEST(sample, balance,
     .rule = "The sampled periods and the remainder add up to the events that ran: no "
	     "overflow interrupt is lost, doubled or early",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:F2 kind:E4 kind:D9",
     .needs = NEEDS, .after = AFTER, .each_counter = true, .each_delivery = true)
{
	struct event event = { .period = SAMPLE_PERIOD };
	struct range adds = sample_periods(tc, &event, SAMPLES);

	expect_overflows_on_time(tc, &event);
	event_stop(&event);
	expect_count(tc, "events counted before and after the overflow interrupts, in total",
		     event_total(&event), adds);
	expect_at_least(tc, "samples taken", event.samples, 1);
	/* A period that ends at the very last event may wait for one more. */
	if (is_retired_event(tc) && !event.dropped)
		expect_between(tc, "samples, against the events divided by the period",
			       event.samples, (event_total(&event) - 1) / event.period,
			       event_total(&event) / event.period);
	expect_no_extra_event_interrupts(tc, &event);
}

TEST(sample, many, .rule = "Not one of thousands of overflows is lost or doubled",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:F2", .needs = NEEDS,
     .after = AFTER ",sample.balance", .each_counter_of = BIT(EVENT_INSTRUCTIONS))
{
	const uint64_t periods = 1100;
	struct event event = { .period = 131 };
	struct range adds;

	if ((tc->pmu->caps & CAN_NMI) && random_below(&tc->random, 2))
		pmu_route(tc->pmu, tc->delivery = DELIVER_NMI);
	adds = sample_periods(tc, &event, periods);
	expect_overflows_on_time(tc, &event);
	event_stop(&event);
	expect_count(tc, "events counted before and after the overflow interrupts, in total",
		     event_total(&event), adds);
	expect_no_extra_event_interrupts(tc, &event);
}

static void expect_address(struct test_case *tc, enum level level)
{
	const struct workload *work = level == LEVEL_USER ? &branch_loop : &spin_loop;
	struct recording_listener listener = { 0 };

	/* Lengthen the loop until the interrupt comes while it is still running. */
	for (uint64_t loops = SHORT_LOOPS; loops < 4 * loops_until_lost(tc); loops *= 4) {
		uint64_t recorded = listener.overflows, later;
		bool came;

		arm_and_record(tc, &listener, BIT(level), SAMPLE_PERIOD / 8);
		gated_job(tc, BIT(tc->counter), JOB(*work, loops, level));
		/* Before the read, since a late interrupt may re-arm the counter after it. */
		came = listener.overflows != recorded;
		later = read_counter(tc);
		if (!came) {
			if (later >= SAMPLE_PERIOD / 8)
				expect_that(tc, "the overflow's interrupt arrives, and is not lost",
					    wait_for_count(tc, &listener.overflows, recorded + 1));
			continue;
		}
		/* The count after the handler shows that most of the loop was still ahead. */
		if (later < listener.counted ||
		    (!is_retired_event(tc) && !workload_holds(work, listener.pc) &&
		     loops < 1000000))
			continue;
		case_detail(tc, "a sample in %s mode, at %s%+ld",
			    level == LEVEL_USER ? "user" : "kernel", work->name,
			    (long)(listener.pc - (uintptr_t)work->begin));
		expect_that(tc, "the sampled address lies in the workload",
			    workload_holds(work, listener.pc));
		expect_equal(tc, "the sample's user-mode flag", listener.user, level == LEVEL_USER);
		set_counter_listener(tc, NULL);
		return;
	}
	case_skip(tc, "the interrupt skids past the end of every workload");
}

TEST(sample, address,
     .rule = "An overflow interrupt that comes during a loop reports an address in that "
	     "loop, and the loop's privilege level",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:F12", .needs = NEEDS,
     .after = AFTER ",count.kernel_filter", .each_counter = true, .each_delivery = true)
{
	expect_address(tc, LEVEL_KERNEL);
	expect_address(tc, LEVEL_USER);
}

TEST(sample, together, .rule = "When several counters overflow at once, each is served once",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:F2 kind:F8 kind:E3 peer:E7",
     .needs = NEEDS, .min_counters = 2,
     .after = "sample.interrupt,sample.nmi,sample.once,count.together,overflow.sticky",
     .each_delivery = true)
{
	struct recording_listener *listeners = case_scratch(tc, COUNTER_LIMIT * sizeof(*listeners));
	uint64_t all = select_all(tc), passes = 4;

	/* At the same event, and then further and further apart. */
	for (uint64_t pass = 0; pass < passes; pass++) {
		case_detail(tc, "the counters wrap %lu events apart", pass * pass);
		for_each_bit(n, all) {
			use_counter(tc, n);
			arm_and_record(tc, &listeners[n], IN_USER,
				       200 + pass * pass * count_bits(all & low_bits(n)));
		}
		tc->pmu->driver->start(tc->pmu, all);
		do_job(tc, USER_JOB(SHORT_LOOPS));
		for_each_bit(n, all) {
			use_counter(tc, n);
			while (listeners[n].overflows == pass && read_counter(tc) < 600)
				do_job(tc, USER_JOB(SHORT_LOOPS));
			expect_recorded_overflows(tc, &listeners[n], pass + 1);
		}
		tc->pmu->driver->stop(tc->pmu, all);
	}
	tc->counter = NO_COUNTER;
	expect_no_extra_interrupts(tc, passes * count_bits(all));
}

static bool throttle_in_time(struct event *event, const struct sample *sample)
{
	(void)sample;
	return event->samples < SAMPLES;
}

TEST(sample, short_periods,
     .rule = "The PMU still works after sampling at its shortest periods, on one counter "
	     "and on two",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:F7", .needs = NEEDS,
     .after = AFTER ",sample.balance,sample.together", .each_counter = true, .each_delivery = true)
{
	const unsigned int own = tc->counter;
	uint64_t others = select_all(tc) & ~BIT(own), least = tc->pmu->counter[own].min_period;
	const struct job *job = USER_JOB(SHORT_LOOPS);
	struct range adds = calibrate_job(tc, job);
	struct event events[2] = { 0 };

	for (unsigned int step = 0; step < 6; step++) {
		unsigned int count = step % 2 && others ? 2 : 1;
		uint64_t running = 0;

		for (unsigned int i = count; i--;) {
			use_counter(tc, i ? random_bit(&tc->random, others) : own);
			events[i] = (struct event){ .period = least + (step < 2 ? 30 : step < 4),
						    .on_sample = throttle_in_time };
			open_event_or_skip(tc, &events[i], IN_USER);
			running |= BIT(tc->counter);
		}
		case_detail(tc, "a period of %lu on %u counters", events[0].period, count);
		tc->pmu->driver->start(tc->pmu, running);
		do_job(tc, job);
		while (!events[0].overflows && event_total(&events[0]) <= events[0].period)
			do_job(tc, job);
		for (unsigned int i = 0; i < count; i++) {
			if (!events[i].throttled)
				expect_overflows_on_time(tc, &events[i]);
			event_close(&events[i]);
		}
		/* The work may have ended at a wrap, and the next step would clear its flag. */
		if (overflow_flags(tc) & running)
			wait_out_skid(tc);
		expect_at_least(tc, "samples taken", events[0].samples, 1);
		/* No counter counts the handler, so only a flag that does not clear can do this. */
		expect_that(tc,
			    "the interrupt handler found the overflow flags clear within "
			    "its limit of passes",
			    !tc->interrupts->warning);
	}
	wait_out_skid(tc);
	select_event(tc, IN_USER);
	case_detail(tc, "counting without interrupts, after the short periods");
	expect_events(tc, "events in a loop", count_job(tc, job), adds);
	expect_equal(tc, "PMU interrupts that found no counter overflowed", unknown_interrupts(tc),
		     0);
}

TEST(sample, long_period,
     .rule = "A 64-bit total includes every wrap of the counter, even with the longest "
	     "period and a late handler",
     .ground = GROUND_GROSS, .topic = TOPIC_OVERFLOW, .covers = "kind:M1",
     .needs = NEEDS | CAN_STEP,
     .after = "sample.interrupt,sample.total_kept,overflow.rewrite,sample.rewrite,sample.held",
     .each_counter_of = BIT(EVENT_INSTRUCTIONS))
{
	const uint64_t max_period = tc->pmu->counter[tc->counter].max_period, ahead = 1000;
	const struct job *job = USER_JOB(SHORT_LOOPS);
	struct range adds = calibrate_job(tc, job);
	/* If three wraps of the counter fit in a 64-bit period, together they make one sample. */
	struct event event = { .period = max_period < BIT(60) ? 3 * max_period : 0 };
	uint64_t skipped = 0;

	if (pmu_feature(tc->pmu, "overflow_freezes"))
		adds.least = ahead;
	open_event_or_skip(tc, &event, IN_USER);
	for (uint64_t wraps = 1; wraps <= 3; wraps++) {
		/* The longest period would take too long, so a write skips all but its end. */
		skipped += event.armed - ahead - read_counter(tc);
		write_value(tc, -ahead);
		irq_mask();
		gated_job(tc, BIT(tc->counter), job);
		case_detail(tc, "wrap %lu", wraps);
		expect_count(tc, "the 64-bit total while the overflow interrupt is pending",
			     event_total(&event) - skipped, range_times(adds, wraps));
		irq_restore(true);
		wait_for_count(tc, &event.overflows, wraps);
		expect_equal(tc, "overflows", event.overflows, wraps);
		expect_count(tc, "the 64-bit total after the handler has run",
			     event_total(&event) - skipped, range_times(adds, wraps));
		expect_equal(tc, "samples taken", event.samples, event.period && wraps == 3);
	}
}
