/* The AMD model's registers that all counters share, and its interrupt. */
#include "drivers/model/x86_64/amd/layout.h"

#define EFER		    MSR(0xc0000080)
#define GLOBAL_STATUS	    MSR(0xc0000300)
#define GLOBAL_CONTROL	    MSR(0xc0000301)
#define GLOBAL_STATUS_CLEAR MSR(0xc0000302)
#define GLOBAL_STATUS_SET   MSR(0xc0000303)
#define VM_CR		    MSR(0xc0010114)

static struct amd *amd_of(struct model_unit *unit)
{
	return container_of(unit, struct amd, unit);
}

MODEL_FAULT(amd_global_registers_absent, "A5", "model.amd.discovery.features",
	    "CPUID offers PerfMonV2, whose set register faults");

static bool is_global(const struct amd *amd, reg_t reg)
{
	if (reg == GLOBAL_STATUS_SET && has_fault(amd, amd_global_registers_absent))
		return false;
	return amd->design->has_global_registers && reg >= GLOBAL_STATUS &&
	       reg <= GLOBAL_STATUS_SET;
}

MODEL_FAULT(amd_status_reserved_bit, "E1", "model.amd.overflow.whole_status",
	    "With any overflow, a reserved status bit reads 1");
MODEL_FAULT(amd_global_bit_reads_zero, "B1", "model.amd.register.controls",
	    "One bit of the global control works, and reads 0");

static uint64_t read_global(const struct amd *amd, reg_t reg)
{
	if (reg == GLOBAL_STATUS && has_fault(amd, amd_status_reserved_bit) && amd->bank.flags)
		return amd->bank.flags | fault_bit(BITS(57, 16));
	if (reg == GLOBAL_CONTROL && has_fault(amd, amd_global_bit_reads_zero))
		return amd->global_control & ~fault_bit(amd->bank.present);
	return reg == GLOBAL_STATUS    ? amd->bank.flags
	       : reg == GLOBAL_CONTROL ? amd->global_control
				       : 0;
}

static enum model_answer amd_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct amd *amd = amd_of(unit);

	if (!model_x86_allows(amd->x86, reg))
		return MODEL_NOT_MINE;
	if (is_global(amd, reg))
		*value = read_global(amd, reg);
	else if (reg != VM_CR)
		return amd_read_counter(amd, reg, value);
	return MODEL_DONE;
}

MODEL_FAULT(amd_status_writable, "B6", "model.amd.register.read_only_status",
	    "The status register takes writes");
MODEL_FAULT(amd_set_takes_reserved, "B9", "model.amd.register.ignored_global",
	    "The status-set register sets absent counters' bits");
MODEL_FAULT(amd_set_replaces_status, "B9", "model.amd.register.set_status",
	    "The status-set register clears the bits written as 0");
MODEL_FAULT(amd_clear_toggles, "B9", "model.amd.register.clear_status",
	    "The status-clear register sets a flag that was clear");

/* Reserved bits, and writes to the status, are ignored. */
static void write_global(struct amd *amd, reg_t reg, uint64_t value)
{
	struct model_bank *bank = &amd->bank;
	uint64_t bits = value & bank->present;

	if (reg == GLOBAL_CONTROL) {
		amd->global_control = bits;
		model_bank_set_gates(bank, bits);
	} else if (reg == GLOBAL_STATUS_CLEAR) {
		bool toggles = has_fault(amd, amd_clear_toggles) &&
			       (bits & ~bank->flags) == BIT(bank->victim) && bits != bank->present;

		model_bank_clear_flags(bank, bits);
		if (toggles)
			model_bank_set_flags(bank, BIT(bank->victim));
	} else if (reg == GLOBAL_STATUS_SET) {
		if (has_fault(amd, amd_set_replaces_status))
			model_bank_clear_flags(bank, ~bits);
		model_bank_set_flags(
			bank, has_fault(amd, amd_set_takes_reserved) ? value & BITS(15, 0) : bits);
	} else if (has_fault(amd, amd_status_writable)) {
		bank->flags = bits;
	}
}

MODEL_FAULT(amd_svm_change_late, "C5", "model.amd.control.host_guest",
	    "A change of EFER.SVME does not reach a running counter");

static enum model_answer write_efer(struct amd *amd, uint64_t value)
{
	enum model_answer answer = model_ask_write(amd->unit.below, EFER, value);

	for_each_bit(n, has_fault(amd, amd_svm_change_late) ? 0 : amd->bank.present)
		amd_apply_select(amd, n);
	return answer;
}

static enum model_answer amd_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct amd *amd = amd_of(unit);

	if (!model_x86_allows(amd->x86, reg))
		return MODEL_NOT_MINE;
	if (reg == EFER)
		return write_efer(amd, value);
	if (!is_global(amd, reg))
		return amd_write_counter(amd, reg, value);
	write_global(amd, reg, value);
	return MODEL_DONE;
}

static void overflowed(struct model_bank *bank, unsigned int n, bool interrupts)
{
	struct amd *amd = container_of(bank, struct amd, bank);

	(void)n;
	if (interrupts)
		model_lvt_raise(amd->x86, &amd->x86->lvtpc);
}

void amd_attach_registers(struct model_core *core, struct amd *amd)
{
	static const struct model_unit_ops unit_ops = { .read = amd_read, .write = amd_write };
	static const struct model_bank_ops bank_ops = { .overflowed = overflowed };

	model_bank_attach(core, &amd->bank, &bank_ops);
	model_attach(core, &amd->unit, &unit_ops);
	/* On family 19h this fault is a known erratum. */
	if (fault_chosen(amd_status_reserved_bit))
		model_x86_set_signature(amd->x86, FAMILY_ZEN_5, 0, 0);
}
