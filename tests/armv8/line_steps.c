#include "tests/armv8/line_steps.h"

#include "lib/machine.h"

/* The controller hears of a change within cycles, so this is generous. */
#define LINE_PATIENCE 64

void expect_served(struct run *run, uint64_t overflows)
{
	wait_for(run, &run->interrupts->served, overflows);
	settle(run);
	expect_equal(run, "overflows served", run->interrupts->served, overflows);
	expect_equal(run, "interrupts with no overflow", unknown_interrupts(run), 0);
}

void need_level_line(struct run *run)
{
	if (!(run->pmu->caps & CAN_INTERRUPT))
		skip(run, "%s", run->pmu->why_not);
	if (machine.cpu[run->cpu].pmu_line_is_edge)
		skip(run, "firmware calls the line an edge, so the controller hides its level");
}

bool line_is_high(struct run *run)
{
	unsigned int line = armv8_of(run->pmu)->line;

	return get(run, LINES_PENDING(line / LINES_IN_WORD)) & BIT(line % LINES_IN_WORD);
}

void expect_line(struct run *run, bool high)
{
	for (unsigned int look = 0; look < LINE_PATIENCE && line_is_high(run) != high; look++)
		do_job(run, KERNEL_JOB(SHORT_LOOPS));
	do_job(run, KERNEL_JOB(SHORT_LOOPS));
	expect_that(run, high ? "the line is high" : "the line is low", line_is_high(run) == high);
}
