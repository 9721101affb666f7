/* What the registers mean to the bank: events, filters, enables and widths. */
#include "drivers/model/armv8/pmuv3.h"

#define CYCLE_DIVISOR 64

MODEL_FAULT(armv8_code_bit_ignored, "D3", "model.armv8.events.code_bits",
	    "One high bit of the event number reads back, and selects nothing");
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

static uint64_t code_of(const struct pmuv3 *pmu, unsigned int n)
{
	uint64_t code = pmu->type[n] & V3_TYPE_EVENT;

	if (fault_strikes(&pmu->bank, n, armv8_code_bit_ignored))
		code &= ~fault_bit(BITS(15, 6));
	return code;
}

static enum model_event event_of(const struct pmuv3 *pmu, unsigned int n)
{
	static const uint8_t events[64] = {
		[V3_L1D_CACHE_REFILL] = MODEL_CACHE_MISSES,
		[V3_L1D_CACHE] = MODEL_CACHE_REFERENCES,
		[V3_LD_RETIRED] = MODEL_LOADS,
		[V3_ST_RETIRED] = MODEL_STORES,
		[V3_INST_RETIRED] = MODEL_INSTRUCTIONS,
		[V3_BR_IMMED_RETIRED] = MODEL_BRANCHES,
		[V3_BR_MIS_PRED] = MODEL_MISPREDICTS,
		[V3_CPU_CYCLES] = MODEL_CYCLES,
		[V3_MEM_ACCESS] = MODEL_LOADS_AND_STORES,
		[V3_BR_RETIRED] = MODEL_BRANCHES,
		[V3_STALL_FRONTEND] = MODEL_FRONTEND_BOUND_SLOTS,
		[V3_STALL_BACKEND] = MODEL_BACKEND_BOUND_SLOTS,
	};
	uint64_t code = code_of(pmu, n);

	if (n == V3_CYCLES)
		return v3_fault(pmu, armv8_cycles_miscoded) ? MODEL_INSTRUCTIONS : MODEL_CYCLES;
	if (code == V3_CPU_CYCLES && v3_fault(pmu, armv8_cycles_event_dead))
		return MODEL_NOTHING;
	if (code == V3_L1D_CACHE_WB && fault_strikes(&pmu->bank, n, armv8_unlisted_counts))
		return MODEL_CYCLES;
	if (code == V3_BR_IMMED_RETIRED && fault_strikes(&pmu->bank, n, armv8_listed_event_dead))
		return MODEL_NOTHING;
	if (code == V3_MEM_ACCESS && fault_strikes(&pmu->bank, n, armv8_accesses_lost))
		return MODEL_STORES;
	return code < ARRAY_SIZE(events) && (pmu->events & BIT(code)) ? events[code]
								      : MODEL_NOTHING;
}

static bool is_hypervisors(const struct pmuv3 *pmu, unsigned int n)
{
	return v3_hypervisors_counters(pmu) & BIT(n);
}

MODEL_FAULT(armv8_prohibition_ignored, "H4", "model.armv8.el2.prohibit",
	    "MDCR_EL2.HPMD does not stop one counter");
MODEL_FAULT(armv8_guest_follows_user, "H1", "model.armv8.el2.filter",
	    "Under a kernel at EL2, one counter filters EL1 by the U bit");

static bool prohibited_at_el2(const struct pmuv3 *pmu, unsigned int n)
{
	bool events = pmu->version >= V3_P1 && (pmu->hypervisor & V3_HYPERVISOR_NO_EVENTS);

	if (n != V3_CYCLES)
		return events && !is_hypervisors(pmu, n) &&
		       !fault_strikes(&pmu->bank, n, armv8_prohibition_ignored);
	return (events && (pmu->control & V3_CONTROL_PROHIBIT)) ||
	       (pmu->version >= V3_P5 && (pmu->hypervisor & V3_HYPERVISOR_NO_CYCLES));
}

static uint8_t levels_of(const struct pmuv3 *pmu, unsigned int n)
{
	bool el0 = !(pmu->type[n] & V3_TYPE_NOT_EL0), el1 = !(pmu->type[n] & V3_TYPE_NOT_EL1);
	bool el2 = (pmu->type[n] & V3_TYPE_EL2) && !prohibited_at_el2(pmu, n);
	bool guest = fault_strikes(&pmu->bank, n, armv8_guest_follows_user) ? el0 : el1;

	return el0 << LEVEL_USER | guest << LEVEL_GUEST |
	       (pmu->has_el2 ? el2 : el1) << LEVEL_KERNEL;
}

MODEL_FAULT(armv8_long_mode_ignored, "E6", "model.armv8.width.overflow_bit",
	    "One counter overflows at 64 bits whatever PMCR.LP says");
MODEL_FAULT(armv8_modes_swapped, "E6", "model.armv8.width.overflow_bit",
	    "The cycle counter's width follows PMCR.LP");
MODEL_FAULT(armv8_overflow_at_63, "E6", "model.armv8.count.top_bit",
	    "The cycle counter overflows at 2^63");
MODEL_FAULT(armv8_split_width_ignored, "H4", "model.armv8.el2.width",
	    "EL2's counters take their width from PMCR.LP");

static uint8_t overflow_width_of(const struct pmuv3 *pmu, unsigned int n)
{
	bool is_long = pmu->control & V3_CONTROL_LONG_EVENTS;

	if (n == V3_CYCLES && !v3_fault(pmu, armv8_modes_swapped))
		is_long = pmu->control & V3_CONTROL_LONG_CYCLES;
	else if (is_hypervisors(pmu, n) && !v3_fault(pmu, armv8_split_width_ignored))
		is_long = pmu->hypervisor & V3_HYPERVISOR_LONG;
	if (is_long && n == V3_CYCLES && v3_fault(pmu, armv8_overflow_at_63))
		return 63;
	if (pmu->bank.counter[n].width <= 32 ||
	    fault_strikes(&pmu->bank, n, armv8_long_mode_ignored))
		return 0;
	return is_long ? 0 : 32;
}

MODEL_FAULT(armv8_divider_ignored, "D7", "model.armv8.cycles.divider", "PMCR.D divides nothing");
MODEL_FAULT(armv8_divider_when_long, "D7", "model.armv8.cycles.long_undivided",
	    "PMCR.D divides although PMCR.LC is set");

static uint8_t divisor_of(const struct pmuv3 *pmu, unsigned int n)
{
	if (n != V3_CYCLES || !(pmu->control & V3_CONTROL_DIVIDE) ||
	    v3_fault(pmu, armv8_divider_ignored))
		return 0;
	if ((pmu->control & V3_CONTROL_LONG_CYCLES) && !v3_fault(pmu, armv8_divider_when_long))
		return 0;
	return CYCLE_DIVISOR;
}

/* The bank has one master gate. With the counters split there are two, kept as their own gates. */
void v3_update_master(struct pmuv3 *pmu)
{
	bool open = (pmu->control & V3_CONTROL_ENABLE) || v3_hypervisors_counters(pmu);

	if (open != pmu->bank.master)
		model_bank_set_master(&pmu->bank, open);
}

MODEL_FAULT(armv8_split_off_by_one, "H4", "model.armv8.el2.enable",
	    "The counter numbered HPMN follows PMCR.E");

static bool own_gate_is_open(const struct pmuv3 *pmu, unsigned int n)
{
	if (pmu->frozen & BIT(n))
		return false;
	if (is_hypervisors(pmu, n) && !(v3_fault(pmu, armv8_split_off_by_one) &&
					n == (pmu->hypervisor & V3_HYPERVISOR_SPLIT)))
		return pmu->hypervisor & V3_HYPERVISOR_ENABLE;
	return !v3_hypervisors_counters(pmu) || (pmu->control & V3_CONTROL_ENABLE);
}

void v3_configure(struct pmuv3 *pmu, uint64_t counters)
{
	for_each_bit(n, counters) {
		const struct model_setting setting = { .event = event_of(pmu, n),
						       .levels = levels_of(pmu, n),
						       .enabled = own_gate_is_open(pmu, n),
						       .interrupts = pmu->interrupts & BIT(n),
						       .overflow_width = overflow_width_of(pmu, n),
						       .divisor = divisor_of(pmu, n) };

		model_bank_configure(&pmu->bank, n, &setting);
	}
}

MODEL_FAULT(armv8_freeze_spares, "C7", "model.armv8.freeze.on_overflow",
	    "One counter runs on while the others are frozen");
MODEL_FAULT(armv8_freeze_stays, "C7", "model.armv8.freeze.on_overflow",
	    "Clearing the flags does not end a freeze");

void v3_update_freeze(struct pmuv3 *pmu)
{
	uint64_t range = pmu->bank.general & ~v3_hypervisors_counters(pmu), frozen = 0;

	if (pmu->control & V3_CONTROL_FREEZE) {
		frozen = pmu->bank.flags & range ? range : 0;
		if (v3_fault(pmu, armv8_freeze_spares))
			frozen &= ~BIT(pmu->bank.victim);
		if (v3_fault(pmu, armv8_freeze_stays))
			frozen |= pmu->frozen;
	}

	uint64_t changed = frozen ^ pmu->frozen;

	pmu->frozen = frozen;
	v3_configure(pmu, changed);
}

/* For events that the filter does not decide on. */
static void count_unfiltered(struct pmuv3 *pmu, unsigned int n)
{
	struct model_setting *setting = &pmu->bank.counter[n].setting;
	uint8_t levels = setting->levels;

	setting->levels = BIT(LEVEL_KERNEL);
	model_bank_count(&pmu->bank, n, LEVEL_KERNEL, 1);
	setting->levels = levels;
}

MODEL_FAULT(armv8_increment_doubles, "D1", "model.armv8.swinc.exact",
	    "One increment in 50 counts twice on one counter");
MODEL_FAULT(armv8_increment_any_event, "D8", "model.armv8.swinc.named_only",
	    "An increment moves one counter whatever its event");
MODEL_FAULT(armv8_increment_adds_instruction, "D8", "model.armv8.swinc.other_event",
	    "An increment moves one counter that counts instructions");
MODEL_FAULT(armv8_increment_ungated, "C2", "model.armv8.swinc.gates",
	    "Increments count while PMCR.E is clear");
MODEL_FAULT(armv8_increment_unfiltered, "H1", "model.armv8.swinc.filter",
	    "Increments pass every filter");
MODEL_FAULT(armv8_increment_no_flag, "E1", "model.armv8.swinc.overflow",
	    "The increment that wraps one counter sets no flag");
MODEL_FAULT(armv8_increment_no_line, "F1", "model.armv8.swinc.interrupt",
	    "An overflow by increment does not raise the line");

static void increment_one(struct pmuv3 *pmu, unsigned int n, enum level level)
{
	struct model_bank *bank = &pmu->bank;
	bool twice =
		fault_strikes(bank, n, armv8_increment_doubles) && fault_rarely(pmu->unit.core, 50);
	uint64_t flags = bank->flags;

	if (v3_fault(pmu, armv8_increment_ungated) && !bank->master && (pmu->enables & BIT(n)))
		model_bank_write(bank, n, bank->counter[n].value + 1);
	else if (v3_fault(pmu, armv8_increment_unfiltered))
		count_unfiltered(pmu, n);
	else
		model_bank_count(bank, n, level, twice ? 2 : 1);
	if (bank->flags == flags)
		return;
	if (fault_strikes(bank, n, armv8_increment_no_flag))
		model_bank_clear_flags(bank, BIT(n));
	if (v3_fault(pmu, armv8_increment_no_line))
		model_line_set(pmu->unit.core, false);
}

void v3_increment(struct pmuv3 *pmu, uint64_t counters, enum level level)
{
	for_each_bit(n, counters)
		if (code_of(pmu, n) == V3_SW_INCR ||
		    fault_strikes(&pmu->bank, n, armv8_increment_any_event) ||
		    (fault_strikes(&pmu->bank, n, armv8_increment_adds_instruction) &&
		     event_of(pmu, n) == MODEL_INSTRUCTIONS))
			increment_one(pmu, n, level);
}

MODEL_FAULT(armv8_chain_hides_flag, "E7", "model.armv8.chain.carry",
	    "The even half of a chained pair sets no flag");
MODEL_FAULT(armv8_chain_pair_dead, "E7", "model.armv8.chain.carry", "One pair carries nothing");
MODEL_FAULT(armv8_chain_ungated, "E7", "model.armv8.chain.one_half",
	    "A disabled odd counter still takes the carry");
MODEL_FAULT(armv8_chain_any_event, "E7", "model.armv8.chain.mid_count",
	    "An odd counter on EXC_TAKEN takes the carry too");
MODEL_FAULT(armv8_chain_when_long, "E7", "model.armv8.chain.long_counters",
	    "A 64-bit overflow is carried");
MODEL_FAULT(armv8_chain_from_odd, "E7", "model.armv8.chain.own_pair",
	    "An odd counter's overflow is carried to the even one above");
MODEL_FAULT(armv8_chain_silent, "E7", "model.armv8.chain.interrupt",
	    "The even half of a chained pair does not interrupt");

void v3_carry(struct pmuv3 *pmu, unsigned int n)
{
	struct model_bank *bank = &pmu->bank;
	const struct model_counter *low = &bank->counter[n];
	bool is_long = low->width > 32 && !low->setting.overflow_width;

	if (!(bank->general & BIT(n + 1)) || (n % 2 && !v3_fault(pmu, armv8_chain_from_odd)) ||
	    (is_long && !v3_fault(pmu, armv8_chain_when_long)))
		return;
	if (code_of(pmu, n + 1) != V3_CHAIN &&
	    !(v3_fault(pmu, armv8_chain_any_event) && code_of(pmu, n + 1) == V3_EXC_TAKEN))
		return;
	if (v3_fault(pmu, armv8_chain_pair_dead) && n / 2 == bank->victim / 2)
		return;
	if (v3_fault(pmu, armv8_chain_hides_flag))
		model_bank_clear_flags(bank, BIT(n));
	if (v3_fault(pmu, armv8_chain_silent))
		model_line_set(pmu->unit.core, false);
	if (v3_fault(pmu, armv8_chain_ungated) && !(pmu->enables & BIT(n + 1)))
		model_bank_write(bank, n + 1, bank->counter[n + 1].value + 1);
	else
		count_unfiltered(pmu, n + 1);
}
