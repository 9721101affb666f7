/* Faults of the overflow interrupt line. */
#include "drivers/model/armv8/faults/faults.h"

MODEL_FAULT(armv8_line_needs_enable, "F11", "model.armv8.line.level",
	    "One counter raises the line only while it is enabled");
MODEL_FAULT(armv8_line_mixes_counters, "F11", "model.armv8.line.two_counters",
	    "One counter's overflow flag and another's interrupt enable raise the line");
MODEL_FAULT(armv8_line_ignores_pmcr, "F11", "model.armv8.line.disabled_pmu",
	    "The line rises while PMCR.E is clear");
MODEL_FAULT(armv8_line_ignores_split, "H4", "model.armv8.el2.line",
	    "PMCR.E, not MDCR_EL2.HPME, enables the interrupt for EL2's counters");
MODEL_FAULT(armv8_short_overflow_silent, "F1", "model.armv8.width.short_interrupt",
	    "With PMCR.LC clear, the cycle counter does not raise the line");

static bool faulty_requests_interrupt(struct pmuv3 *pmu)
{
	uint64_t due = model_counters_due(&pmu->counters), enabled = pmuv3_globally_enabled(pmu);

	if (pmuv3_fault(pmu, armv8_line_ignores_split))
		enabled = pmu->pmcr & PMCR_E ? UINT64_MAX : 0;
	if (pmuv3_fault(pmu, armv8_line_ignores_pmcr))
		enabled |= ~pmuv3_el2_counters(pmu);
	if (pmuv3_fault(pmu, armv8_line_needs_enable))
		due &= pmu->enables | ~BIT(pmu->counters.victim);
	if (pmuv3_fault(pmu, armv8_line_mixes_counters) && pmu->interrupts)
		due = pmu->counters.flags;
	if (pmuv3_fault(pmu, armv8_short_overflow_silent) && !(pmu->pmcr & PMCR_LC))
		due &= ~BIT(PMUV3_CYCLES);
	return due & enabled;
}

MODEL_FAULT(armv8_line_is_edge, "F11", "model.armv8.line.retaken",
	    "The interrupt comes once for each rise of the line");

static void send_edge(struct model_core *core, void *unused)
{
	(void)unused;
	model_interrupt(core, IRQ_PMU);
}

static void update_line_as_edge(struct pmuv3 *pmu)
{
	bool was_high = pmu->line_is_high;

	pmu->line_is_high = pmuv3_requests_interrupt(pmu);
	if (pmu->line_is_high && !was_high && pmu->enabled_line)
		model_after(pmu->unit.core, model_latency(pmu->unit.core), send_edge, NULL);
}

MODEL_FAULT(armv8_other_line_taken, "G2", "model.armv8.line.interrupt",
	    "The interrupt arrives under another number than the one that is pending");

static enum model_answer faulty_line_read(struct pmuv3 *pmu, reg_t reg, uint64_t *value)
{
	enum model_answer answer = pmuv3_line_read(pmu, reg, value);

	if (reg == LINE_TAKEN && pmuv3_fault(pmu, armv8_other_line_taken))
		++*value;
	return answer;
}

void pmuv3_install_line_faults(struct pmuv3 *pmu)
{
	pmu->impl.requests_interrupt = faulty_requests_interrupt;
	pmu->impl.line_read = faulty_line_read;
	if (pmuv3_fault(pmu, armv8_line_is_edge))
		pmu->impl.update_line = update_line_as_edge;
}
