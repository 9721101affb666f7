/* Translates the registers into counter settings: events, filters, enables and widths. */
#include "drivers/model/armv8/pmuv3.h"
#include "drivers/model/core/shape.h"

#define COMMON_EVENT_BITS (BIT(14) | BITS(5, 0))
#define CHAIN_LATENCY	  64 /* instructions */

/* Arm ARM, PMEVTYPER<n>_EL0.evtCount: before PMUv3p8, what such a number counts is UNPREDICTABLE.
 */
MODEL_SHAPE(armv8_event_aliases, "Outside the common events, bits 15:8 of a number are ignored");
/* Arm ARM, CHAIN: its latency is undefined, and so is the count if its filter excludes a level. */
MODEL_SHAPE(armv8_late_chain, "CHAIN is counted late, and only if its filter includes every level");
/* Arm ARM, CPU_CYCLES: a thread counts the cycles in which it is active, and PMCCNTR counts all. */
MODEL_SHAPE(armv8_shared_cycles, "Two threads share a core, so CPU_CYCLES is half of PMCCNTR");

enum comparison { NOT_EQUAL, EQUAL, AT_LEAST, LESS_THAN };

bool pmuv3_has_threads(void)
{
	return shape_chosen(armv8_shared_cycles);
}

uint64_t pmuv3_event_number(const struct pmuv3 *pmu, unsigned int n)
{
	uint64_t code = pmu->type[n] & PMEVTYPER_EVTCOUNT;

	if ((code & ~COMMON_EVENT_BITS) && pmu->version < PMUV3_P8 &&
	    shape_chosen(armv8_event_aliases))
		return code & BITS(7, 0);
	return code;
}

/* The model applies a threshold as if the event occurred once in each cycle, as CPU_CYCLES does. */
static bool meets_threshold(uint64_t type)
{
	uint64_t threshold = field_get(PMEVTYPER_TH, type);

	switch (field_get(PMEVTYPER_COMPARISON, type)) {
	case NOT_EQUAL:
		return threshold != 1;
	case EQUAL:
		return threshold == 1;
	case AT_LEAST:
		return threshold <= 1;
	default:
		return threshold > 1;
	}
}

static enum model_event event_of(const struct pmuv3 *pmu, unsigned int n)
{
	static const uint8_t events[64] = {
		[PMUV3_L1D_CACHE_REFILL] = MODEL_CACHE_MISSES,
		[PMUV3_L1D_CACHE] = MODEL_CACHE_REFERENCES,
		[PMUV3_LD_RETIRED] = MODEL_LOADS,
		[PMUV3_ST_RETIRED] = MODEL_STORES,
		[PMUV3_INST_RETIRED] = MODEL_INSTRUCTIONS,
		[PMUV3_BR_IMMED_RETIRED] = MODEL_BRANCHES,
		[PMUV3_BR_MIS_PRED] = MODEL_MISPREDICTS,
		[PMUV3_CPU_CYCLES] = MODEL_CYCLES,
		[PMUV3_MEM_ACCESS] = MODEL_LOADS_AND_STORES,
		[PMUV3_BR_RETIRED] = MODEL_BRANCHES,
		[PMUV3_STALL_FRONTEND] = MODEL_FRONTEND_BOUND_SLOTS,
		[PMUV3_STALL_BACKEND] = MODEL_BACKEND_BOUND_SLOTS,
	};
	uint64_t code = pmu->impl.event_number(pmu, n);

	if (n == PMUV3_CYCLES)
		return MODEL_CYCLES;
	if (!meets_threshold(pmu->type[n]))
		return MODEL_NOTHING;
	return code < ARRAY_SIZE(events) && (pmu->events & BIT(code)) ? events[code]
								      : MODEL_NOTHING;
}

static bool prohibited_at_el2(const struct pmuv3 *pmu, unsigned int n)
{
	bool events = pmu->version >= PMUV3_P1 && (pmu->mdcr & MDCR_HPMD);

	if (n != PMUV3_CYCLES)
		return events && !pmuv3_is_el2_counter(pmu, n);
	return (events && (pmu->pmcr & PMCR_DP)) ||
	       (pmu->version >= PMUV3_P5 && (pmu->mdcr & MDCR_HCCD));
}

static uint8_t levels_of(const struct pmuv3 *pmu, unsigned int n)
{
	bool el0 = !(pmu->type[n] & PMEVTYPER_U) == !(pmu->type[n] & PMEVTYPER_NSU);
	bool el1 = !(pmu->type[n] & PMEVTYPER_P) == !(pmu->type[n] & PMEVTYPER_NSK);
	bool el2 = (pmu->type[n] & PMEVTYPER_NSH) && !prohibited_at_el2(pmu, n);

	return el0 << LEVEL_USER | el1 << LEVEL_GUEST | (pmu->has_el2 ? el2 : el1) << LEVEL_KERNEL;
}

static uint8_t overflow_width_of(const struct pmuv3 *pmu, unsigned int n)
{
	bool is_long = pmu->pmcr & PMCR_LP;

	if (n == PMUV3_CYCLES)
		is_long = (pmu->pmcr & PMCR_LC) || !pmu->has_aarch32;
	else if (pmuv3_is_el2_counter(pmu, n))
		is_long = pmu->mdcr & MDCR_HLP;
	return is_long || pmu->counters.counter[n].width <= 32 ? 0 : 32;
}

static uint8_t divisor_of(const struct pmuv3 *pmu, unsigned int n)
{
	bool divides = (pmu->pmcr & PMCR_D) && !(pmu->pmcr & PMCR_LC);

	if (n == PMUV3_CYCLES)
		return divides ? PMUV3_CYCLE_DIVISOR : 0;
	return pmuv3_event_number(pmu, n) == PMUV3_CPU_CYCLES && pmuv3_has_threads() ? 2 : 0;
}

/*
 * PMCR.E is the master gate. But when HPMN reserves counters for EL2, those follow MDCR_EL2.HPME
 * instead; the master gate then stays open, and own_gate_is_open() applies both bits.
 */
void pmuv3_update_master(struct pmuv3 *pmu)
{
	bool open = (pmu->pmcr & PMCR_E) || pmuv3_el2_counters(pmu);

	if (open != pmu->counters.master)
		model_counters_set_master(&pmu->counters, open);
}

static bool own_gate_is_open(const struct pmuv3 *pmu, unsigned int n)
{
	if (pmu->frozen & BIT(n))
		return false;
	if (pmuv3_is_el2_counter(pmu, n))
		return pmu->mdcr & MDCR_HPME;
	return !pmuv3_el2_counters(pmu) || (pmu->pmcr & PMCR_E);
}

struct model_setting pmuv3_setting_of(const struct pmuv3 *pmu, unsigned int n)
{
	return (struct model_setting){ .event = event_of(pmu, n),
				       .levels = levels_of(pmu, n),
				       .enabled = own_gate_is_open(pmu, n),
				       .interrupts = pmu->interrupts & BIT(n),
				       .overflow_width = overflow_width_of(pmu, n),
				       .divisor = divisor_of(pmu, n) };
}

void pmuv3_configure(struct pmuv3 *pmu, uint64_t mask)
{
	for_each_bit(n, mask) {
		const struct model_setting setting = pmu->impl.setting_of(pmu, n);

		model_counters_configure(&pmu->counters, n, &setting);
	}
}

uint64_t pmuv3_counters_to_freeze(const struct pmuv3 *pmu)
{
	uint64_t second = pmuv3_el2_counters(pmu), first = pmu->counters.general & ~second;
	uint64_t frozen = 0;

	if ((pmu->pmcr & PMCR_FZO) && (pmu->counters.flags & first))
		frozen = first | (pmu->pmcr & PMCR_DP ? BIT(PMUV3_CYCLES) : 0);
	if ((pmu->mdcr & MDCR_HPMFZO) && pmu->version >= PMUV3_P7 && (pmu->counters.flags & second))
		frozen |= second;
	return frozen;
}

void pmuv3_update_freeze(struct pmuv3 *pmu)
{
	uint64_t frozen = pmu->impl.counters_to_freeze(pmu);
	uint64_t changed = frozen ^ pmu->frozen;

	if (changed)
		pmuv3_overrun_freeze(pmu, changed & frozen);
	pmu->frozen = frozen;
	pmuv3_configure(pmu, changed);
}

void pmuv3_count_unfiltered(struct pmuv3 *pmu, unsigned int n)
{
	struct model_setting *setting = &pmu->counters.counter[n].setting;
	uint8_t levels = setting->levels;

	setting->levels = BIT(LEVEL_KERNEL);
	model_counters_count(&pmu->counters, n, LEVEL_KERNEL, 1);
	setting->levels = levels;
}

void pmuv3_increment(struct pmuv3 *pmu, unsigned int n, enum level level)
{
	if (pmu->impl.event_number(pmu, n) == PMUV3_SW_INCR)
		model_counters_count(&pmu->counters, n, level, 1);
}

static void deliver_carries(struct model_core *core, void *context)
{
	struct pmuv3 *pmu = context;
	uint64_t carries = pmu->late_carries;

	model_cancel(core, deliver_carries, pmu);
	pmu->late_carries = 0;
	for_each_bit(n, carries)
		pmuv3_count_unfiltered(pmu, n);
}

void pmuv3_order_carries(struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	if (access->writes && (pmu->even_was_read || access->name != PMUV3_PMSWINC))
		deliver_carries(pmu->unit.core, pmu);
	else if (access->name == PMUV3_PMEVCNTR && access->counter % 2 == 0)
		pmu->even_was_read = true;
}

static void count_chain(struct pmuv3 *pmu, unsigned int n)
{
	if (!shape_chosen(armv8_late_chain)) {
		pmuv3_count_unfiltered(pmu, n);
	} else if (pmu->counters.counter[n].setting.levels == BITS(LEVEL_GUEST, LEVEL_KERNEL)) {
		if (!pmu->late_carries)
			model_after(pmu->unit.core, CHAIN_LATENCY, deliver_carries, pmu);
		pmu->late_carries |= BIT(n);
		pmu->even_was_read = false;
	}
}

void pmuv3_carry(struct pmuv3 *pmu, unsigned int n)
{
	if (n % 2 == 0 && (pmu->counters.general & BIT(n + 1)) && !pmuv3_overflows_at_64(pmu, n) &&
	    pmu->impl.event_number(pmu, n + 1) == PMUV3_CHAIN)
		count_chain(pmu, n + 1);
}
