/* User and kernel filters. */
#include "tests/support/sources.h"

#define LONG_LOOPS 10000

/* That is no fault of the filter, and the event's own test will name it. */
static void skip_dead_event(struct test_case *tc)
{
	select_event(tc, IN_KERNEL | IN_USER);
	if (!count_job(tc, KERNEL_JOB(SHORT_LOOPS)))
		case_skip(tc, "the counter does not count %s at any level", event_names[tc->event]);
}

TEST(count, user_filter,
     .rule = "A counter that is set to count only user mode counts user code and no kernel code",
     .ground = GROUND_MANUAL, .topic = TOPIC_PRIVILEGE, .covers = "kind:H1 kind:D8",
     .needs = CAN_COUNT | CAN_FILTER, .each_counter_of = STEADY_EVENTS, .stage = STAGE_EXACTNESS)
{
	uint64_t once;

	select_event(tc, IN_USER);
	expect_equal(tc, "events in kernel code", least_count(tc, KERNEL_JOB(SHORT_LOOPS)), 0);
	once = least_count(tc, USER_JOB(SHORT_LOOPS));
	if (!once)
		skip_dead_event(tc);
	expect_at_least(tc, "events in user code", once, 1);
	if (!is_retired_event(tc))
		return;
	expect_slope(tc, USER_JOB(SHORT_LOOPS), once, SHORT_LOOPS, true);
}

static uint64_t least_at(struct test_case *tc, unsigned int levels, const struct job *job)
{
	select_event(tc, levels);
	return least_count(tc, job);
}

/* Entering and leaving user mode takes kernel time too, so a clock event need only stay small. */
static void expect_small_share_in_user(struct test_case *tc)
{
	uint64_t allowed = 3 * least_at(tc, IN_KERNEL, USER_JOB(1));
	uint64_t leaked = least_count_down_to(tc, USER_JOB(LONG_LOOPS), allowed);

	if (leaked > allowed)
		allowed += least_at(tc, IN_USER, USER_JOB(LONG_LOOPS)) / 2;
	expect_at_most(tc, "events in user code", leaked, allowed);
}

TEST(count, kernel_filter,
     .rule = "A counter that is set to count only kernel mode counts kernel code and no "
	     "user code",
     .ground = GROUND_MANUAL, .topic = TOPIC_PRIVILEGE, .covers = "kind:H1 peer:C17",
     .needs = CAN_COUNT | CAN_FILTER, .each_counter_of = STEADY_EVENTS)
{
	uint64_t in_kernel = least_at(tc, IN_KERNEL, KERNEL_JOB(SHORT_LOOPS)), both;

	if (!in_kernel)
		skip_dead_event(tc);
	if (!is_retired_event(tc)) {
		expect_at_least(tc, "events in kernel code", in_kernel, 1);
		expect_small_share_in_user(tc);
		return;
	}
	select_event(tc, IN_KERNEL | IN_USER);
	both = least_count_down_to(tc, KERNEL_JOB(SHORT_LOOPS), in_kernel);
	expect_difference(tc,
			  "events in a kernel loop when counting only kernel mode, "
			  "against counting both modes",
			  (int64_t)in_kernel, (struct range){ both, both }, EDGE_WINDOW);
	expect_slope(tc, USER_JOB(1), least_at(tc, IN_KERNEL, USER_JOB(1)), SHORT_LOOPS - 1, false);
}

TEST(count, both_filters,
     .rule = "The user-mode count and the kernel-mode count add up to the count of both "
	     "modes, and a counter set to neither mode does not count",
     .ground = GROUND_MANUAL, .topic = TOPIC_PRIVILEGE, .covers = "kind:H1",
     .needs = CAN_COUNT | CAN_FILTER, .after = "count.kernel_filter", .each_counter = true)
{
	const struct job *job = USER_JOB(SHORT_LOOPS);
	uint64_t both = least_at(tc, IN_KERNEL | IN_USER, job), parts, crossing;

	expect_equal(tc, "events in user code with neither mode counted", least_at(tc, 0, job), 0);
	expect_equal(tc, "events in kernel code with neither mode counted",
		     least_count(tc, KERNEL_JOB(SHORT_LOOPS)), 0);
	if (!is_retired_event(tc)) {
		expect_at_least(tc, "events with both modes counted", both, 1);
		return;
	}
	parts = least_at(tc, IN_KERNEL, job) + least_at(tc, IN_USER, job);
	/* The two changes of level may fall on either side, or on neither. */
	crossing = edge_ideal(tc, EDGE_INTERRUPT).most + count_shortfall(tc);
	expect_difference(tc,
			  "events with both modes counted, against the sum of the two "
			  "separate counts",
			  (int64_t)both,
			  (struct range){ parts - MIN(parts, crossing), parts + crossing },
			  EDGE_LEVEL);
}
