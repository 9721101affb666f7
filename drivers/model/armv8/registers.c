/* Reads and writes of the PMU registers, once access.c has allowed them. */
#include "drivers/model/armv8/pmuv3.h"

uint64_t pmuv3_visible(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	bool below_el2 = pmu->has_el2 && access->level != LEVEL_KERNEL;

	return pmu->counters.present & ~(below_el2 ? pmuv3_el2_counters(pmu) : 0);
}

uint64_t pmuv3_read(struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	uint64_t seen = pmu->impl.visible(pmu, access), missing = ~pmu->counters.present;

	switch (access->name) {
	case PMUV3_PMCR:
		return pmu->pmcr | (pmu->has_aarch32 ? 0 : PMCR_LC) |
		       field_put(PMCR_N, count_bits(seen & pmu->counters.general));
	case PMUV3_PMCNTENSET:
	case PMUV3_PMCNTENCLR:
		return pmu->enables & (seen | missing);
	case PMUV3_PMINTENCLR:
	case PMUV3_PMINTENSET:
		return pmu->interrupts & seen;
	case PMUV3_PMOVSSET:
	case PMUV3_PMOVSCLR:
		return pmu->counters.flags & (seen | missing);
	case PMUV3_PMSELR:
		return pmu->pmselr;
	case PMUV3_PMCEID0:
		return (uint32_t)pmu->events;
	case PMUV3_PMCEID1:
		return pmu->events >> 32;
	case PMUV3_PMUSERENR:
		return pmu->pmuserenr;
	case PMUV3_PMMIR:
		return pmu->version >= PMUV3_P7 ? field_put(PMMIR_THWIDTH, count_bits(PMEVTYPER_TH))
						: 0;
	case PMUV3_MDCR_EL2:
		return pmu->mdcr;
	case PMUV3_PMEVCNTR:
		return model_counters_read(&pmu->counters, access->counter);
	case PMUV3_PMEVTYPER:
		return pmu->type[access->counter];
	default:
		return 0;
	}
}

void pmuv3_zero_counters(struct pmuv3 *pmu, uint64_t mask)
{
	for_each_bit(n, mask)
		model_counters_write(&pmu->counters, n, 0);
}

uint64_t pmuv3_pmcr_bits(const struct pmuv3 *pmu)
{
	return PMCR_E | PMCR_X | PMCR_DP | (pmu->has_aarch32 ? PMCR_D | PMCR_LC : 0) |
	       (pmu->version >= PMUV3_P5 ? PMCR_LP : 0) | (pmu->version >= PMUV3_P7 ? PMCR_FZO : 0);
}

void pmuv3_apply_pmcr_to_counters(struct pmuv3 *pmu, uint64_t changed)
{
	pmuv3_update_master(pmu);
	if ((changed & ~PMCR_E) || (changed && pmuv3_el2_counters(pmu)))
		pmuv3_configure(pmu, pmu->counters.present);
	pmuv3_update_freeze(pmu);
}

void pmuv3_apply_pmcr(struct pmuv3 *pmu, uint64_t changed)
{
	pmuv3_apply_pmcr_to_counters(pmu, changed);
	pmu->impl.update_line(pmu);
}

static void write_pmcr(struct pmuv3 *pmu, uint64_t value, uint64_t seen)
{
	uint64_t changed = pmu->pmcr ^ (value & pmu->impl.pmcr_bits(pmu));
	uint64_t zeroed = (value & PMCR_P ? seen & pmu->counters.general : 0) |
			  (value & PMCR_C ? BIT(PMUV3_CYCLES) : 0);

	pmu->pmcr ^= changed;
	pmu->impl.zero_counters(pmu, zeroed);
	pmu->impl.apply_pmcr(pmu, changed);
}

static void write_mdcr(struct pmuv3 *pmu, uint64_t value)
{
	if (value == pmu->mdcr)
		return;
	pmu->mdcr = value;
	pmuv3_update_master(pmu);
	pmuv3_configure(pmu, pmu->counters.present);
	pmuv3_update_freeze(pmu);
	pmu->impl.update_line(pmu);
}

uint64_t pmuv3_type_bits(const struct pmuv3 *pmu, unsigned int n)
{
	uint64_t filter = PMEVTYPER_P | PMEVTYPER_U | PMEVTYPER_NSK | PMEVTYPER_NSU | PMEVTYPER_M |
			  (pmu->has_el2 ? PMEVTYPER_NSH : 0);

	if (n == PMUV3_CYCLES)
		return filter;
	return filter | (pmu->version >= PMUV3_P7 ? PMEVTYPER_TC | PMEVTYPER_TH : 0) |
	       (pmu->version >= PMUV3_P1 ? PMEVTYPER_EVTCOUNT : PMEVTYPER_EVTCOUNT_P0);
}

void pmuv3_set_enables(struct pmuv3 *pmu, uint64_t enables)
{
	pmu->enables = enables;
	model_counters_set_gates(&pmu->counters, enables);
}

void pmuv3_set_interrupts(struct pmuv3 *pmu, uint64_t interrupts)
{
	uint64_t changed = pmu->interrupts ^ interrupts;

	pmu->interrupts = interrupts;
	pmuv3_configure(pmu, changed & pmu->counters.present);
}

void pmuv3_write(struct pmuv3 *pmu, const struct pmuv3_access *access, uint64_t value)
{
	uint64_t seen = pmu->impl.visible(pmu, access), named = value & seen;

	switch (access->name) {
	case PMUV3_PMCR:
		write_pmcr(pmu, value, seen);
		break;
	case PMUV3_PMCNTENSET:
		pmu->impl.set_enables(pmu, pmu->enables | named);
		break;
	case PMUV3_PMCNTENCLR:
		pmu->impl.set_enables(pmu, pmu->enables & ~named & pmu->counters.present);
		break;
	case PMUV3_PMINTENSET:
		pmuv3_set_interrupts(pmu, pmu->interrupts | named);
		break;
	case PMUV3_PMINTENCLR:
		pmuv3_set_interrupts(pmu, pmu->interrupts & ~named & pmu->counters.present);
		break;
	case PMUV3_PMOVSSET:
		model_counters_set_flags(&pmu->counters, named);
		break;
	case PMUV3_PMOVSCLR:
		model_counters_clear_flags(&pmu->counters,
					   named | (value & ~pmu->counters.present));
		break;
	case PMUV3_PMSWINC:
		for_each_bit(n, named & pmu->counters.general)
			pmu->impl.increment(pmu, n, access->level);
		break;
	case PMUV3_PMSELR:
		pmu->pmselr = value & PMUV3_CYCLES;
		break;
	case PMUV3_PMUSERENR:
		pmu->pmuserenr = value & PMUSERENR_BITS;
		break;
	case PMUV3_MDCR_EL2:
		write_mdcr(pmu, value);
		break;
	case PMUV3_PMEVCNTR:
		model_counters_write(&pmu->counters, access->counter, value);
		break;
	case PMUV3_PMEVTYPER:
		pmu->type[access->counter] = value & pmuv3_type_bits(pmu, access->counter);
		pmuv3_configure(pmu, BIT(access->counter));
		break;
	default:
		break;
	}
}
