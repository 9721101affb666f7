/* Every registered workload: the count must not depend on the kind of instruction. */
#include "tests/support/sources.h"

#define FEW_LOOPS 4

static void try_workload(struct test_case *tc, const struct workload *work, enum level level,
			 bool counted)
{
	const struct job *shorter = JOB(*work, FEW_LOOPS, level);

	select_event(tc, BIT(counted ? level : !level));
	expect_slope(tc, shorter, least_count(tc, shorter),
		     work->traits & (WORK_SLOW | WORK_INTERCEPTED) ? 8 : 40, counted);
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
			try_workload(tc, work, level, !crossed);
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
     .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .covers = "kind:D10",
     .needs = CAN_COUNT | CAN_FILTER,
     .after = "count.repeatable,count.branches,count.kernel_filter",
     .each_counter_of = RETIRED_EVENTS)
{
	try_workloads(tc, false, false);
}

TEST(count, intercepted,
     .rule = "An instruction that a hypervisor intercepts or emulates counts once, and as "
	     "a branch only if it is one; the code between such instructions counts too",
     .ground = GROUND_PEER, .peer = "kvm-unit-tests, x86/pmu.c", .topic = TOPIC_EVENTS,
     .covers = "kind:D5 kind:D6 kind:H2 peer:C21 peer:C22", .needs = CAN_COUNT | CAN_FILTER,
     .after = "count.branches,count.kernel_filter", .each_counter_of = RETIRED_EVENTS)
{
	try_workloads(tc, true, false);
}

TEST(count, intercepted_level,
     .rule = "An instruction that a hypervisor intercepts counts at the privilege level "
	     "that ran it, and at no other",
     .ground = GROUND_MANUAL, .topic = TOPIC_PRIVILEGE, .covers = "kind:H2",
     .needs = CAN_COUNT | CAN_FILTER, .after = "count.intercepted,count.kernel_filter",
     .each_counter_of = EMULATED_EVENTS)
{
	try_workloads(tc, true, true);
}
