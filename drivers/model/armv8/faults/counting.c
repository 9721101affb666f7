/* Faults in events, filters, widths, freezing, software increments and chaining. */
#include "drivers/model/armv8/faults/faults.h"

MODEL_STRICT_FAULT(armv8_code_bit_ignored, "D3", "model.armv8.events.code_bits",
		   "One high bit of the event number reads back, but is ignored when counting",
		   "before PMUv3p8, an unsupported number may count anything");
MODEL_FAULT(armv8_p8_code_bit_ignored, "D3", "model.armv8.events.code_bits",
	    "On PMUv3p8, one high bit of the event number is ignored when counting");

static uint64_t faulty_event_number(const struct pmuv3 *pmu, unsigned int n)
{
	uint64_t code = pmuv3_event_number(pmu, n);

	if (fault_strikes(&pmu->counters, n, armv8_code_bit_ignored) ||
	    fault_strikes(&pmu->counters, n, armv8_p8_code_bit_ignored))
		code &= ~fault_bit(BITS(15, 6));
	return code;
}

MODEL_FAULT(armv8_unlisted_counts, "D3", "model.armv8.events.unlisted",
	    "Event 0x15, which PMCEID does not list, counts cycles");
MODEL_FAULT(armv8_cycles_event_dead, "A4", "model.armv8.platform.event_classes",
	    "CPU_CYCLES is listed, and no event counter counts it");
MODEL_FAULT(armv8_cycles_miscoded, "D2", "model.armv8.cycles.twin",
	    "The cycle counter counts instructions");
MODEL_FAULT(armv8_listed_event_dead, "A4", "model.armv8.events.listed",
	    "BR_IMMED_RETIRED is listed, and one counter does not count it");
MODEL_FAULT(armv8_accesses_lost, "A4", "model.armv8.events.memory_accesses",
	    "MEM_ACCESS counts only stores on one counter");

static void distort_event(const struct pmuv3 *pmu, unsigned int n, struct model_setting *setting)
{
	uint64_t code = pmuv3_event_number(pmu, n);

	if (n == PMUV3_CYCLES && pmuv3_fault(pmu, armv8_cycles_miscoded))
		setting->event = MODEL_INSTRUCTIONS;
	if (code == PMUV3_CPU_CYCLES && pmuv3_fault(pmu, armv8_cycles_event_dead))
		setting->event = MODEL_NOTHING;
	if (code == PMUV3_L1D_CACHE_WB && fault_strikes(&pmu->counters, n, armv8_unlisted_counts))
		setting->event = MODEL_CYCLES;
	if (code == PMUV3_BR_IMMED_RETIRED &&
	    fault_strikes(&pmu->counters, n, armv8_listed_event_dead))
		setting->event = MODEL_NOTHING;
	if (code == PMUV3_MEM_ACCESS && fault_strikes(&pmu->counters, n, armv8_accesses_lost))
		setting->event = MODEL_STORES;
}

MODEL_FAULT(armv8_nonsecure_only_includes, "H1", "model.armv8.filter.nonsecure",
	    "On one counter, PMEVTYPER.NSU includes an excluded EL0, but does not exclude it");
MODEL_FAULT(armv8_threshold_bit_ignored, "D7", "model.armv8.events.threshold",
	    "One counter ignores a bit of PMEVTYPER.TH");

static void distort_options(const struct pmuv3 *pmu, unsigned int n, struct model_setting *setting)
{
	uint64_t threshold = pmu->type[n] & PMEVTYPER_TH;
	uint64_t ignored = fault_bit(PMEVTYPER_TH & ~field_put(PMEVTYPER_TH, 1));

	if (fault_strikes(&pmu->counters, n, armv8_nonsecure_only_includes) &&
	    (pmu->type[n] & PMEVTYPER_NSU))
		setting->levels |= BIT(LEVEL_USER);
	if (fault_strikes(&pmu->counters, n, armv8_threshold_bit_ignored) &&
	    threshold == (ignored | field_put(PMEVTYPER_TH, 1)))
		setting->event = MODEL_CYCLES;
}

MODEL_FAULT(armv8_split_zero_ignored, "H4", "model.armv8.el2.enable",
	    "With FEAT_HPMN0 and an HPMN of 0, PMCR.E still enables counter 0");
MODEL_FAULT(armv8_prohibition_ignored, "H4", "model.armv8.el2.prohibit",
	    "MDCR_EL2.HPMD does not stop one counter");
MODEL_FAULT(armv8_guest_follows_user, "H1", "model.armv8.el2.filter",
	    "Under a kernel at EL2, one counter filters EL1 by the U bit");
MODEL_FAULT(armv8_split_off_by_one, "H4", "model.armv8.el2.enable",
	    "The counter numbered HPMN is enabled by PMCR.E instead of MDCR_EL2.HPME");

static void distort_el2(const struct pmuv3 *pmu, unsigned int n, struct model_setting *setting)
{
	if (fault_strikes(&pmu->counters, n, armv8_prohibition_ignored) &&
	    (pmu->type[n] & PMEVTYPER_NSH))
		setting->levels |= BIT(LEVEL_KERNEL);
	if (fault_strikes(&pmu->counters, n, armv8_guest_follows_user))
		setting->levels =
			with_bit(setting->levels, LEVEL_GUEST, setting->levels & BIT(LEVEL_USER));
	if ((pmuv3_fault(pmu, armv8_split_off_by_one) ||
	     (pmuv3_fault(pmu, armv8_split_zero_ignored) && n == 0)) &&
	    pmuv3_is_el2_counter(pmu, n) && n == (pmu->mdcr & MDCR_HPMN))
		setting->enabled = !(pmu->frozen & BIT(n)) && (pmu->pmcr & PMCR_E);
}

MODEL_FAULT(armv8_long_mode_ignored, "E6", "model.armv8.width.overflow_bit",
	    "One counter overflows at 64 bits whatever PMCR.LP says");
MODEL_FAULT(armv8_modes_swapped, "E6", "model.armv8.width.overflow_bit",
	    "The cycle counter's width follows PMCR.LP");
MODEL_FAULT(armv8_overflow_at_63, "E6", "model.armv8.count.top_bit",
	    "The cycle counter overflows at 2^63");
MODEL_FAULT(armv8_split_width_ignored, "H4", "model.armv8.el2.width",
	    "EL2's counters take their width from PMCR.LP");

static void distort_width(const struct pmuv3 *pmu, unsigned int n, struct model_setting *setting)
{
	bool follows_lp =
		(n == PMUV3_CYCLES && pmuv3_fault(pmu, armv8_modes_swapped)) ||
		(pmuv3_is_el2_counter(pmu, n) && pmuv3_fault(pmu, armv8_split_width_ignored));

	if (follows_lp && pmu->counters.counter[n].width > 32)
		setting->overflow_width = pmu->pmcr & PMCR_LP ? 0 : 32;
	if (n == PMUV3_CYCLES && !setting->overflow_width && pmuv3_fault(pmu, armv8_overflow_at_63))
		setting->overflow_width = 63;
	if (fault_strikes(&pmu->counters, n, armv8_long_mode_ignored))
		setting->overflow_width = 0;
}

MODEL_FAULT(armv8_divider_ignored, "D7", "model.armv8.cycles.divider",
	    "PMCR.D does not divide the cycle count by 64");
MODEL_FAULT(armv8_divider_when_long, "D7", "model.armv8.cycles.long_undivided",
	    "PMCR.D divides although PMCR.LC is set");

static struct model_setting faulty_setting_of(const struct pmuv3 *pmu, unsigned int n)
{
	struct model_setting setting = pmuv3_setting_of(pmu, n);

	distort_event(pmu, n, &setting);
	distort_options(pmu, n, &setting);
	distort_el2(pmu, n, &setting);
	distort_width(pmu, n, &setting);
	if (pmuv3_fault(pmu, armv8_divider_ignored))
		setting.divisor = 0;
	if (pmuv3_fault(pmu, armv8_divider_when_long) && n == PMUV3_CYCLES && (pmu->pmcr & PMCR_D))
		setting.divisor = PMUV3_CYCLE_DIVISOR;
	return setting;
}

MODEL_FAULT(armv8_freeze_spares, "C7", "model.armv8.freeze.on_overflow",
	    "One counter runs on while the others are frozen");
MODEL_FAULT(armv8_freeze_stays, "C7", "model.armv8.freeze.on_overflow",
	    "Clearing the flags does not end a freeze");
MODEL_FAULT(armv8_freeze_spares_cycles, "C7", "model.armv8.freeze.cycles",
	    "PMCR.DP does not let a freeze stop the cycle counter");
MODEL_FAULT(armv8_freeze_crosses_split, "C7", "model.armv8.el2.freeze",
	    "PMCR.FZO freezes the counters of EL2 too");

static uint64_t faulty_counters_to_freeze(const struct pmuv3 *pmu)
{
	uint64_t frozen = pmuv3_counters_to_freeze(pmu);

	if (pmuv3_fault(pmu, armv8_freeze_spares))
		frozen &= ~BIT(pmu->counters.victim);
	if (pmuv3_fault(pmu, armv8_freeze_stays) && (pmu->pmcr & PMCR_FZO))
		frozen |= pmu->frozen;
	if (pmuv3_fault(pmu, armv8_freeze_spares_cycles))
		frozen &= ~BIT(PMUV3_CYCLES);
	if (pmuv3_fault(pmu, armv8_freeze_crosses_split) && (frozen & BIT(0)))
		frozen |= pmu->counters.general;
	return frozen;
}

MODEL_FAULT(armv8_increment_doubles, "D1", "model.armv8.swinc.exact",
	    "One software increment in 50 counts twice on one counter");
MODEL_FAULT(armv8_increment_any_event, "D8", "model.armv8.swinc.named_only",
	    "PMSWINC increments one counter whatever its event");
MODEL_FAULT(armv8_increment_adds_instruction, "D8", "model.armv8.swinc.other_event",
	    "PMSWINC increments one counter whose event is INST_RETIRED");
MODEL_FAULT(armv8_increment_ungated, "C2", "model.armv8.swinc.gates",
	    "Software increments count while PMCR.E is clear");
MODEL_FAULT(armv8_increment_unfiltered, "H1", "model.armv8.swinc.filter",
	    "Software increments ignore the exception level filter");
MODEL_FAULT(armv8_increment_no_flag, "E1", "model.armv8.swinc.overflow",
	    "A software increment that wraps one counter sets no overflow flag");
MODEL_FAULT(armv8_increment_no_line, "F1", "model.armv8.swinc.interrupt",
	    "An overflow by software increment does not raise the interrupt line");

static bool takes_increments(const struct pmuv3 *pmu, unsigned int n)
{
	return pmu->impl.event_number(pmu, n) == PMUV3_SW_INCR ||
	       fault_strikes(&pmu->counters, n, armv8_increment_any_event) ||
	       (fault_strikes(&pmu->counters, n, armv8_increment_adds_instruction) &&
		pmuv3_event_number(pmu, n) == PMUV3_INST_RETIRED);
}

static void faulty_increment(struct pmuv3 *pmu, unsigned int n, enum level level)
{
	struct model_counters *counters = &pmu->counters;
	uint64_t flags = counters->flags;
	bool twice;

	if (!takes_increments(pmu, n))
		return;
	twice = fault_strikes(counters, n, armv8_increment_doubles) &&
		fault_rarely(pmu->unit.core, 50);
	if (pmuv3_fault(pmu, armv8_increment_ungated) && !counters->master &&
	    (pmu->enables & BIT(n)))
		model_counters_write(counters, n, counters->counter[n].value + 1);
	else if (pmuv3_fault(pmu, armv8_increment_unfiltered))
		pmuv3_count_unfiltered(pmu, n);
	else
		model_counters_count(counters, n, level, twice ? 2 : 1);
	if (counters->flags == flags)
		return;
	if (fault_strikes(counters, n, armv8_increment_no_flag))
		model_counters_clear_flags(counters, BIT(n));
	if (pmuv3_fault(pmu, armv8_increment_no_line))
		model_line_set(pmu->unit.core, false);
}

MODEL_FAULT(armv8_chain_hides_flag, "E7", "model.armv8.chain.carry",
	    "The even half of a chained pair sets no flag");
MODEL_FAULT(armv8_chain_pair_dead, "E7", "model.armv8.chain.carry",
	    "In one chained pair, the odd counter never counts CHAIN");
MODEL_FAULT(armv8_chain_ungated, "E7", "model.armv8.chain.one_half",
	    "A disabled odd counter still counts CHAIN");
MODEL_FAULT(armv8_chain_any_event, "E7", "model.armv8.chain.mid_count",
	    "An odd counter set to EXC_TAKEN counts CHAIN too");
MODEL_FAULT(armv8_chain_when_long, "E7", "model.armv8.chain.long_counters",
	    "A counter that overflows at 64 bits still generates CHAIN");
MODEL_FAULT(armv8_chain_from_odd, "E7", "model.armv8.chain.own_pair",
	    "An odd counter's overflow generates CHAIN for the even counter above it");
MODEL_FAULT(armv8_chain_silent, "E7", "model.armv8.chain.interrupt",
	    "The even half of a chained pair does not interrupt");

static bool carries(const struct pmuv3 *pmu, unsigned int n)
{
	uint64_t code;

	if (!(pmu->counters.general & BIT(n + 1)) ||
	    (n % 2 && !pmuv3_fault(pmu, armv8_chain_from_odd)) ||
	    (pmuv3_overflows_at_64(pmu, n) && !pmuv3_fault(pmu, armv8_chain_when_long)) ||
	    (pmuv3_fault(pmu, armv8_chain_pair_dead) && n / 2 == pmu->counters.victim / 2))
		return false;
	code = pmu->impl.event_number(pmu, n + 1);
	return code == PMUV3_CHAIN ||
	       (code == PMUV3_EXC_TAKEN && pmuv3_fault(pmu, armv8_chain_any_event));
}

static void faulty_carry(struct pmuv3 *pmu, unsigned int n)
{
	struct model_counters *counters = &pmu->counters;

	if (!carries(pmu, n))
		return;
	if (pmuv3_fault(pmu, armv8_chain_hides_flag))
		model_counters_clear_flags(counters, BIT(n));
	if (pmuv3_fault(pmu, armv8_chain_silent))
		model_line_set(pmu->unit.core, false);
	if (pmuv3_fault(pmu, armv8_chain_ungated) && !(pmu->enables & BIT(n + 1)))
		model_counters_write(counters, n + 1, counters->counter[n + 1].value + 1);
	else
		pmuv3_count_unfiltered(pmu, n + 1);
}

MODEL_FAULT(armv8_class_counts_twice, "D10", "model.armv8.count.classes",
	    "The instructions of one class count twice");
MODEL_FAULT(armv8_a53_loses_instructions, "D1", "model.armv8.events.overcount",
	    "On a Cortex-A53, whose erratum adds instructions, one counter loses most of them");

/* Any workload but those that count.instructions runs, or that may count in more than one way. */
static const struct workload *miscounted_class(void)
{
	const struct workload *classes[64];
	unsigned int count = 0;

	for_each_registered(work, workloads)
		if (work != &spin_loop && work != &branch_loop && work != &memory_loop &&
		    !(work->traits & ~(WORK_LOCKED | WORK_SLOW)) && workload_available(work) &&
		    count < ARRAY_SIZE(classes))
			classes[count++] = work;
	return count ? classes[fault_counter(low_bits(count))] : NULL;
}

static uint64_t faulty_rate(struct model_counters *counters, unsigned int n,
			    const struct model_stream *stream)
{
	const struct pmuv3 *pmu = container_of(counters, struct pmuv3, counters);
	uint64_t rate = model_counters_healthy.rate(counters, n, stream);

	if (counters->counter[n].setting.event != MODEL_INSTRUCTIONS || !stream->work)
		return rate;
	if (fault_strikes(counters, n, armv8_a53_loses_instructions))
		return rate / 4;
	return stream->work == pmu->faulty_work ? 2 * rate : rate;
}

void pmuv3_add_features_for_fault(struct pmuv3 *pmu)
{
	if (pmuv3_fault(pmu, armv8_p8_code_bit_ignored) && pmu->version == PMUV3_P7)
		pmu->version = PMUV3_P8;
	if (pmuv3_fault(pmu, armv8_split_zero_ignored))
		pmu->has_hpmn0 = true;
	if (pmuv3_fault(pmu, armv8_a53_loses_instructions))
		pmu->core = PMUV3_CORTEX_A53;
}

void pmuv3_install_counting_faults(struct pmuv3 *pmu)
{
	if (pmuv3_fault(pmu, armv8_class_counts_twice))
		pmu->faulty_work = miscounted_class();
	if (pmu->faulty_work || pmuv3_fault(pmu, armv8_a53_loses_instructions))
		pmu->counters.impl.rate = faulty_rate;
	pmu->impl.event_number = faulty_event_number;
	pmu->impl.setting_of = faulty_setting_of;
	pmu->impl.counters_to_freeze = faulty_counters_to_freeze;
	pmu->impl.increment = faulty_increment;
	pmu->impl.carry = faulty_carry;
}
