/* What every other test relies on. */
#include "tests/support/sources.h"
#include "tests/support/steps.h"

TEST(count, holds_value,
     .rule = "An advertised counter keeps a value written to it while it is stopped",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS,
     .covers = "kind:A1 kind:A2 peer:R1 peer:R14 peer:R16 peer:A4", .needs = CAN_COUNT | CAN_STEP,
     .each_counter = true, .stage = STAGE_FOUNDATION)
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
     .ground = GROUND_GROSS, .topic = TOPIC_CONTROL,
     .covers = "kind:A1 kind:A2 peer:R16 peer:A4 peer:E4", .needs = CAN_COUNT, .each_counter = true,
     .stage = STAGE_FOUNDATION, .finds_dead = true)
{
	select_event(tc, IN_KERNEL | IN_USER);
	expect_at_least(tc, "events in a loop", count_job(tc, KERNEL_JOB(10 * SHORT_LOOPS)), 1);
}

static void expect_slopes(struct test_case *tc, const struct workload *work)
{
	static const uint64_t more[] = { 36, SHORT_LOOPS - 1, 3 * SHORT_LOOPS };
	const struct job *shortest = JOB(*work, 1, LEVEL_KERNEL);
	uint64_t base;

	select_event(tc, IN_KERNEL | IN_USER);
	base = least_count(tc, shortest);
	for (size_t i = 0; i < ARRAY_SIZE(more); i++)
		expect_slope(tc, shortest, base, more[i], true);
}

TEST(count, instructions,
     .rule = "Each instruction retired in a plain loop adds exactly one (promised by Intel; "
	     "expected of the others, which allow for some inaccuracy)",
     .ground = GROUND_GROSS, .topic = TOPIC_EVENTS,
     .covers = "kind:D1 kind:D2 peer:C1 peer:C4 peer:C13 peer:E4 peer:S8", .needs = CAN_COUNT,
     .each_counter_of = BIT(EVENT_INSTRUCTIONS), .stage = STAGE_EXACTNESS)
{
	expect_slopes(tc, &spin_loop);
	expect_slopes(tc, &branch_loop);
	expect_slopes(tc, &memory_loop);
}

TEST(count, branches, .rule = "Each branch retired in a plain loop, taken or not, adds exactly one",
     .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .covers = "kind:D1 kind:A4 peer:C2 peer:C4",
     .needs = CAN_COUNT, .each_counter_of = BIT(EVENT_BRANCHES) | BIT(EVENT_CONDITIONAL_BRANCHES))
{
	expect_slopes(tc, &spin_loop);
	expect_slopes(tc, &branch_loop);
	expect_slopes(tc, &memory_loop);
}

TEST(count, overhead,
     .rule = "Between the write that starts it and the write that stops it, a counter "
	     "counts the instructions that ran, and no others",
     .ground = GROUND_PEER, .peer = "kvm-unit-tests, x86/pmu.c", .topic = TOPIC_CONTROL,
     .covers = "kind:D1 peer:C1 peer:C2 peer:C4", .needs = CAN_COUNT | CAN_GATE,
     .after = "count.branches", .each_counter_of = RETIRED_EVENTS)
{
	uint64_t count;

	select_event(tc, IN_KERNEL | IN_USER);
	count = least_count(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_with_edge(tc,
			 "events of the loop and of the two writes that start and stop the counter",
			 count, SHORT_LOOPS * events_per_loop(tc, &spin_loop), EDGE_WINDOW);
	if (tc->event == EVENT_INSTRUCTIONS && count >= SHORT_LOOPS * spin_loop.instructions)
		note_measurement(tc, "added by the window",
				 count - SHORT_LOOPS * spin_loop.instructions, "instructions");
}
