/* Faults in what a read of a register returns, and in what a write does. */
#include "drivers/model/armv8/faults/faults.h"
#include "lib/machine.h"

MODEL_FAULT(armv8_guest_sees_all, "H4", "model.armv8.el2.counters_seen",
	    "EL1 reads the total number of counters in PMCR.N, not MDCR_EL2.HPMN");
MODEL_FAULT(armv8_guest_reaches_bits, "H4", "model.armv8.el2.hidden_bits",
	    "EL1 reaches the bits of EL2's counters in one register");
MODEL_FAULT(armv8_guest_resets_all, "H4", "model.armv8.el2.guest_reset",
	    "PMCR.P from EL1 zeroes EL2's counters too");
MODEL_FAULT(armv8_host_resets_part, "H4", "model.armv8.el2.reset",
	    "PMCR.P from EL2 spares the counters from HPMN up");
MODEL_FAULT(armv8_missing_bit_sticks, "A2", "model.armv8.masks.missing_counters",
	    "The interrupt enable of the first missing counter can be set");

static uint64_t faulty_visible(const struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	uint64_t seen = pmuv3_visible(pmu, access);

	if (pmuv3_fault(pmu, armv8_guest_reaches_bits) &&
	    BIT(access->name) == fault_bit(BITS(PMUV3_PMSWINC, PMUV3_PMCNTENSET)))
		return pmu->counters.present;
	if (pmuv3_fault(pmu, armv8_missing_bit_sticks) && access->name == PMUV3_PMINTENSET)
		return seen | BIT(pmu->event_counters);
	if (access->name != PMUV3_PMCR)
		return seen;
	if (pmuv3_fault(pmu, access->writes ? armv8_guest_resets_all : armv8_guest_sees_all))
		return pmu->counters.present;
	if (pmuv3_fault(pmu, armv8_host_resets_part) && access->writes)
		return seen & ~pmuv3_el2_counters(pmu);
	return seen;
}

MODEL_FAULT(armv8_clear_reads_zero, "B9", "model.armv8.masks.set_and_clear",
	    "PMINTENCLR reads 0, whatever is set");
MODEL_FAULT(armv8_flags_shared, "G3", "model.armv8.route.own_cpu",
	    "One CPU's PMOVSSET also shows another CPU's overflow flags");
MODEL_FAULT(armv8_events_change, "B6", "model.armv8.platform.profile",
	    "PMCEID lists one event less once PMCR has been written");

static uint64_t flags_of_other_cpu(const struct model_core *core)
{
	struct model_core *other =
		core->family->core[core->cpu ? core->cpu - 1 : 1 % machine.cpu_count];

	return other ? model_counters_of(other)->flags : 0;
}

static uint64_t faulty_read(struct pmuv3 *pmu, const struct pmuv3_access *access)
{
	enum pmuv3_register name = access->name;
	uint64_t value = pmuv3_read(pmu, access);

	if (pmuv3_fault(pmu, armv8_clear_reads_zero) && name == PMUV3_PMINTENCLR)
		return 0;
	if (pmuv3_fault(pmu, armv8_flags_shared) &&
	    (name == PMUV3_PMOVSSET || name == PMUV3_PMOVSCLR))
		value |= flags_of_other_cpu(pmu->unit.core) &
			 (pmuv3_visible(pmu, access) | ~pmu->counters.present);
	if (pmuv3_fault(pmu, armv8_events_change) && pmu->pmcr &&
	    (name == PMUV3_PMCEID0 || name == PMUV3_PMCEID1))
		value &= ~(fault_bit(pmu->events) >> (name == PMUV3_PMCEID1 ? 32 : 0));
	return value;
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

static void faulty_zero_counters(struct pmuv3 *pmu, uint64_t mask)
{
	struct model_counters *counters = &pmu->counters;

	if (mask && pmuv3_fault(pmu, armv8_reset_hits_cycles))
		mask |= BIT(PMUV3_CYCLES);
	if (pmuv3_fault(pmu, armv8_reset_spares_counter))
		mask &= ~BIT(counters->victim);
	for_each_bit(n, mask) {
		uint64_t old = counters->counter[n].value;

		pmuv3_zero_counters(pmu, BIT(n));
		if (pmuv3_fault(pmu, armv8_reset_spares_top) && !(pmu->pmcr & PMCR_LP))
			model_counters_write(counters, n, old & BITS(63, 32));
		if (pmuv3_fault(pmu, armv8_reset_with_enable) && n == PMUV3_CYCLES &&
		    !counters->master && (pmu->pmcr & PMCR_E))
			model_counters_write(counters, n, BITS(47, 32));
		if (pmuv3_fault(pmu, armv8_reset_overflows) && (old & BIT(63)))
			model_counters_set_flags(counters, BIT(n));
	}
}

MODEL_FAULT(armv8_reset_bit_sticks, "B8", "model.armv8.pmcr.reset_bits", "PMCR.C reads back");
MODEL_FAULT(armv8_number_writable, "B6", "model.armv8.pmcr.read_only",
	    "A write can set a bit of PMCR.N");

static uint64_t faulty_pmcr_bits(const struct pmuv3 *pmu)
{
	uint64_t bits = pmuv3_pmcr_bits(pmu);

	if (pmuv3_fault(pmu, armv8_reset_bit_sticks))
		bits |= PMCR_C;
	if (pmuv3_fault(pmu, armv8_number_writable))
		bits |= fault_bit(PMCR_N & ~field_put(PMCR_N, pmu->event_counters));
	return bits;
}

MODEL_FAULT(armv8_mode_is_stale, "E6", "model.armv8.width.mode_change",
	    "A change of PMCR.LC or LP has no effect until PMEVTYPER or PMCCFILTR is written");
MODEL_FAULT(armv8_line_misses_pmcr, "F11", "model.armv8.line.follows_pmcr",
	    "A write to PMCR does not update the interrupt line");

static void faulty_apply_pmcr(struct pmuv3 *pmu, uint64_t changed)
{
	if (pmuv3_fault(pmu, armv8_mode_is_stale))
		changed &= ~(PMCR_LC | PMCR_LP);
	if (pmuv3_fault(pmu, armv8_line_misses_pmcr))
		pmuv3_apply_pmcr_to_counters(pmu, changed);
	else
		pmuv3_apply_pmcr(pmu, changed);
}

MODEL_FAULT(armv8_filter_rewinds, "C5", "model.armv8.count.kernel_pause",
	    "Filtering the kernel out of a running counter drops what it has just counted");
MODEL_FAULT(armv8_mode_rewinds, "C4", "model.armv8.count.kernel_undisturbed",
	    "A change of PMCR.LP drops what a counter of the kernel has just counted");
MODEL_FAULT(armv8_split_rewinds, "H4", "model.armv8.el2.kernel_pause",
	    "A write to MDCR_EL2 drops what a counter of the kernel has just counted");

/* Imitates an emulator that does not bring the count up to date before it changes a setting. */
static void maybe_rewind(struct pmuv3 *pmu, const char *fault)
{
	struct model_counters *counters = &pmu->counters;
	struct model_counter *counter = &counters->counter[counters->victim];

	if (pmuv3_fault(pmu, fault) && (counters->running & BIT(counters->victim)) &&
	    (counter->setting.levels & BIT(LEVEL_KERNEL)))
		counter->value = counters->history.shown;
}

MODEL_FAULT(armv8_type_bit_lost, "B1", "model.armv8.events.read_back",
	    "One counter's PMEVTYPER drops a bit of the event number");
MODEL_FAULT(armv8_window_is_stale, "B3", "model.armv8.pmselr.running",
	    "A value written to PMXEVTYPER reads back, but has no effect");

MODEL_STRICT_FAULT(armv8_nonsecure_dropped, "B1", "model.armv8.filter.nonsecure",
		   "PMEVTYPER drops NSK and NSU", "a hypervisor may drop a feature whole");

static void write_type(struct pmuv3 *pmu, const struct pmuv3_access *access, uint64_t value)
{
	unsigned int n = access->counter;

	if (fault_strikes(&pmu->counters, n, armv8_type_bit_lost))
		value &= ~fault_bit(BIT(14) | BIT(2));
	if (pmuv3_fault(pmu, armv8_nonsecure_dropped))
		value &= ~(PMEVTYPER_NSK | PMEVTYPER_NSU);
	if ((pmu->type[n] ^ value) & (PMEVTYPER_P | PMEVTYPER_NSH))
		maybe_rewind(pmu, armv8_filter_rewinds);
	if (access->selected && fault_strikes(&pmu->counters, n, armv8_window_is_stale))
		pmu->type[n] = value & pmuv3_type_bits(pmu, n);
	else
		pmuv3_write(pmu, access, value);
}

MODEL_FAULT(armv8_write_drops_user, "C6", "model.armv8.count.user_after_write",
	    "After a write, a counter leaves out EL0 until its bit of PMCNTENSET is written");
MODEL_FAULT(armv8_write_ends_user, "C6", "model.armv8.count.user_after_write",
	    "After a write, a running counter leaves out EL0 until its type is written");
MODEL_FAULT(armv8_enables_need_pause, "C1", "model.armv8.masks.start_and_stop",
	    "While PMCR.E is set, PMCNTENSET starts nothing");

static void faulty_set_enables(struct pmuv3 *pmu, uint64_t enables)
{
	if (pmuv3_fault(pmu, armv8_enables_need_pause) && pmu->counters.master) {
		pmu->enables = enables;
		model_counters_set_gates(&pmu->counters, enables & pmu->counters.gates);
	} else {
		pmuv3_set_enables(pmu, enables);
	}
}

MODEL_FAULT(armv8_set_toggles, "B9", "model.armv8.masks.set_and_clear",
	    "Setting one counter's interrupt enable twice clears it");
MODEL_FAULT(armv8_reserved_bit_acts, "B5", "model.armv8.pmcr.reserved_bits",
	    "A reserved bit of PMUSERENR acts as EN");
MODEL_FAULT(armv8_missing_read_clobbers, "A2", "model.armv8.access.missing_counter",
	    "Writing the number of an unimplemented counter to PMSELR zeroes a real one");

static void faulty_write(struct pmuv3 *pmu, const struct pmuv3_access *access, uint64_t value)
{
	enum pmuv3_register name = access->name;
	uint64_t seen = pmuv3_visible(pmu, access), victim = BIT(pmu->counters.victim);

	if (name == PMUV3_PMCR && ((pmu->pmcr ^ value) & pmuv3_pmcr_bits(pmu) & PMCR_LP))
		maybe_rewind(pmu, armv8_mode_rewinds);
	if (name == PMUV3_MDCR_EL2 && value != pmu->mdcr)
		maybe_rewind(pmu, armv8_split_rewinds);
	if (name == PMUV3_PMUSERENR && pmuv3_fault(pmu, armv8_reserved_bit_acts) &&
	    (value & fault_bit(BITS(63, 7))))
		value |= PMUSERENR_EN;

	if (name == PMUV3_PMEVTYPER)
		write_type(pmu, access, value);
	else if (name == PMUV3_PMINTENSET && pmuv3_fault(pmu, armv8_set_toggles) &&
		 (value & seen & pmu->interrupts & victim))
		pmuv3_set_interrupts(pmu, (pmu->interrupts | (value & seen)) & ~victim);
	else
		pmuv3_write(pmu, access, value);

	if (name == PMUV3_PMCNTENSET && pmuv3_fault(pmu, armv8_write_drops_user))
		pmuv3_configure(pmu, value & seen);
	if (name == PMUV3_PMEVCNTR && (pmuv3_fault(pmu, armv8_write_drops_user) ||
				       (pmuv3_fault(pmu, armv8_write_ends_user) &&
					(pmu->counters.running & BIT(access->counter)))))
		pmu->counters.counter[access->counter].setting.levels &= ~BIT(LEVEL_USER);
	if (name == PMUV3_PMSELR && pmuv3_fault(pmu, armv8_missing_read_clobbers) &&
	    !(seen & BIT(pmu->pmselr)))
		model_counters_write(&pmu->counters, pmu->counters.victim, 0);
}

MODEL_FAULT(armv8_call_loses_select, "B2", "model.armv8.access.firmware_call",
	    "A call to firmware or a hypervisor zeroes PMSELR");
MODEL_FAULT(armv8_exit_sets_flag, "E2", "model.armv8.flags.caused",
	    "An intercepted instruction sets the overflow flag of one stopped counter");
MODEL_FAULT(armv8_stray_flag, "E1", "model.armv8.flags.caused",
	    "Now and then a bit of PMOVSSET is set that belongs to no counter");

static void disturb_registers(struct model_unit *unit, const struct model_stream *stream,
			      uint64_t instructions)
{
	struct pmuv3 *pmu = container_of(unit, struct pmuv3, fault_unit);

	(void)instructions;
	if (pmuv3_fault(pmu, armv8_stray_flag) && stream->work && fault_rarely(unit->core, 4))
		pmu->counters.flags |= fault_bit(BITS(63, 33));
	if (!stream->work || !(stream->work->traits & WORK_INTERCEPTED))
		return;
	if (pmuv3_fault(pmu, armv8_call_loses_select))
		pmu->pmselr = 0;
	if (pmuv3_fault(pmu, armv8_exit_sets_flag))
		model_counters_set_flags(&pmu->counters, BIT(pmu->counters.victim) & ~pmu->enables);
}

static const struct model_unit_ops disturbing_ops = { .retire = disturb_registers };

void pmuv3_install_register_faults(struct pmuv3 *pmu)
{
	pmu->impl.visible = faulty_visible;
	pmu->impl.read = faulty_read;
	pmu->impl.write = faulty_write;
	pmu->impl.zero_counters = faulty_zero_counters;
	pmu->impl.pmcr_bits = faulty_pmcr_bits;
	pmu->impl.apply_pmcr = faulty_apply_pmcr;
	pmu->impl.set_enables = faulty_set_enables;
	if (pmuv3_fault(pmu, armv8_call_loses_select) || pmuv3_fault(pmu, armv8_exit_sets_flag) ||
	    pmuv3_fault(pmu, armv8_stray_flag))
		model_attach(pmu->unit.core, &pmu->fault_unit, &disturbing_ops);
}
