/* What the modelled core is. By default: PMUv3p7, six event counters, a kernel at EL2. */
#include "drivers/model/armv8/pmuv3.h"
#include "drivers/model/core/shape.h"

#define MAIN_ID		  SYSREG(3, 0, 0, 0, 0)
#define PROCESSOR_ID	  SYSREG(3, 0, 0, 4, 0)
#define DEBUG_ID	  SYSREG(3, 0, 0, 5, 0)
#define DEBUG_ID_VERSION  0xf00
#define EXCEPTION_LEVEL	  SYSREG(3, 0, 4, 2, 2)
#define EL2_IN_PLACE	  0x8
#define EL1_IN_PLACE	  0x4
#define LEVELS_WITH_32BIT 0x112
#define SOFTWARE_CORE	  0x000f0000 /* implementer 0, which no erratum names */

#define EVENTS_OF_V3                                                                           \
	(BIT(V3_SW_INCR) | BIT(V3_L1D_CACHE_REFILL) | BIT(V3_L1D_CACHE) | BIT(V3_LD_RETIRED) | \
	 BIT(V3_ST_RETIRED) | BIT(V3_INST_RETIRED) | BIT(V3_BR_IMMED_RETIRED) |                \
	 BIT(V3_BR_MIS_PRED) | BIT(V3_CPU_CYCLES) | BIT(V3_MEM_ACCESS) | BIT(V3_CHAIN) |       \
	 BIT(V3_BR_RETIRED))
#define STALL_EVENTS (BIT(V3_STALL_FRONTEND) | BIT(V3_STALL_BACKEND))

MODEL_SHAPE(armv8_el1, "The kernel is at EL1");
MODEL_SHAPE(armv8_v3, "Plain PMUv3, with 32-bit event counters");
MODEL_SHAPE(armv8_cycles_only, "PMCR.N is 0");
MODEL_SHAPE(armv8_one_counter, "One event counter");
MODEL_SHAPE(armv8_31_counters, "All 31 event counters");
MODEL_SHAPE(armv8_big_little, "Each odd CPU has plain PMUv3 and four event counters");
MODEL_SHAPE(armv8_held, "Firmware has left the last event counter running");

MODEL_FAULT(armv8_stall_unlisted, "A4", "model.armv8.pmceid.required",
	    "PMCEID leaves out a stall event that PMUv3p1 requires");
MODEL_FAULT(armv8_events_change, "B6", "model.armv8.platform.profile",
	    "PMCEID lists one event less once PMCR has been written");
MODEL_FAULT(armv8_instructions_unlisted, "A4", "model.armv8.pmceid.instructions",
	    "PMCEID lists neither INST_RETIRED nor INST_SPEC");

static unsigned int chosen_counters(void)
{
	if (shape_chosen(armv8_cycles_only))
		return 0;
	if (shape_chosen(armv8_one_counter))
		return 1;
	return shape_chosen(armv8_31_counters) ? 31 : 6;
}

void v3_choose_identity(struct pmuv3 *pmu)
{
	bool little = shape_chosen(armv8_big_little) && pmu->unit.core->cpu % 2;

	pmu->version = little || shape_chosen(armv8_v3) ? V3_P0 : V3_P7;
	pmu->counters = little ? 4 : chosen_counters();
	pmu->has_el2 = !shape_chosen(armv8_el1);
	pmu->events = EVENTS_OF_V3 | (pmu->version >= V3_P1 ? STALL_EVENTS : 0);
	if (v3_fault(pmu, armv8_stall_unlisted))
		pmu->events &= ~fault_bit(STALL_EVENTS);
	if (v3_fault(pmu, armv8_instructions_unlisted))
		pmu->events &= ~BIT(V3_INST_RETIRED);
}

uint64_t v3_listed_events(const struct pmuv3 *pmu)
{
	bool changed = v3_fault(pmu, armv8_events_change) && pmu->control;

	return pmu->events & ~(changed ? fault_bit(pmu->events) : 0);
}

MODEL_FAULT(armv8_split_resets_to_zero, "J1", "model.armv8.entry.hpmn",
	    "MDCR_EL2.HPMN is 0 after a reset");
MODEL_FAULT(armv8_missing_bit_at_reset, "J1", "model.armv8.entry.masks",
	    "A reset leaves the enable bit of a missing counter set");

/* Most of it is unknown after a reset, so it is random. */
void v3_set_entry_state(struct pmuv3 *pmu)
{
	struct random *random = &pmu->unit.core->random;
	struct model_bank *bank = &pmu->bank;

	pmu->hypervisor = v3_fault(pmu, armv8_split_resets_to_zero) ? 0 : pmu->counters;
	if (shape_chosen(armv8_held) && pmu->counters) {
		pmu->control =
			V3_CONTROL_ENABLE | (pmu->version >= V3_P5 ? V3_CONTROL_LONG_EVENTS : 0);
		pmu->enables = BIT(pmu->counters - 1);
		pmu->type[pmu->counters - 1] = V3_CPU_CYCLES;
		return;
	}
	pmu->enables = random_next(random) & bank->present;
	pmu->interrupts = random_next(random) & bank->present;
	model_bank_set_flags(bank, random_next(random) & bank->present);
	if (v3_fault(pmu, armv8_missing_bit_at_reset))
		pmu->enables |= fault_bit(BITS(31, 0) & ~bank->present);
}

enum model_answer v3_identity_access(struct pmuv3 *pmu, reg_t reg, uint64_t *value, bool writes)
{
	if (writes || pmu->unit.core->access_level == LEVEL_USER)
		return MODEL_UNDEFINED;
	if (reg == MAIN_ID)
		*value = SOFTWARE_CORE;
	else if (reg == PROCESSOR_ID)
		*value = LEVELS_WITH_32BIT;
	else if (reg == DEBUG_ID)
		*value = field_put(DEBUG_ID_VERSION, pmu->version);
	else if (reg == EXCEPTION_LEVEL)
		*value = pmu->has_el2 ? EL2_IN_PLACE : EL1_IN_PLACE;
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}
