/* Finds the PMU's interrupt by trying it, for where firmware names none or the wrong one. */
#include "drivers/pmu/armv8/armv8.h"

#define LINES_IN_WORD 32
#define LINE_WORDS    32
#define FIRST_PPI     16
#define FIRST_SPI     32
#define TOGGLES	      4
/* No manual bounds the line's delay; this is far more than any wire needs. */
#define SETTLE_LOOPS 20000

void armv8_let_flags_interrupt(struct pmu *pmu, uint64_t counters)
{
	for_each_bit(n, counters)
		pmu_write(pmu, PMEVTYPER_EL0(n), armv8_filter(pmu, 0));
	pmu_write(pmu, PMCNTENSET_EL0, counters);
	pmu_write(pmu, PMINTENSET_EL1, counters);
}

static void keep_lines_at(struct pmu *pmu, bool high, uint32_t *lines, unsigned int words)
{
	pmu->io->window(pmu->io, NULL, &(struct job){ &spin_loop, SETTLE_LOOPS, LEVEL_KERNEL });
	for (unsigned int word = 0; word < words; word++) {
		if (!lines[word])
			continue;

		uint32_t pending = pmu_read(pmu, LINES_PENDING(word));

		lines[word] &= high ? pending : ~pending;
	}
}

/* Other devices' lines change too, but not in step. An edge stays pending, so it rises once. */
unsigned int armv8_find_line(struct pmu *pmu, uint64_t counters)
{
	const struct armv8 *arm = armv8_of(pmu);
	unsigned int count = MIN(pmu_read(pmu, LINE_COUNT), LINE_WORDS * LINES_IN_WORD);
	unsigned int words = DIVIDE_UP(count, LINES_IN_WORD);
	uint32_t lines[LINE_WORDS] = { 0 };

	for (unsigned int line = FIRST_PPI; line < count; line++) {
		if (line != arm->line)
			lines[line / LINES_IN_WORD] |= BIT(line % LINES_IN_WORD);
		/* A GICv2 may show an SPI as pending only once it has a target. */
		if (line >= FIRST_SPI)
			pmu_write(pmu, LINE_TARGET(line), 1);
	}
	armv8_let_flags_interrupt(pmu, counters);
	for (unsigned int step = 0; step < (arm->line_is_edge ? 2 : TOGGLES); step++) {
		if (step % 2)
			pmu_write(pmu, PMOVSSET_EL0, counters);
		else
			pmu->driver->acknowledge(pmu, counters);
		keep_lines_at(pmu, step % 2, lines, words);
	}
	for (unsigned int word = 0; word < words; word++)
		if (lines[word])
			return word * LINES_IN_WORD + lowest_bit(lines[word]);
	return 0;
}

void armv8_adopt_moving_line(struct pmu *pmu)
{
	struct armv8 *arm = armv8_of(pmu);

	pmu->driver->reset(pmu);
	arm->line = armv8_find_line(pmu, pmu->usable);
	if (!arm->line)
		return;
	arm->line_was_found = true;
	pmu->caps |= CAN_INTERRUPT;
	pmu->why_not = armv8_what_is_missing(pmu);
	pmu_add_workaround(pmu, (struct workaround){
					"sampling on the line that the overflow flags raise",
					"route.described", .helped = true, .for_firmware = true });
}
