/* Faults of the firmware's own counters: what they count, and how they are read. */
#include "drivers/model/riscv/faults/faults.h"

RISCV_FAULT(riscv_own_counter_dead, "A4", "firmware.timer", "One firmware counter never counts");
RISCV_FAULT(riscv_own_first_only, "D4", "firmware.same_event",
	    "Only the first firmware counter of an event counts it");
RISCV_FAULT(riscv_own_runs_on, "C1", "start.resumes_firmware",
	    "A firmware counter that has run counts on while it is stopped");

static uint64_t counting(const struct sbifw *firmware, enum sbifw_event event)
{
	uint64_t counters = firmware->own_started, own = firmware->present & SBIFW_OWN_COUNTERS;

	if (sbifw_fault(firmware, riscv_own_runs_on))
		counters |= firmware->faults->used & own;
	if (sbifw_fault(firmware, riscv_own_counter_dead))
		counters &= ~fault_bit(own);
	for_each_bit(n, counters)
		if (firmware->own_event[n] != event)
			counters &= ~BIT(n);
	return sbifw_fault(firmware, riscv_own_first_only) ? counters & -counters : counters;
}

static void add(struct sbifw *firmware, enum sbifw_event event, uint64_t times)
{
	for_each_bit(n, counting(firmware, event))
		firmware->own_value[n] += times;
}

RISCV_FAULT(riscv_illegal_counted_twice, "D1", "firmware.traps",
	    "An illegal instruction is counted twice");
RISCV_FAULT(riscv_store_counted_as_load, "D8", "firmware.other_traps",
	    "A misaligned store is also counted as a load");
RISCV_FAULT(riscv_hfences_confused, "D8", "firmware.other_fences",
	    "An HFENCE.GVMA is also counted as one with a VMID");
RISCV_FAULT(riscv_ipi_counted_twice, "D1", "firmware.to_itself", "An IPI is counted twice as sent");
RISCV_FAULT(riscv_sfence_never_sent, "D1", "firmware.sent", "No SFENCE.VMA is counted as sent");
RISCV_FAULT(riscv_fence_never_received, "D1", "firmware.received",
	    "No FENCE.I is counted as received");

static void faulty_count(struct sbifw *firmware, enum sbifw_event event, uint64_t times)
{
	static const struct {
		const char *fault;
		enum sbifw_event event, also;
	} extra[] = {
		{ riscv_illegal_counted_twice, SBIFW_ILLEGAL_INSN, SBIFW_ILLEGAL_INSN },
		{ riscv_store_counted_as_load, SBIFW_MISALIGNED_STORE, SBIFW_MISALIGNED_LOAD },
		{ riscv_hfences_confused, SBIFW_HFENCE_GVMA_SENT, SBIFW_HFENCE_GVMA_VMID_SENT },
		{ riscv_ipi_counted_twice, SBIFW_IPI_SENT, SBIFW_IPI_SENT },
	};

	if ((sbifw_fault(firmware, riscv_sfence_never_sent) && event == SBIFW_SFENCE_VMA_SENT) ||
	    (sbifw_fault(firmware, riscv_fence_never_received) && event == SBIFW_FENCE_I_SENT + 1))
		return;
	add(firmware, event, times);
	for (size_t i = 0; i < ARRAY_SIZE(extra); i++)
		if (sbifw_fault(firmware, extra[i].fault) && event == extra[i].event)
			add(firmware, extra[i].also, times);
}

RISCV_FAULT(riscv_fw_read_takes_hardware, "B7", "firmware.read_hardware",
	    "Reading a firmware counter succeeds for a hardware counter");
RISCV_FAULT(riscv_fw_read_one_too_many, "B7", "firmware.read_missing",
	    "Reading a firmware counter succeeds for the index after the last");
RISCV_FAULT(riscv_high_half_unchecked, "B7", "firmware.read_high_refused",
	    "Reading a high half succeeds for any index");
RISCV_FAULT(riscv_high_half_given, "B4", "firmware.read_high",
	    "On RV64, a firmware counter's high half is not 0");

enum sbifw_error riscv_faulty_fw_read(struct sbifw *firmware, struct sbifw_call *call)
{
	unsigned int n = sbifw_counter_at(firmware, call->index);
	enum sbifw_error error = sbifw_pmu_call(firmware, call);

	if (call->function == SBIFW_FW_READ_HI) {
		if (sbifw_fault(firmware, riscv_high_half_given) && !error)
			call->value = sbifw_read(firmware, n) >> 32;
		return sbifw_fault(firmware, riscv_high_half_unchecked) ? SBIFW_SUCCESS : error;
	}
	if ((sbifw_fault(firmware, riscv_fw_read_takes_hardware) && n < HPM_COUNTERS) ||
	    (sbifw_fault(firmware, riscv_fw_read_one_too_many) && call->index == firmware->indexes))
		return SBIFW_SUCCESS;
	return error;
}

void riscv_install_firmware_faults(struct sbifw *firmware)
{
	firmware->impl.count = faulty_count;
}
