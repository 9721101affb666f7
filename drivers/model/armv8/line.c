/* The overflow line, how the board wires it, and what firmware says of that. */
#include "drivers/model/armv8/pmuv3.h"
#include "drivers/model/core/shape.h"
#include "lib/machine.h"

#define LINES	  1020
#define USUAL_PPI 23
#define FIRST_SPI 100
#define SPIS	  900

MODEL_SHAPE(armv8_spis, "Each CPU has an SPI of its own");
MODEL_SHAPE(armv8_shared_spi, "All CPUs share one SPI");
MODEL_SHAPE(armv8_no_line, "The board has not wired the PMU's interrupt");

MODEL_FAULT(armv8_wrong_line, "G1", "model.armv8.route.named_line",
	    "Firmware names a PPI, and the PMU raises an SPI");
MODEL_FAULT(armv8_line_dead, "G2", "model.armv8.route.named_line",
	    "One CPU's line is not connected");
MODEL_FAULT(armv8_line_undescribed, "G4", "model.armv8.route.described",
	    "Firmware names no interrupt for a PMU that has one");
MODEL_FAULT(armv8_flags_shared, "G3", "model.armv8.route.own_cpu",
	    "One CPU reads another's overflow flags with its own");
MODEL_FAULT(armv8_other_line_taken, "G2", "model.armv8.line.interrupt",
	    "The interrupt arrives under another number than the one that is pending");

void v3_choose_line(struct pmuv3 *pmu)
{
	unsigned int line = USUAL_PPI;

	if (shape_chosen(armv8_spis))
		line = FIRST_SPI + pmu->unit.core->cpu % SPIS;
	if (shape_chosen(armv8_shared_spi))
		line = FIRST_SPI;
	if (shape_chosen(armv8_no_line))
		line = 0;
	pmu->named_line = v3_fault(pmu, armv8_line_undescribed) ? 0 : line;
	pmu->real_line = v3_fault(pmu, armv8_line_dead) ? 0 : line;
	if (v3_fault(pmu, armv8_wrong_line))
		pmu->real_line = FIRST_SPI + lowest_bit(fault_bit(UINT64_MAX));
}

uint64_t v3_foreign_flags(const struct pmuv3 *pmu)
{
	const struct model_core *core = pmu->unit.core;

	if (!v3_fault(pmu, armv8_flags_shared))
		return 0;

	struct model_core *other =
		core->family->core[core->cpu ? core->cpu - 1 : 1 % machine.cpu_count];

	return other ? model_bank_of(other)->flags : 0;
}

MODEL_FAULT(armv8_line_needs_enable, "F11", "model.armv8.line.level",
	    "One counter raises the line only while it is enabled");
MODEL_FAULT(armv8_line_mixes_counters, "F11", "model.armv8.line.two_counters",
	    "Any flag with any interrupt enable raises the line");
MODEL_FAULT(armv8_line_ignores_pmcr, "F11", "model.armv8.line.disabled_pmu",
	    "The line rises while PMCR.E is clear");
MODEL_FAULT(armv8_line_ignores_split, "H4", "model.armv8.el2.line",
	    "PMCR.E gates the line for EL2's counters too");
MODEL_FAULT(armv8_short_overflow_silent, "F1", "model.armv8.width.short_interrupt",
	    "With PMCR.LC clear, the cycle counter does not raise the line");

static bool is_due(struct pmuv3 *pmu)
{
	uint64_t due = model_bank_due(&pmu->bank);
	uint64_t upper = v3_fault(pmu, armv8_line_ignores_split) ? 0 : v3_hypervisors_counters(pmu);
	bool enabled = (pmu->control & V3_CONTROL_ENABLE) || v3_fault(pmu, armv8_line_ignores_pmcr);

	if (v3_fault(pmu, armv8_line_needs_enable))
		due &= pmu->enables | ~BIT(pmu->bank.victim);
	if (v3_fault(pmu, armv8_line_mixes_counters) && pmu->interrupts)
		due = pmu->bank.flags;
	if (v3_fault(pmu, armv8_short_overflow_silent) && !(pmu->control & V3_CONTROL_LONG_CYCLES))
		due &= ~BIT(V3_CYCLES);
	return (enabled && (due & ~upper)) ||
	       ((pmu->hypervisor & V3_HYPERVISOR_ENABLE) && (due & upper));
}

static void deliver(struct pmuv3 *pmu)
{
	model_line_set(pmu->unit.core,
		       pmu->line_is_high && pmu->real_line && pmu->enabled_line == pmu->real_line);
}

MODEL_FAULT(armv8_line_is_edge, "F11", "model.armv8.line.retaken",
	    "The interrupt comes once for each rise of the line");

static void send_edge(struct model_core *core, void *unused)
{
	(void)unused;
	model_interrupt(core, IRQ_PMU);
}

void v3_update_line(struct pmuv3 *pmu)
{
	bool was_high = pmu->line_is_high;

	pmu->line_is_high = is_due(pmu);
	if (!v3_fault(pmu, armv8_line_is_edge))
		deliver(pmu);
	else if (pmu->line_is_high && !was_high && pmu->enabled_line)
		model_after(pmu->unit.core, model_latency(pmu->unit.core), send_edge, NULL);
}

enum model_answer v3_line_read(struct pmuv3 *pmu, reg_t reg, uint64_t *value)
{
	unsigned int number = field_get(LINE_NUMBER, reg);

	if (reg == LINE_OF_PMU)
		*value = pmu->named_line;
	else if (reg == LINE_COUNT)
		*value = LINES;
	else if (reg == LINE_TAKEN)
		*value = pmu->real_line + v3_fault(pmu, armv8_other_line_taken);
	else if (reg == LINE_ENABLED(number))
		*value = pmu->enabled_line == number;
	else if (reg != LINES_PENDING(number))
		return MODEL_NOT_MINE;
	else if (pmu->line_is_high && pmu->real_line && pmu->real_line / 32 == number)
		*value = BIT(pmu->real_line % 32);
	return MODEL_DONE;
}

/* One line at a time is all that a PMU driver needs. */
enum model_answer v3_line_write(struct pmuv3 *pmu, reg_t reg, uint64_t value)
{
	unsigned int number = field_get(LINE_NUMBER, reg);

	if (reg != LINE_ENABLED(number) || number >= LINES)
		return MODEL_NOT_MINE;
	if (value || pmu->enabled_line == number)
		pmu->enabled_line = value ? number : 0;
	v3_update_line(pmu);
	return MODEL_DONE;
}
