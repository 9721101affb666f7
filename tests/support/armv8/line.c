#include "tests/support/armv8/line.h"

#include "lib/machine.h"

/* The interrupt controller sees a change within cycles, so this is generous. */
#define LINE_POLLS 64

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
	if (machine.cpu[tc->cpu].pmu_line_is_edge)
		case_skip(tc, "firmware describes the PMU's interrupt as edge-triggered, so "
			      "its level cannot be seen");
}

bool armv8_line_is_high(struct test_case *tc)
{
	unsigned int line = armv8_of(tc->pmu)->line;

	return pmu_read(tc->pmu, LINES_PENDING(line / LINES_IN_WORD)) & BIT(line % LINES_IN_WORD);
}

void expect_line(struct test_case *tc, bool high)
{
	for (unsigned int look = 0; look < LINE_POLLS && armv8_line_is_high(tc) != high; look++)
		do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_that(tc,
		    high ? "the PMU's interrupt is pending at the GIC"
			 : "the PMU's interrupt is not pending at the GIC",
		    armv8_line_is_high(tc) == high);
}
