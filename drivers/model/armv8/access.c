/* Decodes system register addresses, and decides whether an access is undefined or traps. */
#include "drivers/model/armv8/pmuv3.h"

#define PMEVCNTR0  SYSREG(3, 3, 14, 8, 0)
#define PMEVTYPER0 SYSREG(3, 3, 14, 12, 0)
#define PMCCNTR	   SYSREG(3, 3, 9, 13, 0)
#define PMXEVTYPER SYSREG(3, 3, 9, 13, 1)
#define PMXEVCNTR  SYSREG(3, 3, 9, 13, 2)

static enum pmuv3_register name_of(reg_t reg)
{
	switch (reg) {
	case SYSREG(3, 3, 9, 12, 0):
		return PMUV3_PMCR;
	case SYSREG(3, 3, 9, 12, 1):
		return PMUV3_PMCNTENSET;
	case SYSREG(3, 3, 9, 12, 2):
		return PMUV3_PMCNTENCLR;
	case SYSREG(3, 3, 9, 12, 3):
		return PMUV3_PMOVSCLR;
	case SYSREG(3, 3, 9, 12, 4):
		return PMUV3_PMSWINC;
	case SYSREG(3, 3, 9, 12, 5):
		return PMUV3_PMSELR;
	case SYSREG(3, 3, 9, 12, 6):
		return PMUV3_PMCEID0;
	case SYSREG(3, 3, 9, 12, 7):
		return PMUV3_PMCEID1;
	case SYSREG(3, 3, 9, 14, 0):
		return PMUV3_PMUSERENR;
	case SYSREG(3, 0, 9, 14, 1):
		return PMUV3_PMINTENSET;
	case SYSREG(3, 0, 9, 14, 2):
		return PMUV3_PMINTENCLR;
	case SYSREG(3, 3, 9, 14, 3):
		return PMUV3_PMOVSSET;
	case SYSREG(3, 0, 9, 14, 6):
		return PMUV3_PMMIR;
	case SYSREG(3, 4, 1, 1, 1):
		return PMUV3_MDCR_EL2;
	default:
		return PMUV3_NO_REGISTER;
	}
}

struct pmuv3_access pmuv3_decode(const struct pmuv3 *pmu, reg_t reg, bool writes)
{
	struct pmuv3_access access = { .writes = writes, .level = pmu->unit.core->access_level };

	if (reg - PMEVCNTR0 < PMUV3_CYCLES || reg == PMCCNTR) {
		access.name = PMUV3_PMEVCNTR;
		access.counter = reg == PMCCNTR ? PMUV3_CYCLES : reg - PMEVCNTR0;
	} else if (reg - PMEVTYPER0 <= PMUV3_CYCLES) {
		access.name = PMUV3_PMEVTYPER;
		access.counter = reg - PMEVTYPER0;
	} else if (reg == PMXEVCNTR || reg == PMXEVTYPER) {
		access.name = reg == PMXEVCNTR ? PMUV3_PMEVCNTR : PMUV3_PMEVTYPER;
		access.counter = pmu->pmselr;
		access.selected = true;
	} else {
		access.name = name_of(reg);
	}
	return access;
}

static bool exists(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	bool user = access->level == LEVEL_USER;

	switch (access->name) {
	case PMUV3_PMSWINC:
		return access->writes;
	case PMUV3_PMCEID0:
	case PMUV3_PMCEID1:
		return !access->writes;
	case PMUV3_PMMIR:
		return !access->writes && !user && pmu->version >= PMUV3_P4;
	case PMUV3_PMINTENSET:
	case PMUV3_PMINTENCLR:
		return !user;
	case PMUV3_PMUSERENR:
		return !user || !access->writes;
	case PMUV3_MDCR_EL2:
		return pmu->has_el2 && access->level == LEVEL_KERNEL;
	case PMUV3_PMEVCNTR:
		return model_counters_has(&pmu->counters, access->counter) &&
		       !(access->selected && access->counter == PMUV3_CYCLES);
	case PMUV3_PMEVTYPER:
		return model_counters_has(&pmu->counters, access->counter);
	default:
		return true;
	}
}

uint64_t pmuv3_user_bits(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	(void)pmu;
	if (access->name == PMUV3_PMSWINC)
		return PMUSERENR_SW;
	if (access->name == PMUV3_PMSELR)
		return PMUSERENR_ER;
	if (access->name != PMUV3_PMEVCNTR || access->writes)
		return 0;
	return access->counter == PMUV3_CYCLES ? PMUSERENR_CR : PMUSERENR_ER;
}

bool pmuv3_user_traps(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	return access->level == LEVEL_USER && access->name != PMUV3_PMUSERENR &&
	       !(pmu->pmuserenr & (PMUSERENR_EN | pmu->impl.user_bits(pmu, access)));
}

bool pmuv3_el2_traps(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	if (!pmu->has_el2 || access->level == LEVEL_KERNEL)
		return false;
	if (access->name == PMUV3_PMCR && (pmu->mdcr & MDCR_TPMCR))
		return true;
	if ((access->name == PMUV3_PMEVCNTR || access->name == PMUV3_PMEVTYPER) &&
	    pmuv3_is_el2_counter(pmu, access->counter))
		return true;
	return pmu->mdcr & MDCR_TPM;
}

enum model_answer pmuv3_permit(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	if (!exists(pmu, access))
		return MODEL_UNDEFINED;
	if (pmuv3_user_traps(pmu, access) || pmu->impl.el2_traps(pmu, access))
		return MODEL_PROTECTION;
	return MODEL_DONE;
}
