#include "tests/support/armv8/line_steps.h"

#include "lib/machine.h"

/* The controller hears of a change within cycles, so this is generous. */
#define LINE_PATIENCE 64

void expect_served(struct test_case *tc, uint64_t overflows)
{
	wait_for(tc, &tc->interrupts->served, overflows);
	settle(tc);
	expect_equal(tc, "overflows served", tc->interrupts->served, overflows);
	expect_equal(tc, "interrupts with no overflow", unknown_interrupts(tc), 0);
}

void need_level_line(struct test_case *tc)
{
	if (!(tc->pmu->caps & CAN_INTERRUPT))
		skip(tc, "%s", tc->pmu->why_not);
	if (machine.cpu[tc->cpu].pmu_line_is_edge)
		skip(tc, "firmware calls the line an edge, so the controller hides its level");
}

bool line_is_high(struct test_case *tc)
{
	unsigned int line = armv8_of(tc->pmu)->line;

	return pmu_read(tc->pmu, LINES_PENDING(line / LINES_IN_WORD)) & BIT(line % LINES_IN_WORD);
}

void expect_line(struct test_case *tc, bool high)
{
	for (unsigned int look = 0; look < LINE_PATIENCE && line_is_high(tc) != high; look++)
		do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_that(tc, high ? "the line is high" : "the line is low", line_is_high(tc) == high);
}
