/* Translates the registers into counter settings: events, filters, enables and widths. */
#include "drivers/model/armv8/pmuv3.h"

uint64_t pmuv3_event_number(const struct pmuv3 *pmu, unsigned int n)
{
	return pmu->type[n] & PMEVTYPER_EVTCOUNT;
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
	bool el0 = !(pmu->type[n] & PMEVTYPER_U), el1 = !(pmu->type[n] & PMEVTYPER_P);
	bool el2 = (pmu->type[n] & PMEVTYPER_NSH) && !prohibited_at_el2(pmu, n);

	return el0 << LEVEL_USER | el1 << LEVEL_GUEST | (pmu->has_el2 ? el2 : el1) << LEVEL_KERNEL;
}

static uint8_t overflow_width_of(const struct pmuv3 *pmu, unsigned int n)
{
	bool is_long = pmu->pmcr & PMCR_LP;

	if (n == PMUV3_CYCLES)
		is_long = pmu->pmcr & PMCR_LC;
	else if (pmuv3_is_el2_counter(pmu, n))
		is_long = pmu->mdcr & MDCR_HLP;
	return is_long || pmu->counters.counter[n].width <= 32 ? 0 : 32;
}

static uint8_t divisor_of(const struct pmuv3 *pmu, unsigned int n)
{
	bool divides = (pmu->pmcr & PMCR_D) && !(pmu->pmcr & PMCR_LC);

	return n == PMUV3_CYCLES && divides ? PMUV3_CYCLE_DIVISOR : 0;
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
	uint64_t range = pmu->counters.general & ~pmuv3_el2_counters(pmu);

	return (pmu->pmcr & PMCR_FZO) && (pmu->counters.flags & range) ? range : 0;
}

void pmuv3_update_freeze(struct pmuv3 *pmu)
{
	uint64_t frozen = pmu->impl.counters_to_freeze(pmu);
	uint64_t changed = frozen ^ pmu->frozen;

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

void pmuv3_carry(struct pmuv3 *pmu, unsigned int n)
{
	if (n % 2 == 0 && (pmu->counters.general & BIT(n + 1)) && !pmuv3_overflows_at_64(pmu, n) &&
	    pmu->impl.event_number(pmu, n + 1) == PMUV3_CHAIN)
		pmuv3_count_unfiltered(pmu, n + 1);
}
