/* What every other test relies on. */
#include "tests/support/steps.h"

TEST(count, holds_value,
     .rule = "An advertised counter keeps a value written to it while it is stopped",
     .topic = TOPIC_REGISTERS, .covers = "kind:A1 kind:A2 peer:R1 peer:R14 peer:R16 peer:A4",
     .needs = CAN_COUNT | CAN_STEP, .each_counter = true, .stage = STAGE_FOUNDATION)
{
	static const uint64_t values[] = { 0x5a5a, 0x25a5, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		write_value(tc, values[i]);
		expect_bits(tc, "the counter's value, read back after a write", read_value(tc),
			    values[i]);
	}
}

TEST(count, alive,
     .rule = "An advertised counter counts while it is enabled. If it stays at 0, it is "
	     "broken, or a hypervisor filters its event or uses the counter itself",
     .topic = TOPIC_CONTROL, .covers = "kind:A1 kind:A2 peer:R16 peer:A4 peer:E4",
     .needs = CAN_COUNT, .each_counter = true, .stage = STAGE_FOUNDATION, .finds_dead = true)
{
	select_event(tc, IN_KERNEL | IN_USER);
	expect_at_least(tc, "events in a loop", count_job(tc, KERNEL_JOB(10 * SHORT_LOOPS)), 1);
}

static void expect_slope(struct test_case *tc, const struct workload *work)
{
	static const uint64_t lengths[] = { 1, 37, SHORT_LOOPS, 3 * SHORT_LOOPS + 1 };
	uint64_t shortest, longer;

	select_event(tc, IN_KERNEL | IN_USER);
	shortest = least_count(tc, JOB(*work, lengths[0], LEVEL_KERNEL));
	for (size_t i = 1; i < ARRAY_SIZE(lengths); i++) {
		uint64_t added = (lengths[i] - lengths[0]) * events_per_loop(tc, work);
		uint64_t excess = erratum_margin(tc, added);

		case_detail(tc, "%s: %lu iterations and %lu iterations", work->name, lengths[i],
			    lengths[0]);
		longer = least_count_down_to(tc, JOB(*work, lengths[i], LEVEL_KERNEL),
					     shortest + added);
		expect_between(tc, "count for the longer loop minus count for the shorter",
			       longer - shortest, added - MIN(excess, added), added + excess);
	}
}

TEST(count, instructions,
     .rule = "Each instruction retired in a plain loop adds exactly one (promised by Intel; "
	     "expected of the others, which allow for some inaccuracy)",
     .topic = TOPIC_EVENTS, .covers = "kind:D1 kind:D2 peer:C1 peer:C4 peer:C13 peer:E4 peer:S8",
     .needs = CAN_COUNT, .each_counter_of = BIT(EVENT_INSTRUCTIONS), .stage = STAGE_EXACTNESS)
{
	expect_slope(tc, &spin_loop);
	expect_slope(tc, &branch_loop);
	expect_slope(tc, &memory_loop);
}

TEST(count, branches, .rule = "Each branch retired in a plain loop, taken or not, adds exactly one",
     .topic = TOPIC_EVENTS, .covers = "kind:D1 kind:A4 peer:C2 peer:C4", .needs = CAN_COUNT,
     .each_counter_of = BIT(EVENT_BRANCHES) | BIT(EVENT_CONDITIONAL_BRANCHES))
{
	expect_slope(tc, &spin_loop);
	expect_slope(tc, &branch_loop);
	expect_slope(tc, &memory_loop);
}

static void expect_overhead(struct test_case *tc, uint64_t count, uint64_t loops)
{
	uint64_t work = loops * events_per_loop(tc, &spin_loop);
	uint64_t adds = tc->event == EVENT_INSTRUCTIONS ? spin_loop.window_adds : 0;
	uint64_t noise = count_noise(tc, work);

	expect_between(tc,
		       "events of the loop and of the two writes that start and stop "
		       "the counter",
		       count, noise ? work : work + adds, work + adds + noise);
}

TEST(count, overhead,
     .rule = "Between the write that starts it and the write that stops it, a counter "
	     "counts the instructions that ran, and no others",
     .topic = TOPIC_CONTROL, .covers = "kind:D1 peer:C1 peer:C2 peer:C4",
     .needs = CAN_COUNT | CAN_GATE, .after = "count.branches", .each_counter_of = RETIRED_EVENTS)
{
	uint64_t count;

	select_event(tc, IN_KERNEL | IN_USER);
	count = least_count(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_overhead(tc, count, SHORT_LOOPS);
	if (tc->event == EVENT_INSTRUCTIONS)
		note_measurement(tc, "added by the window",
				 count - SHORT_LOOPS * spin_loop.instructions, "instructions");
}
