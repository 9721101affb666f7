/* The distributor's address and number of lines, which every GIC version uses. */
#include "arch/aarch64/gic/version.h"

#define TYPER_IT_LINES_NUMBER BITS(4, 0)

volatile void *gic_distributor;
static unsigned int line_count;

void gic_count_lines(void)
{
	uint32_t type = *gic_register(gic_distributor, GICD_TYPER);

	line_count = MIN((field_get(TYPER_IT_LINES_NUMBER, type) + 1) * LINES_IN_WORD, LINE_LIMIT);
}

unsigned int gic_line_count(void)
{
	return line_count;
}
