#include "tests/support/armv8/line.h"

/* Loops. No manual bounds the line's delay, so only a broken line waits for all of them. */
#define PATIENCE 80000

void expect_served(struct test_case *tc, uint64_t overflows)
{
	wait_for_count(tc, &tc->interrupts->served, overflows);
	wait_out_skid(tc);
	expect_equal(tc, "overflows that the interrupt handler found", tc->interrupts->served,
		     overflows);
	expect_equal(tc, "PMU interrupts that found no counter overflowed", unknown_interrupts(tc),
		     0);
}

void need_level_line(struct test_case *tc)
{
	if (!(tc->pmu->caps & CAN_INTERRUPT))
		case_skip(tc, "%s", tc->pmu->why_not);
	if (armv8_of(tc->pmu)->line_is_edge)
		case_skip(tc, "firmware describes the PMU's interrupt as edge-triggered, so "
			      "its level cannot be seen");
}

bool armv8_line_is_high(struct test_case *tc)
{
	unsigned int line = armv8_of(tc->pmu)->line;

	return pmu_read(tc->pmu, LINES_PENDING(line / LINES_IN_WORD)) & BIT(line % LINES_IN_WORD);
}

bool armv8_line_settles(struct test_case *tc, bool high)
{
	struct armv8 *arm = armv8_of(tc->pmu);
	uint64_t waited = 0, patience = MAX(PATIENCE, edge_skid_allowance(tc));

	for (uint64_t loops = 1; armv8_line_is_high(tc) != high; loops *= 4) {
		if (waited > patience)
			return false;
		do_job(tc, KERNEL_JOB(loops));
		waited += loops;
	}
	arm->line_delay = MAX(arm->line_delay, waited);
	do_job(tc, KERNEL_JOB(SHORT_LOOPS + 2 * arm->line_delay));
	return armv8_line_is_high(tc) == high;
}

void expect_line(struct test_case *tc, bool high)
{
	expect_that(tc,
		    high ? "the PMU's interrupt is pending at the GIC"
			 : "the PMU's interrupt is not pending at the GIC",
		    armv8_line_settles(tc, high));
}
