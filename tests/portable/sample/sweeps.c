/* The wrap, moved one event at a time across a place where it could be lost or doubled. */
#include "tests/support/sampling.h"
#include "tests/support/sources.h"

#define NEEDS (CAN_COUNT | CAN_FILTER | CAN_INTERRUPT)

static uint64_t rerun_with_period(struct test_case *tc, struct recording_listener *listener,
				  const struct event_source *source, uint64_t period)
{
	uint64_t recorded = listener->overflows;

	case_detail(tc, "%s, with the wrap at event %lu of %lu", source->job.work->name, period,
		    source->adds.least);
	arm_and_record(tc, listener, IN_USER, period);
	start_counter(tc);
	do_job(tc, &source->job);
	expect_recorded_overflows(tc, listener, recorded + 1);
	stop_counter(tc);
	return listener->counted + read_counter(tc);
}

/*
 * Moves the wrap through the last two iterations of each source. Returns the number of overflows.
 */
static uint64_t sweep_sources(struct test_case *tc, bool check_totals)
{
	struct event_source sources[SOURCE_LIMIT];
	unsigned int count = find_event_sources(tc, sources);
	uint64_t least_period = tc->pmu->counter[tc->counter].min_period;
	struct recording_listener listener = { 0 };

	for (const struct event_source *source = sources; source < sources + count; source++) {
		uint64_t last = certain_events(tc, source->adds);
		uint64_t reach =
			2 * events_per_loop(tc, source->job.work) + edge_ideal(tc, EDGE_LEVEL).most;

		for (uint64_t back = 1; back <= reach && back + least_period <= last; back++) {
			uint64_t taken = tc->interrupts->taken;
			uint64_t events = rerun_with_period(tc, &listener, source, last - back);

			if (check_totals)
				expect_events(tc,
					      "events counted before and after the overflow "
					      "interrupts, in total",
					      events,
					      edge_add(tc, source->adds, EDGE_INTERRUPT,
						       tc->interrupts->taken - taken));
		}
	}
	set_counter_listener(tc, NULL);
	if (!listener.overflows)
		case_skip(tc, "the counter's shortest period is longer than this test's workloads");
	return listener.overflows;
}

TEST(sample, once,
     .rule = "One overflow gives one interrupt, whichever instruction causes it, even one "
	     "that a hypervisor intercepts",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F2 peer:I2 peer:O9",
     .needs = NEEDS, .after = DELIVERY_TESTS ",overflow.last_event",
     .each_counter_of = BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES), .each_delivery = true)
{
	uint64_t overflows = sweep_sources(tc, false);

	case_detail(tc, "totals after the wrap was tried at each position");
	expect_no_extra_interrupts(tc, overflows);
}

TEST(sample, total_kept,
     .rule = "An overflow and its interrupt neither add nor lose events, wherever the wrap falls",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:D9", .needs = NEEDS,
     .after = DELIVERY_TESTS ",sample.once",
     .each_counter_of = BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES))
{
	sweep_sources(tc, true);
}

static void start_work_stop(struct test_case *tc)
{
	start_counter(tc);
	do_job(tc, KERNEL_JOB(SHORT_LOOPS / 20));
	stop_counter(tc);
}

TEST(sample, stop,
     .rule = "A stopped counter stays stopped, and an overflow at or just before the write "
	     "that stops it gives at most one late interrupt",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F10", .needs = NEEDS,
     .after = DELIVERY_TESTS ",control.enables,sample.once",
     .each_counter_of = BIT(EVENT_INSTRUCTIONS), .each_delivery = true)
{
	struct recording_listener listener = { 0 };
	uint64_t length, wraps = 0;

	select_event(tc, IN_KERNEL);
	start_work_stop(tc);
	length = read_counter(tc);
	for (uint64_t period = length - 24; period < length + 4; period++) {
		uint64_t recorded = listener.overflows, stopped;

		case_detail(tc, "the wrap at event %lu, and the stop at about %lu", period, length);
		arm_and_record(tc, &listener, IN_KERNEL, period);
		start_work_stop(tc);
		/*
		 * The listener is tested before the count, since its handler re-arms the counter.
		 */
		stopped = read_counter(tc);
		wraps += listener.overflows != recorded || stopped >= period;
		if (listener.overflows != recorded || stopped > period)
			expect_recorded_overflows(tc, &listener, recorded + 1);
		else if (stopped == period)
			wait_out_skid(tc);
		stopped = read_counter(tc);
		do_job(tc, KERNEL_JOB(SHORT_LOOPS / 20));
		expect_equal(tc, "events after the stop", read_counter(tc) - stopped, 0);
		acknowledge_counter(tc);
	}
	case_detail(tc, "totals after the wrap was tried at each position");
	expect_no_extra_interrupts(tc, wraps);
}

/* The first counter wraps in user code; the second counts the kernel, and so the handler. */
static void overlap(struct test_case *tc, struct recording_listener listeners[2],
		    const unsigned int pair[2], uint64_t period)
{
	const uint64_t both = BIT(pair[0]) | BIT(pair[1]);
	uint64_t recorded = listeners[0].overflows;

	tc->counter = pair[0];
	arm_and_record(tc, &listeners[0], IN_USER, 100);
	tc->counter = pair[1];
	arm_and_record(tc, &listeners[1], IN_KERNEL, period);
	tc->pmu->driver->start(tc->pmu, both);
	do_job(tc, USER_JOB(SHORT_LOOPS / 10));
	expect_recorded_overflows(tc, &listeners[0], recorded + 1);
}

TEST(sample, in_handler,
     .rule = "An overflow that comes while the handler serves another counter is not lost",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:F8", .needs = NEEDS,
     .min_counters = 2, .after = DELIVERY_TESTS ",sample.once,sample.together,sample.prompt",
     .each_delivery = true)
{
	const uint64_t steps = 96;
	uint64_t counters = pmu_counters_of(tc->pmu, EVENT_INSTRUCTIONS) & tc->counters, length;
	struct recording_listener listeners[2] = { 0 };
	unsigned int pair[2];

	if (count_bits(counters) < 2)
		case_skip(tc, "needs two counters of instructions that interrupt promptly");
	tc->event = EVENT_INSTRUCTIONS;
	pair[0] = random_bit(&tc->random, counters);
	pair[1] = random_bit(&tc->random, counters & ~BIT(pair[0]));
	overlap(tc, listeners, pair, BIT(30));
	tc->pmu->driver->stop(tc->pmu, counters);
	length = read_counter(tc);
	for (uint64_t step = 0; step < steps; step++) {
		uint64_t period = tc->pmu->counter[pair[1]].min_period +
				  (step * length + random_below(&tc->random, length)) / steps;

		case_detail(tc, "the second wrap at kernel instruction %lu of %lu", period, length);
		overlap(tc, listeners, pair, period);
		expect_recorded_overflows(tc, &listeners[1], step + 1);
		tc->pmu->driver->stop(tc->pmu, counters);
	}
	case_detail(tc, "totals after the wrap was tried at each position");
	expect_no_extra_interrupts(tc, 2 * steps + 1);
}
