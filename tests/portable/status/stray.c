/* Status bits that nothing explains. The runner looks for them at the end of every case. */
#include "arch/timer.h"
#include "tests/support/sources.h"

#define ROUNDS 4

static void expect_no_strays(struct test_case *tc, struct stray_status stray)
{
	expect_bits(tc, "status bits that are set without a cause", stray.bits & ~stray.legal, 0);
	prefer_bits(tc, "status bits that the machine may set by itself", stray.bits, 0);
}

static void expect_quiet(struct test_case *tc)
{
	expect_bits(tc, "overflow flags, with every counter far from its wrap", overflow_flags(tc),
		    0);
	if (tc->pmu->driver->stray_status)
		expect_no_strays(tc, tc->pmu->driver->stray_status(tc->pmu));
}

/* A hypervisor brings its own state up to date at an exit, and when the CPU wakes. */
static void leave_and_look(struct test_case *tc, const char *state)
{
	for_each_registered(work, workloads) {
		if (!(work->traits & WORK_INTERCEPTED) || (work->traits & WORK_KERNEL_ONLY) ||
		    !workload_available(work))
			continue;
		case_detail(tc, "after %s, with the counters %s", work->name, state);
		do_job(tc, JOB(*work, 1, LEVEL_USER));
		expect_quiet(tc);
	}
	case_detail(tc, "after work and a sleep, with the counters %s", state);
	do_job(tc, USER_JOB(SHORT_LOOPS));
	case_sleep(tc, 50 * MICROSECOND, NULL, NULL);
	expect_quiet(tc);
}

TEST(overflow, stray_status, .ground = GROUND_MANUAL,
     .rule = "No bit of the status register is set without a cause, after any test or while "
	     "the counters are far from their wrap",
     .topic = TOPIC_OVERFLOW, .covers = "kind:E1 kind:E2",
     .needs = CAN_COUNT | CAN_FLAG | CAN_FILTER, .stage = STAGE_CLOSING, .after = "overflow.*")
{
	uint64_t counters;

	if (tc->pmu->stray_status.bits) {
		case_detail(tc, "first seen at the end of %s", tc->pmu->stray_after);
		expect_no_strays(tc, tc->pmu->stray_status);
	}
	counters = select_all(tc);
	for (unsigned int round = 0; round < ROUNDS; round++) {
		(round % 2 ? tc->pmu->driver->stop : tc->pmu->driver->start)(tc->pmu, counters);
		leave_and_look(tc, round % 2 ? "stopped" : "running");
	}
}
