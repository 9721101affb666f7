/* The ID registers and reset state. The default is PMUv3p7, six event counters and EL2. */
#include "drivers/model/armv8/pmuv3.h"
#include "drivers/model/core/shape.h"

#define MIDR		  SYSREG(3, 0, 0, 0, 0)
#define ID_AA64PFR0	  SYSREG(3, 0, 0, 4, 0)
#define ID_AA64DFR0	  SYSREG(3, 0, 0, 5, 0)
#define DFR0_PMUVER	  BITS(11, 8)
#define CURRENTEL	  SYSREG(3, 0, 4, 2, 2)
#define CURRENTEL_EL2	  0x8
#define CURRENTEL_EL1	  0x4
#define LEVELS_WITH_32BIT 0x112	     /* EL0 to EL2, with AArch32 at EL0 */
#define SOFTWARE_CORE	  0x000f0000 /* implementer 0, which no erratum names */

#define EVENTS_OF_PMUV3                                                                 \
	(BIT(PMUV3_SW_INCR) | BIT(PMUV3_L1D_CACHE_REFILL) | BIT(PMUV3_L1D_CACHE) |      \
	 BIT(PMUV3_LD_RETIRED) | BIT(PMUV3_ST_RETIRED) | BIT(PMUV3_INST_RETIRED) |      \
	 BIT(PMUV3_BR_IMMED_RETIRED) | BIT(PMUV3_BR_MIS_PRED) | BIT(PMUV3_CPU_CYCLES) | \
	 BIT(PMUV3_MEM_ACCESS) | BIT(PMUV3_CHAIN) | BIT(PMUV3_BR_RETIRED))
#define STALL_EVENTS (BIT(PMUV3_STALL_FRONTEND) | BIT(PMUV3_STALL_BACKEND))

MODEL_SHAPE(armv8_el1, "The kernel is at EL1");
MODEL_SHAPE(armv8_v3, "Plain PMUv3, with 32-bit event counters");
MODEL_SHAPE(armv8_cycles_only, "PMCR.N is 0");
MODEL_SHAPE(armv8_one_counter, "One event counter");
MODEL_SHAPE(armv8_31_counters, "All 31 event counters");
MODEL_SHAPE(armv8_big_little, "Each odd CPU has plain PMUv3 and four event counters");
MODEL_SHAPE(armv8_held, "Firmware has left the last event counter running");

static unsigned int chosen_counters(void)
{
	if (shape_chosen(armv8_cycles_only))
		return 0;
	if (shape_chosen(armv8_one_counter))
		return 1;
	return shape_chosen(armv8_31_counters) ? 31 : 6;
}

void pmuv3_choose_identity(struct pmuv3 *pmu)
{
	bool little = shape_chosen(armv8_big_little) && pmu->unit.core->cpu % 2;

	pmu->version = little || shape_chosen(armv8_v3) ? PMUV3_P0 : PMUV3_P7;
	pmu->event_counters = little ? 4 : chosen_counters();
	pmu->has_el2 = !shape_chosen(armv8_el1);
	pmu->events = EVENTS_OF_PMUV3 | (pmu->version >= PMUV3_P1 ? STALL_EVENTS : 0);
}

/* The enables, interrupt enables and flags are UNKNOWN after a reset, so they are random. */
void pmuv3_reset(struct pmuv3 *pmu)
{
	struct random *random = &pmu->unit.core->random;
	struct model_counters *counters = &pmu->counters;

	pmu->mdcr = pmu->event_counters;
	if (shape_chosen(armv8_held) && pmu->event_counters) {
		pmu->pmcr = PMCR_E | (pmu->version >= PMUV3_P5 ? PMCR_LP : 0);
		pmu->enables = BIT(pmu->event_counters - 1);
		pmu->type[pmu->event_counters - 1] = PMUV3_CPU_CYCLES;
		return;
	}
	pmu->enables = random_next(random) & counters->present;
	pmu->interrupts = random_next(random) & counters->present;
	model_counters_set_flags(counters, random_next(random) & counters->present);
}

enum model_answer pmuv3_identity_access(struct pmuv3 *pmu, reg_t reg, uint64_t *value, bool writes)
{
	if (writes || pmu->unit.core->access_level == LEVEL_USER)
		return MODEL_UNDEFINED;
	if (reg == MIDR)
		*value = SOFTWARE_CORE;
	else if (reg == ID_AA64PFR0)
		*value = LEVELS_WITH_32BIT;
	else if (reg == ID_AA64DFR0)
		*value = field_put(DFR0_PMUVER, pmu->version);
	else if (reg == CURRENTEL)
		*value = pmu->has_el2 ? CURRENTEL_EL2 : CURRENTEL_EL1;
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}
