/* Installs the faults. Here are those of the design, of discovery, and of any call's arguments. */
#include "drivers/model/riscv/faults/faults.h"

#define REGISTER_A2 12

RISCV_STRICT_FAULT(riscv_guest_flags_hidden, "A5", "of.shown", "A guest's scountovf reads 0",
		   "hcounteren may hide it");
RISCV_STRICT_FAULT(riscv_pending_keeps_of, "F8", "of.restart_while_pending",
		   "A start clears OF only while LCOFIP is clear", "the SBI does not mention OF");
RISCV_STRICT_FAULT(riscv_starts_without_event, "C2", "start.unconfigured",
		   "A counter that has no event can be started", "the SBI leaves it open");
RISCV_STRICT_FAULT(riscv_fence_is_ipi, "D8", "firmware.fence_is_no_ipi",
		   "A remote fence is also counted as an IPI", "firmware may send one for it");
RISCV_FAULT(riscv_sireg_stays_open, "H3", "delegation.switched_off",
	    "sireg is legal while menvcfg.CDE is clear");

void riscv_faults_change_design(struct riscv_design *design, const struct model_core *core)
{
	if (fault_chosen(riscv_guest_flags_hidden)) {
		design->extensions &= HART_HAS_SSCOFPMF;
		design->traits |= RISCV_GUEST;
		design->sbi_implementation = SBIFW_KVM;
	}
	if (fault_chosen(riscv_sireg_stays_open))
		design->traits |= RISCV_UNDELEGATED;
	if (fault_on(core, riscv_pending_keeps_of))
		design->traits |= RISCV_PENDING_KEEPS_OF;
	if (fault_on(core, riscv_starts_without_event))
		design->traits |= RISCV_STARTS_UNCONFIGURED;
	if (fault_on(core, riscv_fence_is_ipi))
		design->traits |= RISCV_FENCE_IS_IPI;
}

RISCV_FAULT(riscv_set_end_unchecked, "B9",
	    "config.past_end" AND "start.past_end" AND "stop.past_end",
	    "Indexes past the last counter are dropped from a set");
RISCV_FAULT(riscv_set_hole_unchecked, "B9", "config.hole" AND "start.hole" AND "stop.hole",
	    "The index of time is dropped from a set");
RISCV_FAULT(riscv_set_base_cut, "B9", "config.far_set" AND "start.far_set" AND "stop.far_set",
	    "A set's base is cut to 32 bits");
RISCV_FAULT(riscv_set_never_empty, "B9", "config.empty_set" AND "start.empty_set",
	    "A mask of 0 names the counter at the base");
RISCV_FAULT(riscv_reserved_flags_ignored, "B5",
	    "config.reserved_flags" AND "start.reserved_flags" AND "stop.reserved_flags",
	    "SBI 3.0 firmware accepts reserved flags");

static enum sbifw_error call_on_set(struct sbifw *firmware, struct sbifw_call *call)
{
	bool configures = call->function == SBIFW_CONFIG_MATCHING;
	uint64_t set;

	if (sbifw_fault(firmware, riscv_set_end_unchecked) && call->base <= firmware->indexes)
		call->mask &= low_bits(firmware->indexes - call->base);
	if (sbifw_fault(firmware, riscv_set_hole_unchecked) && !call->base)
		call->mask &= ~BIT(HPM_TIME);
	if (sbifw_fault(firmware, riscv_set_base_cut))
		call->base &= UINT32_MAX;
	if (sbifw_fault(firmware, riscv_set_never_empty) && !call->mask)
		call->mask = 1;
	if (sbifw_fault(firmware, riscv_reserved_flags_ignored))
		call->flags &= configures ? SBIFW_CONFIG_FLAGS : SBIFW_START_FLAGS;
	if (!sbifw_set_of(firmware, call, &set) || !set)
		return sbifw_pmu_call(firmware, call);
	if (configures)
		return riscv_faulty_config(firmware, call, set);
	return call->function == SBIFW_START ? riscv_faulty_start(firmware, call, set)
					     : riscv_faulty_stop(firmware, call, set);
}

RISCV_FAULT(riscv_cycle_called_narrow, "A6", "sbi.counter_info", "cycle is said to have 63 bits");
RISCV_FAULT(riscv_info_one_too_many, "A2", "sbi.info_past_end",
	    "The index after the last counter has details");

static enum sbifw_error get_info(struct sbifw *firmware, struct sbifw_call *call)
{
	enum sbifw_error error;

	if (sbifw_fault(firmware, riscv_info_one_too_many) && call->index == firmware->indexes)
		call->index--;
	error = sbifw_pmu_call(firmware, call);
	if (sbifw_fault(firmware, riscv_cycle_called_narrow) && call->index == HPM_CYCLE)
		call->value -= field_put(SBIFW_INFO_WIDTH, 1);
	return error;
}

RISCV_FAULT(riscv_index_cut, "B7", "sbi.info_wide_index" AND "firmware.read_wide_index",
	    "A counter's index is cut to 32 bits");
RISCV_FAULT(riscv_unknown_call_succeeds, "A5", "sbi.unknown_function",
	    "A function that does not exist succeeds");

static enum sbifw_error faulty_pmu_call(struct sbifw *firmware, struct sbifw_call *call)
{
	switch (call->function) {
	case SBIFW_COUNTER_GET_INFO:
	case SBIFW_FW_READ:
	case SBIFW_FW_READ_HI:
		if (sbifw_fault(firmware, riscv_index_cut))
			call->index &= UINT32_MAX;
		return call->function == SBIFW_COUNTER_GET_INFO
			       ? get_info(firmware, call)
			       : riscv_faulty_fw_read(firmware, call);
	case SBIFW_CONFIG_MATCHING:
	case SBIFW_START:
	case SBIFW_STOP:
		return call_on_set(firmware, call);
	case SBIFW_SNAPSHOT_SET_SHMEM:
		return riscv_faulty_set_snapshot(firmware, call);
	case SBIFW_EVENT_GET_INFO:
		return riscv_faulty_event_info(firmware, call);
	default:
		if (sbifw_fault(firmware, riscv_unknown_call_succeeds))
			call->function = SBIFW_NUM_COUNTERS;
		return sbifw_pmu_call(firmware, call);
	}
}

RISCV_FAULT(riscv_call_clobbers, "B2", "sbi.registers_kept", "An SBI call changes a2");

static enum model_answer faulty_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	if (reg != HART_CLOBBERED || !fault_on(unit->core, riscv_call_clobbers))
		return MODEL_NOT_MINE;
	*value = BIT(REGISTER_A2);
	return MODEL_DONE;
}

static bool permits_sireg(const struct hpm *hpm, unsigned int csr, bool writes)
{
	return csr == HPM_SIREG || hpm_permits(hpm, csr, writes);
}

void riscv_faults_install(struct sbifw *firmware)
{
	static const struct model_unit_ops ops = { .read = faulty_read,
						   .write = riscv_faulty_csr_write,
						   .overflow = riscv_faulty_wrap };
	struct riscv_faults *faults = model_alloc(firmware->unit.core, sizeof(*faults));

	model_attach(firmware->unit.core, &faults->unit, &ops);
	faults->firmware = firmware;
	faults->counters = firmware->hpm.counters.impl;
	firmware->faults = faults;
	firmware->impl.pmu_call = faulty_pmu_call;
	riscv_install_csr_faults(&firmware->hpm);
	riscv_install_counting_faults(firmware);
	riscv_install_overflow_faults(&firmware->hpm);
	riscv_install_config_faults(firmware);
	riscv_install_firmware_faults(firmware);
	if (sbifw_fault(firmware, riscv_sireg_stays_open))
		firmware->hpm.impl.permits = permits_sireg;
}
