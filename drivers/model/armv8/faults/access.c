/* Faults in which register an access reaches, and in whether it traps. */
#include "drivers/model/armv8/faults/faults.h"

MODEL_FAULT(armv8_window_misses, "B3", "model.armv8.pmselr.window",
	    "PMXEVCNTR reaches counter 0 when PMSELR names one other counter");
MODEL_FAULT(armv8_window_lacks_cycles, "B3", "model.armv8.pmselr.window",
	    "PMXEVTYPER is not PMCCFILTR when PMSELR is 31");

static struct pmuv3_access faulty_decode(const struct pmuv3 *pmu, reg_t reg, bool writes)
{
	struct pmuv3_access access = pmuv3_decode(pmu, reg, writes);

	if (!access.selected)
		return access;
	if (pmuv3_fault(pmu, armv8_window_misses) && access.name == PMUV3_PMEVCNTR &&
	    pmu->pmselr == fault_counter(pmu->counters.general & ~BIT(0)))
		access.counter = 0;
	if (pmuv3_fault(pmu, armv8_window_lacks_cycles) && pmu->pmselr == PMUV3_CYCLES)
		access.counter = 0;
	return access;
}

MODEL_FAULT(armv8_user_reads_swapped, "H3", "model.armv8.pmuserenr.counters",
	    "PMUSERENR.CR also lets EL0 read one event counter");
MODEL_FAULT(armv8_user_may_write, "H3", "model.armv8.pmuserenr.controls",
	    "PMUSERENR.ER lets EL0 write one event counter");
MODEL_FAULT(armv8_user_reads_one_way, "H3", "model.armv8.pmuserenr.no_leak",
	    "PMUSERENR.ER does not let EL0 read one event counter while CR is set");
MODEL_FAULT(armv8_user_increments, "H3", "model.armv8.pmuserenr.counters",
	    "PMUSERENR.SW does not let EL0 write PMSWINC");

static uint64_t faulty_user_bits(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	uint64_t bits = pmuv3_user_bits(pmu, access);

	if (access->name == PMUV3_PMSWINC && pmuv3_fault(pmu, armv8_user_increments))
		return 0;
	if (access->name != PMUV3_PMEVCNTR || access->counter != pmu->counters.victim)
		return bits;
	if (pmuv3_fault(pmu, armv8_user_may_write))
		return PMUSERENR_ER;
	if (pmuv3_fault(pmu, armv8_user_reads_one_way) && (pmu->pmuserenr & PMUSERENR_CR))
		return 0;
	if (pmuv3_fault(pmu, armv8_user_reads_swapped) && !access->writes)
		return bits | PMUSERENR_CR;
	return bits;
}

MODEL_FAULT(armv8_trap_misses_register, "H4", "model.armv8.el2.trap_all",
	    "MDCR_EL2.TPM does not trap one register");
MODEL_FAULT(armv8_trap_misses_user, "H4", "model.armv8.el2.trap_user_reads",
	    "MDCR_EL2.TPM does not trap the EL0 accesses that PMUSERENR.CR, ER or SW allow");
MODEL_FAULT(armv8_pmcr_untrapped, "H4", "model.armv8.el2.trap_pmcr",
	    "MDCR_EL2.TPMCR traps nothing");

static bool faulty_el2_traps(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	if (pmuv3_fault(pmu, armv8_trap_misses_register) &&
	    BIT(access->name) == fault_bit(BITS(PMUV3_PMUSERENR, PMUV3_PMCR)))
		return false;
	if (pmuv3_fault(pmu, armv8_trap_misses_user) && access->level == LEVEL_USER &&
	    (pmu->pmuserenr & pmuv3_user_bits(pmu, access)))
		return false;
	if (pmuv3_fault(pmu, armv8_pmcr_untrapped) && access->name == PMUV3_PMCR &&
	    !(pmu->mdcr & MDCR_TPM))
		return false;
	return pmuv3_el2_traps(pmu, access);
}

MODEL_FAULT(armv8_events_writable, "B6", "model.armv8.pmcr.read_only",
	    "A write to PMCEID does not trap");
MODEL_FAULT(armv8_undefined, "A7", "model.armv8.access.present",
	    "ID_AA64DFR0_EL1 reports a PMU, but PMCR is undefined");
MODEL_FAULT(armv8_firmware_traps, "H5", "model.armv8.access.untrapped",
	    "Firmware has left PMMIR_EL1 trapped on one CPU");
MODEL_FAULT(armv8_refusal_undefined, "H3", "model.armv8.pmuserenr.trap_class",
	    "An access that PMUSERENR forbids is reported as an undefined instruction");

static enum model_answer faulty_permit(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	struct pmuv3_access checked = *access;
	enum model_answer answer;

	if (pmuv3_fault(pmu, armv8_events_writable) &&
	    (access->name == PMUV3_PMCEID0 || access->name == PMUV3_PMCEID1))
		checked.writes = false;
	answer = pmuv3_permit(pmu, &checked);
	if (pmuv3_fault(pmu, armv8_undefined) && access->name == PMUV3_PMCR)
		return MODEL_UNDEFINED;
	if (pmuv3_fault(pmu, armv8_refusal_undefined) && pmuv3_user_traps(pmu, access))
		return MODEL_UNDEFINED;
	if (pmuv3_fault(pmu, armv8_firmware_traps) && access->name == PMUV3_PMMIR &&
	    answer == MODEL_DONE)
		return MODEL_PROTECTION;
	return answer;
}

void pmuv3_install_access_faults(struct pmuv3 *pmu)
{
	pmu->impl.decode = faulty_decode;
	pmu->impl.user_bits = faulty_user_bits;
	pmu->impl.el2_traps = faulty_el2_traps;
	pmu->impl.permit = faulty_permit;
}
