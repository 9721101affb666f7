/* The overflow interrupt line: its level, its number at the GIC, and the number in firmware. */
#include "drivers/model/armv8/pmuv3.h"
#include "drivers/model/core/shape.h"

#define LINES	  1020
#define USUAL_PPI 23
#define SPIS	  900

MODEL_SHAPE(armv8_spis, "Each CPU has an SPI of its own");
MODEL_SHAPE(armv8_shared_spi, "All CPUs share one SPI");
MODEL_SHAPE(armv8_no_line, "The board has not wired the PMU's interrupt");

void pmuv3_choose_line(struct pmuv3 *pmu)
{
	unsigned int line = USUAL_PPI;

	if (shape_chosen(armv8_spis))
		line = PMUV3_FIRST_SPI + pmu->unit.core->cpu % SPIS;
	if (shape_chosen(armv8_shared_spi))
		line = PMUV3_FIRST_SPI;
	if (shape_chosen(armv8_no_line))
		line = 0;
	pmu->named_line = pmu->real_line = line;
}

bool pmuv3_requests_interrupt(struct pmuv3 *pmu)
{
	return model_counters_due(&pmu->counters) & pmuv3_globally_enabled(pmu);
}

void pmuv3_update_line(struct pmuv3 *pmu)
{
	pmu->line_is_high = pmu->impl.requests_interrupt(pmu);
	model_line_set(pmu->unit.core,
		       pmu->line_is_high && pmu->real_line && pmu->enabled_line == pmu->real_line);
}

enum model_answer pmuv3_line_read(struct pmuv3 *pmu, reg_t reg, uint64_t *value)
{
	unsigned int number = field_get(LINE_NUMBER, reg);

	if (reg == LINE_OF_PMU)
		*value = pmu->named_line;
	else if (reg == LINE_COUNT)
		*value = LINES;
	else if (reg == LINE_TAKEN)
		*value = pmu->real_line;
	else if (reg == LINE_ENABLED(number))
		*value = pmu->enabled_line == number;
	else if (reg != LINES_PENDING(number))
		return MODEL_NOT_MINE;
	else if (pmu->line_is_high && pmu->real_line && pmu->real_line / 32 == number)
		*value = BIT(pmu->real_line % 32);
	return MODEL_DONE;
}

/* Only one line can be enabled at a time, which is all that the driver needs. */
enum model_answer pmuv3_line_write(struct pmuv3 *pmu, reg_t reg, uint64_t value)
{
	unsigned int number = field_get(LINE_NUMBER, reg);

	if (reg != LINE_ENABLED(number) || number >= LINES)
		return MODEL_NOT_MINE;
	if (value || pmu->enabled_line == number)
		pmu->enabled_line = value ? number : 0;
	pmu->impl.update_line(pmu);
	return MODEL_DONE;
}
