/* The ID registers and reset state. The default is PMUv3p7, six event counters, EL2 and EL3. */
#include "drivers/model/armv8/pmuv3.h"
#include "drivers/model/core/shape.h"

#define MIDR		  SYSREG(3, 0, 0, 0, 0)
#define MPIDR		  SYSREG(3, 0, 0, 0, 5)
#define MPIDR_MT	  BIT(24)
#define ID_AA64PFR0	  SYSREG(3, 0, 0, 4, 0)
#define ID_AA64DFR0	  SYSREG(3, 0, 0, 5, 0)
#define DFR0_PMUVER	  BITS(11, 8)
#define DFR0_HPMN0	  BITS(63, 60)
#define CURRENTEL	  SYSREG(3, 0, 4, 2, 2)
#define CURRENTEL_EL2	  0x8
#define CURRENTEL_EL1	  0x4
#define LEVELS_WITH_32BIT 0x1112 /* EL0 to EL3, with AArch32 at EL0 */
#define LEVELS_ALL_64BIT  0x1111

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
MODEL_SHAPE(armv8_v3p9, "PMUv3p9, with FEAT_HPMN0 and without AArch32");
MODEL_SHAPE(armv8_hpmn_zero, "Firmware has left MDCR_EL2.HPMN at 0");
/* Arm ARM, "Exception-based event profiling": enabling the exception disables the interrupt. */
MODEL_SHAPE(armv8_pmee, "Firmware has left MDCR_EL2.PMEE set, which silences the interrupt");
/* Linux, KVM_ARM_VCPU_PMU_V3_FILTER: a filtered event is left out of the guest's PMCEID. */
MODEL_SHAPE(armv8_filtered_events, "A guest whose hypervisor hides the cache and stall events");

/* With armv8_big_little, these are the odd CPUs. inexact.c has their errata. */
MODEL_SHAPE(armv8_cortex_a53, "Cortex-A53: branches add to INST_RETIRED (erratum 855827)");
/* rr, PerfCounters.cc and PerfCounters_aarch64.h. */
MODEL_SHAPE(armv8_kryo_silver, "Cortex-A55 under Qualcomm's name: barriers add to BR_RETIRED");
/* rr, pull request 4091. */
MODEL_SHAPE(armv8_cortex_a520, "Cortex-A520: BR_RETIRED is now and then too high");
/* Linux, tools/perf/pmu-events/arch/arm64/ampere. */
MODEL_SHAPE(armv8_ampere_one, "AmpereOne: LD_RETIRED is wrong (erratum AC03_CPU_52)");

static const struct {
	const char *shape;
	uint32_t midr;
	enum pmuv3_version version;
	bool has_aarch32;
} cores[] = {
	/* No erratum names implementer 0. */
	[PMUV3_PLAIN_CORE] = { NULL, 0x000f0000, PMUV3_P7, true },
	[PMUV3_CORTEX_A53] = { armv8_cortex_a53, 0x410fd034, PMUV3_P0, true },
	[PMUV3_KRYO_SILVER] = { armv8_kryo_silver, 0x51df805e, PMUV3_P1, true },
	[PMUV3_CORTEX_A520] = { armv8_cortex_a520, 0x410fd801, PMUV3_P7, false },
	[PMUV3_AMPERE_ONE] = { armv8_ampere_one, 0xc00fac30, PMUV3_P5, false },
};

/* Of several that are chosen, the CPUs take one each in turn. */
static enum pmuv3_core chosen_core(unsigned int turn)
{
	enum pmuv3_core chosen[ARRAY_SIZE(cores)];
	unsigned int count = 0;

	for (enum pmuv3_core core = PMUV3_PLAIN_CORE + 1; core < ARRAY_SIZE(cores); core++)
		if (shape_chosen(cores[core].shape))
			chosen[count++] = core;
	return count ? chosen[turn % count] : PMUV3_PLAIN_CORE;
}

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
	unsigned int cpu = pmu->unit.core->cpu;
	bool little = shape_chosen(armv8_big_little) && cpu % 2;

	if (little || !shape_chosen(armv8_big_little))
		pmu->core = chosen_core(little ? cpu / 2 : cpu);
	pmu->version = cores[pmu->core].version;
	pmu->has_aarch32 = cores[pmu->core].has_aarch32;
	if (little || shape_chosen(armv8_v3)) {
		pmu->version = PMUV3_P0;
	} else if (pmu->core == PMUV3_PLAIN_CORE && shape_chosen(armv8_v3p9)) {
		pmu->version = PMUV3_P9;
		pmu->has_hpmn0 = true;
		pmu->has_aarch32 = false;
	}
	pmu->event_counters = little ? 4 : chosen_counters();
	pmu->has_el2 = !shape_chosen(armv8_el1) && !shape_chosen(armv8_filtered_events);
	pmu->events = EVENTS_OF_PMUV3 | (pmu->version >= PMUV3_P1 ? STALL_EVENTS : 0);
	if (shape_chosen(armv8_filtered_events))
		pmu->events &= ~(STALL_EVENTS | BITS(PMUV3_L1D_CACHE, PMUV3_L1D_CACHE_REFILL));
}

/* The enables, interrupt enables and flags are UNKNOWN after a reset, so they are random. */
void pmuv3_reset(struct pmuv3 *pmu)
{
	struct random *random = &pmu->unit.core->random;
	struct model_counters *counters = &pmu->counters;

	pmu->mdcr = pmu->has_el2 && shape_chosen(armv8_hpmn_zero) ? 0 : pmu->event_counters;
	if (pmu->has_el2 && shape_chosen(armv8_pmee))
		pmu->mdcr |= MDCR_PMEE;
	if (shape_chosen(armv8_held) && pmu->event_counters) {
		pmu->pmcr = PMCR_E | (pmu->version >= PMUV3_P5 ? PMCR_LP : 0);
		if (pmuv3_el2_counters(pmu))
			pmu->mdcr |= MDCR_HPME | (pmu->version >= PMUV3_P5 ? MDCR_HLP : 0);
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
		*value = cores[pmu->core].midr;
	else if (reg == MPIDR)
		*value = pmu->unit.core->cpu | (pmuv3_has_threads() ? MPIDR_MT : 0);
	else if (reg == ID_AA64PFR0)
		*value = pmu->has_aarch32 ? LEVELS_WITH_32BIT : LEVELS_ALL_64BIT;
	else if (reg == ID_AA64DFR0)
		*value = field_put(DFR0_PMUVER, pmu->version) |
			 field_put(DFR0_HPMN0, pmu->has_hpmn0);
	else if (reg == CURRENTEL)
		*value = pmu->has_el2 ? CURRENTEL_EL2 : CURRENTEL_EL1;
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}
