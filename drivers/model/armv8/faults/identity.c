/* Faults in the state that the PMU and its interrupt line have after a reset. */
#include "drivers/model/armv8/faults/faults.h"

MODEL_FAULT(armv8_stall_unlisted, "A4", "model.armv8.pmceid.required",
	    "PMCEID leaves out a stall event that PMUv3p1 requires");
MODEL_FAULT(armv8_instructions_unlisted, "A4", "model.armv8.pmceid.instructions",
	    "PMCEID lists neither INST_RETIRED nor INST_SPEC");
MODEL_STRICT_FAULT(armv8_split_resets_to_zero, "J1", "model.armv8.entry.hpmn",
		   "MDCR_EL2.HPMN is 0 after a reset", "firmware may leave it at 0");
MODEL_FAULT(armv8_missing_bit_at_reset, "J1", "model.armv8.entry.masks",
	    "A reset leaves the enable bit of a missing counter set");
MODEL_FAULT(armv8_wrong_line, "G1", "model.armv8.route.named_line",
	    "Firmware names a PPI, and the PMU raises an SPI");
MODEL_FAULT(armv8_line_dead, "G2", "model.armv8.route.named_line",
	    "One CPU's line is not connected");
MODEL_STRICT_FAULT(armv8_line_undescribed, "G4", "model.armv8.route.described",
		   "Firmware names no interrupt for a PMU that has one",
		   "the PMU samples on the line that moves");

static void faulty_reset(struct pmuv3 *pmu)
{
	pmuv3_reset(pmu);
	pmuv3_add_features_for_fault(pmu);
	if (pmuv3_fault(pmu, armv8_stall_unlisted))
		pmu->events &= ~fault_bit(BIT(PMUV3_STALL_FRONTEND) | BIT(PMUV3_STALL_BACKEND));
	if (pmuv3_fault(pmu, armv8_instructions_unlisted))
		pmu->events &= ~BIT(PMUV3_INST_RETIRED);
	if (pmuv3_fault(pmu, armv8_split_resets_to_zero))
		pmu->mdcr = 0;
	/* If PMCR is set, firmware has programmed the PMU since the reset. */
	if (pmuv3_fault(pmu, armv8_missing_bit_at_reset) && !pmu->pmcr)
		pmu->enables |= fault_bit(BITS(31, 0) & ~pmu->counters.present);
	if (pmuv3_fault(pmu, armv8_wrong_line))
		pmu->real_line = PMUV3_FIRST_SPI + lowest_bit(fault_bit(UINT64_MAX));
	if (pmuv3_fault(pmu, armv8_line_dead))
		pmu->real_line = 0;
	if (pmuv3_fault(pmu, armv8_line_undescribed))
		pmu->named_line = 0;
}

void pmuv3_install_identity_faults(struct pmuv3 *pmu)
{
	pmu->impl.reset = faulty_reset;
}
