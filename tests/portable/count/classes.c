/* Every registered workload: the count must not depend on the kind of instruction. */
#include "tests/support/sources.h"

#define FEW_LOOPS 4

static void expect_slope(struct test_case *tc, const struct workload *work, enum level level,
			 unsigned int filter)
{
	uint64_t loops = work->traits & (WORK_SLOW | WORK_INTERCEPTED) ? 8 : 40;
	bool counted = filter & BIT(level);
	uint64_t added = counted ? loops * events_per_loop(tc, work) : 0;
	uint64_t excess = loops * excess_per_loop(tc, work), base;
	int64_t rise, least;

	select_event(tc, filter);
	base = least_count(tc, JOB(*work, FEW_LOOPS, level));
	case_detail(tc,
		    "%lu more iterations of %s in %s mode, with the counter set to "
		    "count %s mode",
		    loops, work->name, level == LEVEL_USER ? "user" : "kernel",
		    filter == IN_USER ? "user" : "kernel");
	rise = (int64_t)(least_count_down_to(tc, JOB(*work, FEW_LOOPS + loops, level),
					     base + added) -
			 base);
	/* The shorter run may have had its share of the excess, and the longer one none. */
	least = (int64_t)(added - FEW_LOOPS * excess_per_loop(tc, work));
	expect_erratum(tc, (work->traits & WORK_LOCKED) && rise > least ? ERRATUM_ZEN_LOCKS
									: ERRATUM_NONE);
	expect_between(tc, "count for the longer loop minus count for the shorter",
		       MAX(rise, least < 0 ? 0 : rise), MAX(least, 0), added + excess);
}

static void try_workloads(struct test_case *tc, bool intercepted, bool crossed)
{
	unsigned int tried = 0;

	for_each_registered(work, workloads) {
		if (!!(work->traits & WORK_INTERCEPTED) != intercepted)
			continue;
		for (enum level level = LEVEL_KERNEL; level <= LEVEL_USER; level++) {
			if (!workload_suits(tc, work, level) ||
			    (crossed && (work->traits & WORK_TAKES_EXCEPTIONS)))
				continue;
			expect_slope(tc, work, level, crossed ? BIT(!level) : BIT(level));
			tried++;
		}
	}
	if (!tried)
		case_skip(tc, "no instruction that a hypervisor intercepts can be run for "
			      "this event");
}

#define EMULATED_EVENTS (BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES))

TEST(count, classes,
     .rule = "An instruction counts once whatever its kind: locked, string, far, serialising, "
	     "floating point or faulting",
     .topic = TOPIC_EVENTS, .covers = "kind:D10", .needs = CAN_COUNT | CAN_FILTER,
     .after = "count.branches,count.kernel_filter", .each_counter_of = RETIRED_EVENTS)
{
	try_workloads(tc, false, false);
}

TEST(count, intercepted,
     .rule = "An instruction that a hypervisor intercepts or emulates counts once, and as "
	     "a branch only if it is one; the code between such instructions counts too",
     .topic = TOPIC_EVENTS, .covers = "kind:D5 kind:D6 kind:H2 peer:C21 peer:C22",
     .needs = CAN_COUNT | CAN_FILTER, .after = "count.branches,count.kernel_filter",
     .each_counter_of = RETIRED_EVENTS)
{
	try_workloads(tc, true, false);
}

TEST(count, intercepted_level,
     .rule = "An instruction that a hypervisor intercepts counts at the privilege level "
	     "that ran it, and at no other",
     .topic = TOPIC_PRIVILEGE, .covers = "kind:H2", .needs = CAN_COUNT | CAN_FILTER,
     .after = "count.intercepted,count.kernel_filter", .each_counter_of = EMULATED_EVENTS)
{
	try_workloads(tc, true, true);
}
