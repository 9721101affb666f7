/* The overflow interrupt line: its level, its number at the GIC, and the number in firmware. */
#include "drivers/model/armv8/pmuv3.h"
#include "drivers/model/core/irq.h"
#include "drivers/model/core/shape.h"

#define LINES	  1020
#define USUAL_PPI 23
#define SPIS	  900

MODEL_SHAPE(armv8_spis, "Each CPU has an SPI of its own");
MODEL_SHAPE(armv8_shared_spi, "All CPUs share one SPI");
MODEL_SHAPE(armv8_no_line, "The board has not wired the PMU's interrupt");
MODEL_SHAPE(armv8_late_line, "The GIC sees the line fall late, so one empty interrupt follows");
MODEL_SHAPE(armv8_edge_line, "The GIC latches each rise of the line, and firmware says so");
MODEL_SHAPE(armv8_gicv2_spis, "Each CPU has an SPI, which is pending only once it has a target");

void pmuv3_choose_line(struct pmuv3 *pmu)
{
	unsigned int line = USUAL_PPI;

	if (shape_chosen(armv8_spis) || shape_chosen(armv8_gicv2_spis))
		line = PMUV3_FIRST_SPI + pmu->unit.core->cpu % SPIS;
	if (shape_chosen(armv8_shared_spi))
		line = PMUV3_FIRST_SPI;
	if (shape_chosen(armv8_no_line))
		line = 0;
	pmu->named_line = pmu->real_line = line;
	pmu->line_is_edge = shape_chosen(armv8_edge_line);
	pmu->line_has_target = !shape_chosen(armv8_gicv2_spis);
}

bool pmuv3_requests_interrupt(struct pmuv3 *pmu)
{
	return model_counters_due(&pmu->counters) & pmuv3_globally_enabled(pmu);
}

static bool line_is_enabled(const struct pmuv3 *pmu)
{
	return pmu->real_line && pmu->enabled_line == pmu->real_line;
}

static bool line_is_pending(const struct pmuv3 *pmu)
{
	return pmu->real_line && pmu->line_has_target &&
	       (pmu->line_is_edge ? pmu->edge_is_latched : pmu->line_is_high);
}

/* The GIC clears the latch when the CPU acknowledges it, which the handler's first access shows. */
void pmuv3_notice_handler(struct pmuv3 *pmu)
{
	struct model_core *core = pmu->unit.core;

	/* Only the acknowledge takes the latch. An edge later in the handler stays pending. */
	if (!core->irq->in_irq || pmu->noticed_irq == core->irq->irqs)
		return;
	pmu->noticed_irq = core->irq->irqs;
	if (!pmu->edge_is_latched || !core->line_has_risen)
		return;
	pmu->edge_is_latched = false;
	model_line_set(core, false);
}

void pmuv3_update_line(struct pmuv3 *pmu)
{
	struct model_core *core = pmu->unit.core;
	bool was_high = pmu->line_is_high;

	pmu->line_is_high =
		(pmu->mdcr & MDCR_PMEE) != MDCR_PMEE && pmu->impl.requests_interrupt(pmu);
	if (pmu->line_is_edge && pmu->line_is_high && !was_high)
		pmu->edge_is_latched = true;
	if (was_high && !pmu->line_is_high && core->irq->in_irq) {
		pmuv3_disturb_by_interrupt(pmu);
		if (core->line_has_risen && !pmu->line_is_edge && shape_chosen(armv8_late_line))
			model_interrupt(core, IRQ_PMU);
	}
	model_line_set(core, line_is_pending(pmu) && line_is_enabled(pmu));
}

enum model_answer pmuv3_line_read(struct pmuv3 *pmu, reg_t reg, uint64_t *value)
{
	unsigned int number = field_get(LINE_NUMBER, reg);

	if (reg == LINE_OF_PMU)
		*value = pmu->named_line;
	else if (reg == LINE_IS_EDGE)
		*value = pmu->line_is_edge;
	else if (reg == LINE_COUNT)
		*value = LINES;
	else if (reg == LINE_TAKEN)
		*value = pmu->real_line;
	else if (reg == LINE_ENABLED(number))
		*value = pmu->enabled_line == number;
	else if (reg != LINES_PENDING(number))
		return MODEL_NOT_MINE;
	else if (line_is_pending(pmu) && pmu->real_line / 32 == number)
		*value = BIT(pmu->real_line % 32);
	return MODEL_DONE;
}

/* Only one line can be enabled at a time, which is all that the driver needs. */
enum model_answer pmuv3_line_write(struct pmuv3 *pmu, reg_t reg, uint64_t value)
{
	unsigned int number = field_get(LINE_NUMBER, reg);

	if (number >= LINES || (reg != LINE_ENABLED(number) && reg != LINE_TARGET(number) &&
				reg != LINE_LATCH(number)))
		return MODEL_NOT_MINE;
	if (reg == LINE_ENABLED(number) && (value || pmu->enabled_line == number))
		pmu->enabled_line = value ? number : 0;
	if (number == pmu->real_line && reg == LINE_LATCH(number))
		pmu->edge_is_latched = value && pmu->line_is_edge;
	else if (number == pmu->real_line && value)
		pmu->line_has_target = true;
	pmu->impl.update_line(pmu);
	return MODEL_DONE;
}
