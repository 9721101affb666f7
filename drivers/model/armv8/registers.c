/* What reads give and what writes do. */
#include "drivers/model/armv8/pmuv3.h"

MODEL_FAULT(armv8_guest_sees_all, "H4", "model.armv8.el2.counters_seen",
	    "EL1 reads the full number in PMCR.N");
MODEL_FAULT(armv8_guest_reaches_bits, "H4", "model.armv8.el2.hidden_bits",
	    "EL1 reaches the bits of EL2's counters in one register");
MODEL_FAULT(armv8_guest_resets_all, "H4", "model.armv8.el2.guest_reset",
	    "PMCR.P from EL1 zeroes EL2's counters too");
MODEL_FAULT(armv8_host_resets_part, "H4", "model.armv8.el2.reset",
	    "PMCR.P from EL2 spares the counters from HPMN up");
MODEL_FAULT(armv8_missing_bit_sticks, "A2", "model.armv8.masks.missing_counters",
	    "The interrupt enable of the first missing counter can be set");

/* The counters that the access can reach. */
static uint64_t visible(const struct pmuv3 *pmu, const struct v3_access *access)
{
	uint64_t all = pmu->bank.present;
	bool splits = pmu->has_el2 && access->level != LEVEL_KERNEL;

	if (v3_fault(pmu, armv8_guest_reaches_bits) &&
	    BIT(access->name) == fault_bit(BITS(V3_INCREMENT, V3_ENABLE_SET)))
		splits = false;
	if (access->name == V3_CONTROL && access->writes)
		splits = (splits || v3_fault(pmu, armv8_host_resets_part)) &&
			 !v3_fault(pmu, armv8_guest_resets_all);
	if (access->name == V3_CONTROL && !access->writes && v3_fault(pmu, armv8_guest_sees_all))
		splits = false;
	if (v3_fault(pmu, armv8_missing_bit_sticks) && access->name == V3_INTERRUPT_SET)
		all |= BIT(pmu->counters);
	return splits ? all & ~v3_hypervisors_counters(pmu) : all;
}

MODEL_FAULT(armv8_clear_reads_zero, "B9", "model.armv8.masks.set_and_clear",
	    "PMINTENCLR reads 0, whatever is set");
MODEL_FAULT(armv8_missing_read_clobbers, "A2", "model.armv8.access.missing_counter",
	    "Selecting a missing counter zeroes a real one");

uint64_t v3_read(struct pmuv3 *pmu, const struct v3_access *access)
{
	uint64_t seen = visible(pmu, access), missing = ~pmu->bank.present;

	switch (access->name) {
	case V3_CONTROL:
		return pmu->control |
		       field_put(V3_CONTROL_NUMBER, count_bits(seen & pmu->bank.general));
	case V3_ENABLE_SET:
	case V3_ENABLE_CLEAR:
		return pmu->enables & (seen | missing);
	case V3_INTERRUPT_CLEAR:
		return v3_fault(pmu, armv8_clear_reads_zero) ? 0 : pmu->interrupts & seen;
	case V3_INTERRUPT_SET:
		return pmu->interrupts & seen;
	case V3_FLAG_SET:
	case V3_FLAG_CLEAR:
		return (pmu->bank.flags | v3_foreign_flags(pmu)) & (seen | missing);
	case V3_SELECT:
		return pmu->select;
	case V3_EVENTS_LOW:
		return (uint32_t)v3_listed_events(pmu);
	case V3_EVENTS_HIGH:
		return v3_listed_events(pmu) >> 32;
	case V3_USER_ENABLE:
		return pmu->user_enable;
	case V3_HYPERVISOR:
		return pmu->hypervisor;
	case V3_COUNT:
		return model_bank_read(&pmu->bank, access->counter);
	case V3_TYPE:
		return pmu->type[access->counter];
	default:
		return 0;
	}
}

MODEL_FAULT(armv8_reset_hits_cycles, "B8", "model.armv8.pmcr.reset_bits",
	    "PMCR.P zeroes the cycle counter too");
MODEL_FAULT(armv8_reset_spares_counter, "B8", "model.armv8.pmcr.reset_bits",
	    "PMCR.P leaves one event counter alone");
MODEL_FAULT(armv8_reset_spares_top, "B8", "model.armv8.pmcr.reset_bits",
	    "With PMCR.LP clear, PMCR.P zeroes only the low halves");
MODEL_FAULT(armv8_reset_with_enable, "B8", "model.armv8.cycles.short_loops",
	    "PMCR.C in the write that sets PMCR.E leaves ones in the upper half");
MODEL_FAULT(armv8_reset_overflows, "B8", "model.armv8.pmcr.reset_while_running",
	    "Resetting a counter whose top bit is set counts as an overflow");

static void zero_counters(struct pmuv3 *pmu, uint64_t value, uint64_t seen)
{
	struct model_bank *bank = &pmu->bank;
	uint64_t zeroed = (value & V3_CONTROL_ZERO_EVENTS ? seen & bank->general : 0) |
			  (value & V3_CONTROL_ZERO_CYCLES ? BIT(V3_CYCLES) : 0);

	if (zeroed && v3_fault(pmu, armv8_reset_hits_cycles))
		zeroed |= BIT(V3_CYCLES);
	if (v3_fault(pmu, armv8_reset_spares_counter))
		zeroed &= ~BIT(bank->victim);
	for_each_bit(n, zeroed) {
		uint64_t old = bank->counter[n].value;
		bool keeps_top =
			v3_fault(pmu, armv8_reset_spares_top) && !(value & V3_CONTROL_LONG_EVENTS);

		model_bank_write(bank, n, keeps_top ? old & BITS(63, 32) : 0);
		if (v3_fault(pmu, armv8_reset_with_enable) && n == V3_CYCLES && !bank->master &&
		    (value & V3_CONTROL_ENABLE))
			model_bank_write(bank, n, BITS(47, 32));
		if (v3_fault(pmu, armv8_reset_overflows) && (old & BIT(63)))
			model_bank_set_flags(bank, BIT(n));
	}
}

MODEL_FAULT(armv8_reset_bit_sticks, "B8", "model.armv8.pmcr.reset_bits", "PMCR.C reads back");
MODEL_FAULT(armv8_number_writable, "B6", "model.armv8.pmcr.read_only",
	    "A write can set a bit of PMCR.N");
MODEL_FAULT(armv8_mode_is_stale, "E6", "model.armv8.width.mode_change",
	    "A change of PMCR.LC or LP waits for the next write to a counter's type");
MODEL_FAULT(armv8_line_misses_pmcr, "F11", "model.armv8.line.follows_pmcr",
	    "A write to PMCR does not move the line");

MODEL_FAULT(armv8_filter_rewinds, "C5", "model.armv8.count.kernel_pause",
	    "Filtering the kernel out of a running counter drops what it has just counted");
MODEL_FAULT(armv8_mode_rewinds, "C4", "model.armv8.count.kernel_undisturbed",
	    "A change of PMCR.LP drops what a counter of the kernel has just counted");
MODEL_FAULT(armv8_split_rewinds, "H4", "model.armv8.el2.kernel_pause",
	    "A write to MDCR_EL2 drops what a counter of the kernel has just counted");

/* As in an emulator that fails to catch up before a change. */
static void maybe_rewind(struct pmuv3 *pmu, const char *fault)
{
	struct model_bank *bank = &pmu->bank;
	struct model_counter *counter = &bank->counter[bank->victim];

	if (v3_fault(pmu, fault) && (bank->running & BIT(bank->victim)) &&
	    (counter->setting.levels & BIT(LEVEL_KERNEL)))
		counter->value = bank->history.shown;
}

static void write_control(struct pmuv3 *pmu, uint64_t value, uint64_t seen)
{
	const uint64_t modes = V3_CONTROL_LONG_CYCLES | V3_CONTROL_LONG_EVENTS;
	uint64_t kept = V3_CONTROL_ENABLE | V3_CONTROL_DIVIDE | V3_CONTROL_EXPORT |
			V3_CONTROL_PROHIBIT | V3_CONTROL_LONG_CYCLES |
			(pmu->version >= V3_P5 ? V3_CONTROL_LONG_EVENTS : 0) |
			(pmu->version >= V3_P7 ? V3_CONTROL_FREEZE : 0);

	if (v3_fault(pmu, armv8_reset_bit_sticks))
		kept |= V3_CONTROL_ZERO_CYCLES;
	if (v3_fault(pmu, armv8_number_writable))
		kept |= fault_bit(V3_CONTROL_NUMBER & ~field_put(V3_CONTROL_NUMBER, pmu->counters));

	uint64_t changed = pmu->control ^ (value & kept);

	if (changed & V3_CONTROL_LONG_EVENTS)
		maybe_rewind(pmu, armv8_mode_rewinds);
	pmu->control ^= changed;
	zero_counters(pmu, value, seen);
	if (v3_fault(pmu, armv8_mode_is_stale))
		changed &= ~modes;
	v3_update_master(pmu);
	if ((changed & ~V3_CONTROL_ENABLE) || (changed && v3_hypervisors_counters(pmu)))
		v3_configure(pmu, pmu->bank.present);
	v3_update_freeze(pmu);
	if (!v3_fault(pmu, armv8_line_misses_pmcr))
		v3_update_line(pmu);
}

static void write_hypervisor(struct pmuv3 *pmu, uint64_t value)
{
	if (value == pmu->hypervisor)
		return;
	maybe_rewind(pmu, armv8_split_rewinds);
	pmu->hypervisor = value;
	v3_update_master(pmu);
	v3_configure(pmu, pmu->bank.present);
	v3_update_freeze(pmu);
	v3_update_line(pmu);
}

MODEL_FAULT(armv8_type_bit_lost, "B1", "model.armv8.events.read_back",
	    "One counter's type drops a bit of the event number");
MODEL_FAULT(armv8_window_is_stale, "B3", "model.armv8.pmselr.running",
	    "A type written through PMSELR reads back, but does not apply");

static void write_type(struct pmuv3 *pmu, const struct v3_access *access, uint64_t value)
{
	unsigned int n = access->counter;
	uint64_t kept = V3_TYPE_NOT_EL1 | V3_TYPE_NOT_EL0 | (pmu->has_el2 ? V3_TYPE_EL2 : 0);

	if (n != V3_CYCLES)
		kept |= pmu->version >= V3_P1 ? V3_TYPE_EVENT : V3_TYPE_SHORT_EVENT;
	if (fault_strikes(&pmu->bank, n, armv8_type_bit_lost))
		kept &= ~fault_bit(0x4004);
	if ((pmu->type[n] ^ value) & (V3_TYPE_NOT_EL1 | V3_TYPE_EL2))
		maybe_rewind(pmu, armv8_filter_rewinds);
	pmu->type[n] = value & kept;
	if (!(access->selected && fault_strikes(&pmu->bank, n, armv8_window_is_stale)))
		v3_configure(pmu, BIT(n));
}

MODEL_FAULT(armv8_write_drops_user, "C6", "model.armv8.count.user_after_write",
	    "After a write, a counter leaves out EL0 until PMCNTENSET is written");

static void write_count(struct pmuv3 *pmu, unsigned int n, uint64_t value)
{
	model_bank_write(&pmu->bank, n, value);
	if (v3_fault(pmu, armv8_write_drops_user))
		pmu->bank.counter[n].setting.levels &= ~BIT(LEVEL_USER);
}

MODEL_FAULT(armv8_enables_need_pause, "C1", "model.armv8.masks.start_and_stop",
	    "While PMCR.E is set, PMCNTENSET starts nothing");

static void set_enables(struct pmuv3 *pmu, uint64_t enables)
{
	pmu->enables = enables;
	if (v3_fault(pmu, armv8_write_drops_user))
		v3_configure(pmu, pmu->bank.present);
	if (v3_fault(pmu, armv8_enables_need_pause) && pmu->bank.master)
		enables &= pmu->bank.gates;
	model_bank_set_gates(&pmu->bank, enables);
}

static void set_interrupts(struct pmuv3 *pmu, uint64_t interrupts)
{
	uint64_t changed = pmu->interrupts ^ interrupts;

	pmu->interrupts = interrupts;
	v3_configure(pmu, changed & pmu->bank.present);
}

MODEL_FAULT(armv8_set_toggles, "B9", "model.armv8.masks.set_and_clear",
	    "Setting one counter's interrupt enable twice clears it");
MODEL_FAULT(armv8_reserved_bit_acts, "B5", "model.armv8.pmcr.reserved_bits",
	    "A reserved bit of PMUSERENR acts as EN");

void v3_write(struct pmuv3 *pmu, const struct v3_access *access, uint64_t value)
{
	uint64_t seen = visible(pmu, access), named = value & seen;

	switch (access->name) {
	case V3_CONTROL:
		write_control(pmu, value, seen);
		break;
	case V3_ENABLE_SET:
		set_enables(pmu, pmu->enables | named);
		break;
	case V3_ENABLE_CLEAR:
		set_enables(pmu, pmu->enables & ~named & pmu->bank.present);
		break;
	case V3_INTERRUPT_SET:
		if (v3_fault(pmu, armv8_set_toggles) &&
		    (named & pmu->interrupts & BIT(pmu->bank.victim)))
			set_interrupts(pmu, (pmu->interrupts | named) & ~BIT(pmu->bank.victim));
		else
			set_interrupts(pmu, pmu->interrupts | named);
		break;
	case V3_INTERRUPT_CLEAR:
		set_interrupts(pmu, pmu->interrupts & ~named & pmu->bank.present);
		break;
	case V3_FLAG_SET:
		model_bank_set_flags(&pmu->bank, named);
		break;
	case V3_FLAG_CLEAR:
		model_bank_clear_flags(&pmu->bank, named | (value & ~pmu->bank.present));
		break;
	case V3_INCREMENT:
		v3_increment(pmu, named & pmu->bank.general, access->level);
		break;
	case V3_SELECT:
		pmu->select = value & V3_CYCLES;
		if (v3_fault(pmu, armv8_missing_read_clobbers) && !(seen & BIT(pmu->select)))
			model_bank_write(&pmu->bank, pmu->bank.victim, 0);
		break;
	case V3_USER_ENABLE:
		pmu->user_enable = value & V3_USER_BITS;
		if (v3_fault(pmu, armv8_reserved_bit_acts) && (value & fault_bit(BITS(63, 7))))
			pmu->user_enable |= V3_USER_ALL;
		break;
	case V3_HYPERVISOR:
		write_hypervisor(pmu, value);
		break;
	case V3_COUNT:
		write_count(pmu, access->counter, value);
		break;
	case V3_TYPE:
		write_type(pmu, access, value);
		break;
	default:
		break;
	}
}
