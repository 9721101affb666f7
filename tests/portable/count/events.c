/* Events with no exact value: they must count, and more work must count more. */
#include "tests/support/sources.h"

#define CLOCK_EVENTS (BIT(EVENT_CYCLES) | BIT(EVENT_REFERENCE_CYCLES) | BIT(EVENT_SLOTS))
#define MISS_EVENTS \
	(BIT(EVENT_BRANCH_MISSES) | BIT(EVENT_CACHE_REFERENCES) | BIT(EVENT_CACHE_MISSES))

/* A conditional branch may share a slot with the instruction before it. No more than two can. */
static void expect_slots(struct test_case *tc, uint64_t slots, uint64_t instructions,
			 uint64_t fusable)
{
	static const char what[] = "top-down slots, against the instructions retired";

	expect_at_least(tc, what, slots, instructions / 2);
	prefer_between(tc, what, slots, instructions - fusable, UINT64_MAX);
}

static void expect_rise(struct test_case *tc, uint64_t few, uint64_t loops)
{
	const struct workload *work = workload_causing(tc->event);
	uint64_t little, much;

	select_event(tc, IN_KERNEL | IN_USER);
	little = least_count(tc, JOB(*work, few, LEVEL_KERNEL));
	/*
	 * The branch predictor would learn the loop in a few runs, so each length runs only once.
	 */
	if (tc->event == EVENT_BRANCH_MISSES) {
		much = count_job(tc, JOB(*work, loops, LEVEL_KERNEL));
		if (much <= little)
			much = count_job(tc, JOB(*work, loops *= 16, LEVEL_KERNEL));
	} else {
		much = least_count(tc, JOB(*work, loops, LEVEL_KERNEL));
	}
	case_detail(tc, "%s: %lu iterations and %lu iterations", work->name, loops, few);
	expect_at_least(tc,
			"events in the longer loop, which must exceed the shorter "
			"loop's (0 can mean that a hypervisor filters the event)",
			much, little + 1);
	if (tc->event == EVENT_SLOTS)
		expect_slots(tc, much, loops * work->instructions,
			     loops * work->conditional_branches);
	note_measurement(tc, event_names[tc->event], much * 1000 / loops, "in 1000 loops");
}

TEST(count, cycles, .rule = "Cycles, reference cycles and slots rise with the work",
     .ground = GROUND_PEER, .peer = "kvm-unit-tests, x86/pmu.c", .topic = TOPIC_EVENTS,
     .covers = "kind:A4 kind:D2 peer:C5 peer:C6 peer:C10 peer:C14 peer:C15 peer:E1 peer:E2 peer:S8",
     .needs = CAN_COUNT, .each_counter_of = CLOCK_EVENTS)
{
	expect_rise(tc, SHORT_LOOPS / 4, 8 * SHORT_LOOPS);
}

TEST(count, misses,
     .rule = "An advertised cache or branch-miss event counts in a loop that must cause it",
     .ground = GROUND_PEER, .peer = "kvm-unit-tests, x86/pmu.c", .topic = TOPIC_EVENTS,
     .covers = "kind:A4 peer:C7 peer:C8 peer:C9", .needs = CAN_COUNT,
     .each_counter_of = MISS_EVENTS)
{
	expect_rise(tc, 8, tc->event == EVENT_BRANCH_MISSES ? 2 * SHORT_LOOPS : 256);
}

TEST(count, memory, .rule = "Load and store events count at least the loads and stores that ran",
     .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .covers = "kind:A4 peer:C27",
     .needs = CAN_COUNT, .each_counter_of = BIT(EVENT_LOADS) | BIT(EVENT_STORES))
{
	select_event(tc, IN_KERNEL | IN_USER);
	expect_at_least(tc, "events in a loop of loads and stores",
			least_count(tc, JOB(memory_loop, SHORT_LOOPS, LEVEL_KERNEL)),
			SHORT_LOOPS * events_per_loop(tc, &memory_loop) +
				edge_bound(tc, EDGE_WINDOW).least);
}

TEST(count, no_event,
     .rule = "A counter does not count an event that the code does not cause, and starting "
	     "and stopping it adds nothing",
     .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .covers = "kind:D8",
     .needs = CAN_COUNT | CAN_FILTER,
     .each_counter_of = MISS_EVENTS | BIT(EVENT_LOADS) | BIT(EVENT_STORES))
{
	const uint64_t loops = 4 * SHORT_LOOPS, allowed = loops / 20;

	select_event(tc, IN_USER);
	for (unsigned int pass = 0; pass < 4; pass++) {
		start_counter(tc);
		stop_counter(tc);
	}
	expect_equal(tc, "user-mode events while no user code ran", read_counter(tc), 0);
	/*
	 * Entering and leaving user mode may cause a few. The loop uses no memory, and is
	 * predictable.
	 */
	expect_at_most(tc, "events in a loop that causes none",
		       least_count_down_to(tc, USER_JOB(loops), allowed), allowed);
}
