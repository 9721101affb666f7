/* User and kernel filters. */
#include "tests/support/counting.h"

#define LONG_LOOPS 10000

TEST(count, user_filter,
     .rule = "A counter that is set to count only user mode counts user code and no kernel code",
     .topic = TOPIC_PRIVILEGE, .covers = "kind:H1 kind:D8", .needs = CAN_COUNT | CAN_FILTER,
     .each_counter_of = STEADY_EVENTS, .stage = STAGE_EXACTNESS)
{
	const uint64_t added = SHORT_LOOPS * events_per_loop(tc, &spin_loop);
	uint64_t once, twice;

	select_event(tc, IN_USER);
	expect_equal(tc, "events in kernel code", least_count(tc, KERNEL_JOB(SHORT_LOOPS)), 0);
	once = least_count(tc, USER_JOB(SHORT_LOOPS));
	expect_at_least(tc, "events in user code", once, 1);
	if (!is_retired_event(tc))
		return;
	twice = least_count_down_to(tc, USER_JOB(2 * SHORT_LOOPS), once + added);
	expect_between(tc, "count for 2000 iterations in user mode minus count for 1000",
		       twice - once, added, added + erratum_margin(tc, added));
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
     .topic = TOPIC_PRIVILEGE, .covers = "kind:H1 peer:C17", .needs = CAN_COUNT | CAN_FILTER,
     .each_counter_of = STEADY_EVENTS)
{
	uint64_t in_kernel = least_at(tc, IN_KERNEL, KERNEL_JOB(SHORT_LOOPS)), entry;

	if (!is_retired_event(tc)) {
		expect_at_least(tc, "events in kernel code", in_kernel, 1);
		expect_small_share_in_user(tc);
		return;
	}
	select_event(tc, IN_KERNEL | IN_USER);
	expect_equal(tc,
		     "events in a kernel loop when counting only kernel mode, "
		     "against counting both modes",
		     in_kernel, least_count_down_to(tc, KERNEL_JOB(SHORT_LOOPS), in_kernel));
	entry = least_at(tc, IN_KERNEL, USER_JOB(1));
	expect_equal(tc, "kernel-mode count for 1000 iterations in user mode minus that for 1",
		     least_count_down_to(tc, USER_JOB(SHORT_LOOPS), entry) - entry, 0);
}

TEST(count, both_filters,
     .rule = "The user-mode count and the kernel-mode count add up to the count of both "
	     "modes, and a counter set to neither mode does not count",
     .topic = TOPIC_PRIVILEGE, .covers = "kind:H1", .needs = CAN_COUNT | CAN_FILTER,
     .after = "count.kernel_filter", .each_counter = true)
{
	const struct job *job = USER_JOB(SHORT_LOOPS);
	uint64_t both = least_at(tc, IN_KERNEL | IN_USER, job), parts, noise;

	expect_equal(tc, "events in user code with neither mode counted", least_at(tc, 0, job), 0);
	expect_equal(tc, "events in kernel code with neither mode counted",
		     least_count(tc, KERNEL_JOB(SHORT_LOOPS)), 0);
	if (!is_retired_event(tc)) {
		expect_at_least(tc, "events with both modes counted", both, 1);
		return;
	}
	parts = least_at(tc, IN_KERNEL, job) + least_at(tc, IN_USER, job);
	/* The two changes of level may fall on either side, or on neither. */
	noise = count_noise(tc, parts) + 2;
	expect_between(tc,
		       "events with both modes counted, against the sum of the two "
		       "separate counts",
		       both, parts - noise, parts + noise);
}
