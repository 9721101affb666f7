/* Addresses, and who may use them. */
#include "drivers/model/armv8/pmuv3.h"

#define FIRST_COUNT    SYSREG(3, 3, 14, 8, 0)
#define FIRST_TYPE     SYSREG(3, 3, 14, 12, 0)
#define CYCLE_COUNT    SYSREG(3, 3, 9, 13, 0)
#define SELECTED_TYPE  SYSREG(3, 3, 9, 13, 1)
#define SELECTED_COUNT SYSREG(3, 3, 9, 13, 2)

static enum v3_register name_of(reg_t reg)
{
	switch (reg) {
	case SYSREG(3, 3, 9, 12, 0):
		return V3_CONTROL;
	case SYSREG(3, 3, 9, 12, 1):
		return V3_ENABLE_SET;
	case SYSREG(3, 3, 9, 12, 2):
		return V3_ENABLE_CLEAR;
	case SYSREG(3, 3, 9, 12, 3):
		return V3_FLAG_CLEAR;
	case SYSREG(3, 3, 9, 12, 4):
		return V3_INCREMENT;
	case SYSREG(3, 3, 9, 12, 5):
		return V3_SELECT;
	case SYSREG(3, 3, 9, 12, 6):
		return V3_EVENTS_LOW;
	case SYSREG(3, 3, 9, 12, 7):
		return V3_EVENTS_HIGH;
	case SYSREG(3, 3, 9, 14, 0):
		return V3_USER_ENABLE;
	case SYSREG(3, 0, 9, 14, 1):
		return V3_INTERRUPT_SET;
	case SYSREG(3, 0, 9, 14, 2):
		return V3_INTERRUPT_CLEAR;
	case SYSREG(3, 3, 9, 14, 3):
		return V3_FLAG_SET;
	case SYSREG(3, 0, 9, 14, 6):
		return V3_MACHINE_ID;
	case SYSREG(3, 4, 1, 1, 1):
		return V3_HYPERVISOR;
	default:
		return V3_NO_REGISTER;
	}
}

MODEL_FAULT(armv8_window_misses, "B3", "model.armv8.pmselr.window",
	    "PMXEVCNTR reaches counter 0 when PMSELR names one other counter");
MODEL_FAULT(armv8_window_lacks_cycles, "B3", "model.armv8.pmselr.window",
	    "PMXEVTYPER is not PMCCFILTR when PMSELR is 31");

struct v3_access v3_decode(const struct pmuv3 *pmu, reg_t reg, bool writes)
{
	struct v3_access access = { .writes = writes, .level = pmu->unit.core->access_level };

	if (reg - FIRST_COUNT < V3_CYCLES || reg == CYCLE_COUNT) {
		access.name = V3_COUNT;
		access.counter = reg == CYCLE_COUNT ? V3_CYCLES : reg - FIRST_COUNT;
	} else if (reg - FIRST_TYPE <= V3_CYCLES) {
		access.name = V3_TYPE;
		access.counter = reg - FIRST_TYPE;
	} else if (reg == SELECTED_COUNT || reg == SELECTED_TYPE) {
		access.name = reg == SELECTED_COUNT ? V3_COUNT : V3_TYPE;
		access.counter = pmu->select;
		access.selected = true;
		if (v3_fault(pmu, armv8_window_misses) && reg == SELECTED_COUNT &&
		    pmu->select == fault_counter(pmu->bank.general & ~BIT(0)))
			access.counter = 0;
		if (v3_fault(pmu, armv8_window_lacks_cycles) && pmu->select == V3_CYCLES)
			access.counter = 0;
	} else {
		access.name = name_of(reg);
	}
	return access;
}

MODEL_FAULT(armv8_events_writable, "B6", "model.armv8.pmcr.read_only",
	    "A write to PMCEID does not trap");

static bool exists(const struct pmuv3 *pmu, const struct v3_access *access)
{
	bool user = access->level == LEVEL_USER;

	switch (access->name) {
	case V3_INCREMENT:
		return access->writes;
	case V3_EVENTS_LOW:
	case V3_EVENTS_HIGH:
		return !access->writes || v3_fault(pmu, armv8_events_writable);
	case V3_MACHINE_ID:
		return !access->writes && !user && pmu->version >= V3_P4;
	case V3_INTERRUPT_SET:
	case V3_INTERRUPT_CLEAR:
		return !user;
	case V3_USER_ENABLE:
		return !user || !access->writes;
	case V3_HYPERVISOR:
		return pmu->has_el2 && access->level == LEVEL_KERNEL;
	case V3_COUNT:
		return model_bank_has(&pmu->bank, access->counter) &&
		       !(access->selected && access->counter == V3_CYCLES);
	case V3_TYPE:
		return model_bank_has(&pmu->bank, access->counter);
	default:
		return true;
	}
}

MODEL_FAULT(armv8_user_reads_swapped, "H3", "model.armv8.pmuserenr.counters",
	    "PMUSERENR.CR opens one event counter too");
MODEL_FAULT(armv8_user_may_write, "H3", "model.armv8.pmuserenr.controls",
	    "PMUSERENR.ER lets EL0 write one event counter");
MODEL_FAULT(armv8_user_reads_one_way, "H3", "model.armv8.pmuserenr.no_leak",
	    "PMUSERENR.ER does not open one event counter while CR is set");
MODEL_FAULT(armv8_user_increments, "H3", "model.armv8.pmuserenr.counters",
	    "PMUSERENR.SW opens nothing");

/* The bits of PMUSERENR that open it, besides EN. */
static uint64_t narrow_openers(const struct pmuv3 *pmu, const struct v3_access *access)
{
	if (access->name == V3_INCREMENT)
		return v3_fault(pmu, armv8_user_increments) ? 0 : V3_USER_INCREMENTS;
	if (access->name == V3_SELECT)
		return V3_USER_READS_EVENTS;
	if (access->name != V3_COUNT)
		return 0;
	if (access->writes && !fault_strikes(&pmu->bank, access->counter, armv8_user_may_write))
		return 0;
	if (fault_strikes(&pmu->bank, access->counter, armv8_user_reads_one_way) &&
	    (pmu->user_enable & V3_USER_READS_CYCLES))
		return 0;
	if (fault_strikes(&pmu->bank, access->counter, armv8_user_reads_swapped))
		return V3_USER_READS_CYCLES | V3_USER_READS_EVENTS;
	return access->counter == V3_CYCLES ? V3_USER_READS_CYCLES : V3_USER_READS_EVENTS;
}

MODEL_FAULT(armv8_trap_misses_register, "H4", "model.armv8.el2.trap_all",
	    "MDCR_EL2.TPM lets one register through");
MODEL_FAULT(armv8_trap_misses_user, "H4", "model.armv8.el2.trap_user_reads",
	    "MDCR_EL2.TPM does not trap what CR, ER or SW allow");
MODEL_FAULT(armv8_pmcr_untrapped, "H4", "model.armv8.el2.trap_pmcr",
	    "MDCR_EL2.TPMCR traps nothing");

static bool hypervisor_traps(const struct pmuv3 *pmu, const struct v3_access *access)
{
	if (!pmu->has_el2 || access->level == LEVEL_KERNEL)
		return false;
	if (v3_fault(pmu, armv8_trap_misses_register) &&
	    BIT(access->name) == fault_bit(BITS(V3_USER_ENABLE, V3_CONTROL)))
		return false;
	if (v3_fault(pmu, armv8_trap_misses_user) && access->level == LEVEL_USER &&
	    (pmu->user_enable & narrow_openers(pmu, access)))
		return false;
	if (access->name == V3_CONTROL && (pmu->hypervisor & V3_HYPERVISOR_TRAP_PMCR) &&
	    !v3_fault(pmu, armv8_pmcr_untrapped))
		return true;
	if ((access->name == V3_COUNT || access->name == V3_TYPE) &&
	    (v3_hypervisors_counters(pmu) & BIT(access->counter)))
		return true;
	return pmu->hypervisor & V3_HYPERVISOR_TRAP_ALL;
}

MODEL_FAULT(armv8_undefined, "A7", "model.armv8.access.present",
	    "The ID register names a PMU, and PMCR is undefined");
MODEL_FAULT(armv8_firmware_traps, "H5", "model.armv8.access.untrapped",
	    "Firmware has left PMMIR_EL1 trapped on one CPU");
MODEL_FAULT(armv8_refusal_undefined, "H3", "model.armv8.pmuserenr.trap_class",
	    "What PMUSERENR refuses is reported as an undefined instruction");

enum model_answer v3_permit(const struct pmuv3 *pmu, const struct v3_access *access)
{
	if (!exists(pmu, access) || (v3_fault(pmu, armv8_undefined) && access->name == V3_CONTROL))
		return MODEL_UNDEFINED;
	if (access->level == LEVEL_USER && access->name != V3_USER_ENABLE &&
	    !(pmu->user_enable & (V3_USER_ALL | narrow_openers(pmu, access))))
		return v3_fault(pmu, armv8_refusal_undefined) ? MODEL_UNDEFINED : MODEL_PROTECTION;
	if (hypervisor_traps(pmu, access) ||
	    (v3_fault(pmu, armv8_firmware_traps) && access->name == V3_MACHINE_ID))
		return MODEL_PROTECTION;
	return MODEL_DONE;
}
