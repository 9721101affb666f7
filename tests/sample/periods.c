/* Sampling as a profiler does it: period after period. */
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define NEEDS	(CAN_COUNT | CAN_FILTER | CAN_INTERRUPT)
#define AFTER	"sample.interrupt,sample.nmi,sample.prompt,sample.once,sample.total_kept"
#define SAMPLES 8

/* One job of about that many periods where the event is exact; else jobs until they are over. */
static struct span sample_periods(struct run *run, struct event *event, uint64_t periods)
{
	uint64_t per_loop = events_per_loop(run, &spin_loop);
	uint64_t loops = (periods * event->period + event->period / 2) / MAX(per_loop, 1);
	struct span adds = calibrate_job(run, USER_JOB(1));

	open_event(run, event, IN_USER);
	event_start(event);
	if (per_loop) {
		do_job(run, USER_JOB(loops));
		adds.least += (loops - 1) * per_loop;
		adds.most += (loops - 1) * per_loop;
	}
	while (!per_loop && event_total(event) < periods * event->period)
		do_job(run, USER_JOB(event->period / 4 + 1));
	return adds;
}

/* The work may have ended right at a wrap, whose interrupt nobody has waited for. */
static void expect_event_books_balance(struct run *run, const struct event *event)
{
	settle(run);
	expect_books_balance(run, event->overflows);
}

TEST(sample, balance,
     .rule = "Samples and the remainder add up to the events counted: none is lost, doubled or early",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F2 kind:E4 kind:D9", .needs = NEEDS, .after = AFTER,
     .each_counter = true, .each_delivery = true)
{
	struct event event = { .period = SAMPLE_PERIOD };
	struct span adds = sample_periods(run, &event, SAMPLES);

	expect_event_balances(run, &event);
	event_stop(&event);
	expect_count(run, "events in all", event_total(&event), adds);
	expect_at_least(run, "samples", event.samples, 1);
	if (is_retired_event(run) && !event.dropped)
		expect_equal(run, "samples, beside events over period", event.samples, SAMPLES);
	expect_event_books_balance(run, &event);
}

TEST(sample, many, .rule = "Not one of thousands of overflows is lost or doubled",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:F2", .needs = NEEDS,
     .after = AFTER ",sample.balance", .each_counter_of = BIT(EVENT_INSTRUCTIONS))
{
	const uint64_t rounds = 1100;
	struct event event = { .period = 131 };
	struct span adds;

	if ((run->pmu->caps & CAN_NMI) && random_below(&run->random, 2))
		pmu_route(run->pmu, run->delivery = DELIVER_NMI);
	adds = sample_periods(run, &event, rounds);
	expect_event_balances(run, &event);
	event_stop(&event);
	expect_count(run, "events in all", event_total(&event), adds);
	expect_event_books_balance(run, &event);
}

static void expect_address(struct run *run, enum level level)
{
	const struct workload *work = level == LEVEL_USER ? &branch_loop : &spin_loop;
	struct catcher catcher = { 0 };

	/* Longer and longer padding, until the interrupt comes while the loop is still running. */
	for (uint64_t loops = SHORT_LOOPS; loops < 64 * SHORT_LOOPS * SHORT_LOOPS; loops *= 4) {
		uint64_t caught = catcher.overflows, later;

		arm_caught(run, &catcher, BIT(level), SAMPLE_PERIOD / 8);
		gated_job(run, BIT(run->counter), JOB(*work, loops, level));
		later = read_counter(run);
		if (catcher.overflows == caught) {
			if (later >= SAMPLE_PERIOD / 8)
				wait_for(run, &catcher.overflows, caught + 1);
			continue;
		}
		/* The count after the handler shows that most of the loop was still ahead. */
		if (later < catcher.counted ||
		    (!is_retired_event(run) && !workload_holds(work, catcher.pc) &&
		     loops < 1000000))
			continue;
		detail(run, "a sample in %s mode, at %s%+ld",
		       level == LEVEL_USER ? "user" : "kernel", work->name,
		       (long)(catcher.pc - (uintptr_t)work->begin));
		expect_that(run, "the sampled address lies in the workload",
			    workload_holds(work, catcher.pc));
		expect_equal(run, "the sample's user-mode flag", catcher.user, level == LEVEL_USER);
		listen_with(run, NULL);
		return;
	}
	skip(run, "the interrupt skids past the end of every workload");
}

TEST(sample, address,
     .rule = "A sample taken in mid-workload has an address in that workload, and its level",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F12", .needs = NEEDS,
     .after = AFTER ",count.kernel_filter", .each_counter = true, .each_delivery = true)
{
	expect_address(run, LEVEL_KERNEL);
	expect_address(run, LEVEL_USER);
}

TEST(sample, together, .rule = "When several counters overflow at once, each is served once",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F2 kind:F8 kind:E3 peer:E7", .needs = NEEDS,
     .min_counters = 2,
     .after = "sample.interrupt,sample.nmi,sample.once,count.together,overflow.sticky",
     .each_delivery = true)
{
	struct catcher *catchers = run_scratch(run, COUNTER_LIMIT * sizeof(*catchers));
	uint64_t all = select_all(run), rounds = 4;

	/* At the same event, and then further and further apart. */
	for (uint64_t round = 0; round < rounds; round++) {
		detail(run, "wraps %lu events apart", round * round);
		for_each_bit(n, all) {
			use_counter(run, n);
			arm_caught(run, &catchers[n], IN_USER,
				   200 + round * round * count_bits(all & low_bits(n)));
		}
		run->pmu->driver->start(run->pmu, all);
		do_job(run, USER_JOB(SHORT_LOOPS));
		for_each_bit(n, all) {
			use_counter(run, n);
			while (catchers[n].overflows == round && read_counter(run) < 600)
				do_job(run, USER_JOB(SHORT_LOOPS));
			expect_caught(run, &catchers[n], round + 1);
		}
		run->pmu->driver->stop(run->pmu, all);
	}
	run->counter = NO_COUNTER;
	expect_books_balance(run, rounds * count_bits(all));
}

static bool throttle_in_time(struct event *event, const struct sample *sample)
{
	(void)sample;
	return event->samples < SAMPLES;
}

TEST(sample, short_periods,
     .rule = "The shortest periods, on one counter and on two, leave a PMU that works",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F7", .needs = NEEDS,
     .after = AFTER ",sample.balance,sample.together", .each_counter = true, .each_delivery = true)
{
	const unsigned int own = run->counter;
	uint64_t others = select_all(run) & ~BIT(own), least = run->pmu->counter[own].min_period;
	const struct job *job = USER_JOB(SHORT_LOOPS);
	struct span adds = calibrate_job(run, job);
	struct event events[2] = { 0 };

	for (unsigned int step = 0; step < 6; step++) {
		unsigned int count = step % 2 && others ? 2 : 1;
		uint64_t running = 0;

		for (unsigned int i = count; i--;) {
			use_counter(run, i ? random_bit(&run->random, others) : own);
			events[i] = (struct event){ .period = least + (step < 2 ? 30 : step < 4),
						    .on_sample = throttle_in_time };
			open_event(run, &events[i], IN_USER);
			running |= BIT(run->counter);
		}
		detail(run, "a period of %lu on %u counters", events[0].period, count);
		run->pmu->driver->start(run->pmu, running);
		do_job(run, job);
		while (!events[0].overflows && event_total(&events[0]) <= events[0].period)
			do_job(run, job);
		for (unsigned int i = 0; i < count; i++) {
			if (!events[i].throttled)
				expect_event_balances(run, &events[i]);
			event_close(&events[i]);
		}
		expect_at_least(run, "samples", events[0].samples, 1);
		expect_that(run, "the handler's loop is not stuck", !run->interrupts->warning);
	}
	settle(run);
	select_event(run, IN_USER);
	detail(run, "a plain count afterwards");
	expect_between(run, "events", count_job(run, job), adds.least,
		       is_retired_event(run) ? adds.most + count_noise(run, adds.most) : adds.most);
	expect_equal(run, "interrupts that no overflow explains", unknown_interrupts(run), 0);
}

TEST(sample, long_period,
     .rule = "A 64-bit total loses no lap of the counter, even with the longest period and a late "
	     "handler",
     .topic = TOPIC_OVERFLOW, .covers = "kind:M1", .needs = NEEDS | CAN_STEP,
     .after = "sample.interrupt,sample.total_kept,overflow.rewrite,sample.rewrite,sample.held",
     .each_counter_of = BIT(EVENT_INSTRUCTIONS))
{
	const uint64_t lap = run->pmu->counter[run->counter].max_period, ahead = 1000;
	const struct job *job = USER_JOB(SHORT_LOOPS);
	struct span adds = calibrate_job(run, job);
	/* Where three laps fit a period, they make one sample. */
	struct event event = { .period = lap < BIT(60) ? 3 * lap : 0 };
	uint64_t skipped = 0;

	if (pmu_feature(run->pmu, "overflow_freezes"))
		adds.least = ahead;
	open_event(run, &event, IN_USER);
	for (uint64_t laps = 1; laps <= 3; laps++) {
		/* Nobody can wait for such a lap, so all but its end is skipped by a write. */
		skipped += event.armed - ahead - read_counter(run);
		write_value(run, -ahead);
		irq_mask();
		gated_job(run, BIT(run->counter), job);
		detail(run, "lap %lu", laps);
		expect_count(run, "the total before the handler", event_total(&event) - skipped,
			     span_times(adds, laps));
		irq_restore(true);
		wait_for(run, &event.overflows, laps);
		expect_equal(run, "overflows", event.overflows, laps);
		expect_count(run, "the total after it", event_total(&event) - skipped,
			     span_times(adds, laps));
		expect_equal(run, "samples", event.samples, event.period && laps == 3);
	}
}
