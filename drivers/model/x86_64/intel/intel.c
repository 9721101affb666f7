/* The Intel model's registers that all counters share. */
#include "drivers/model/x86_64/intel/layout.h"

#define IA32_MISC_ENABLE	      MSR(0x1a0)
#define IA32_DEBUGCTL		      MSR(0x1d9)
#define IA32_PERF_CAPABILITIES	      MSR(0x345)
#define IA32_FIXED_CTR_CTRL	      MSR(0x38d)
#define IA32_PERF_GLOBAL_STATUS	      MSR(0x38e)
#define IA32_PERF_GLOBAL_CTRL	      MSR(0x38f)
#define IA32_PERF_GLOBAL_STATUS_RESET MSR(0x390)
#define IA32_PERF_GLOBAL_STATUS_SET   MSR(0x391)
#define IA32_PERF_GLOBAL_INUSE	      MSR(0x392)
#define INUSE_PMI		      BIT(63)

static struct model_intel *intel_of(struct model_unit *unit)
{
	return container_of(unit, struct model_intel, unit);
}

MODEL_FAULT(intel_status_set_absent, "A5", "model.intel.discovery.features",
	    "The version is 4 or later, and the status-set register faults");
MODEL_FAULT(intel_capabilities_absent, "A6", "model.intel.discovery.features",
	    "CPUID offers the capabilities register, which faults");
MODEL_FAULT(intel_global_control_absent, "A6", "model.intel.discovery.features",
	    "The version is 2 or later, and the global control faults");

static bool is_shared(const struct model_intel *intel, reg_t reg)
{
	switch (reg) {
	case IA32_MISC_ENABLE:
	case IA32_DEBUGCTL:
		return true;
	case IA32_PERF_CAPABILITIES:
		return intel->version >= 2 && !has_fault(intel, intel_capabilities_absent);
	case IA32_PERF_GLOBAL_CTRL:
		return intel->version >= 2 && !has_fault(intel, intel_global_control_absent);
	case IA32_FIXED_CTR_CTRL:
	case IA32_PERF_GLOBAL_STATUS:
	case IA32_PERF_GLOBAL_STATUS_RESET:
		return intel->version >= 2;
	case IA32_PERF_GLOBAL_STATUS_SET:
		return intel->version >= 4 && !has_fault(intel, intel_status_set_absent);
	case IA32_PERF_GLOBAL_INUSE:
		return intel->version >= 4;
	default:
		return false;
	}
}

MODEL_FAULT(intel_in_use_misses_counter, "A5", "model.intel.register.in_use",
	    "The in-use register never shows one counter");

static uint64_t in_use(const struct model_intel *intel)
{
	uint64_t used = 0;

	for_each_bit(n, intel->bank.general) {
		if ((intel->select[n] & SELECT_EVENT) &&
		    !fault_strikes(&intel->bank, n, intel_in_use_misses_counter))
			used |= BIT(n);
		used |= intel->select[n] & SELECT_INTERRUPT ? INUSE_PMI : 0;
	}
	for (unsigned int n = 0; n < FIXED_LIMIT; n++) {
		uint64_t control = field_get(FIXED_CONTROL(n), intel->fixed_control);

		used |= control & (FIXED_KERNEL | FIXED_USER) ? BIT(FIXED(n)) : 0;
		used |= control & FIXED_INTERRUPT ? INUSE_PMI : 0;
	}
	return used;
}

MODEL_FAULT(intel_fixed_control_bit_reads_zero, "B1", "model.intel.register.controls",
	    "One bit of the fixed control works, and reads 0");
MODEL_FAULT(intel_global_bit_reads_zero, "B1", "model.intel.register.controls",
	    "One bit of the global control works, and reads 0");

static uint64_t read_shared(struct model_intel *intel, reg_t reg)
{
	switch (reg) {
	case IA32_MISC_ENABLE:
		return intel->misc_enable;
	case IA32_DEBUGCTL:
		return intel->debug_control;
	case IA32_PERF_CAPABILITIES:
		return intel->capabilities;
	case IA32_FIXED_CTR_CTRL:
		if (has_fault(intel, intel_fixed_control_bit_reads_zero))
			return intel->fixed_control & ~fault_bit(FIXED_CONTROL_ARCHITECTURAL);
		return intel->fixed_control;
	case IA32_PERF_GLOBAL_STATUS:
		return intel_read_status(intel);
	case IA32_PERF_GLOBAL_CTRL:
		if (has_fault(intel, intel_global_bit_reads_zero))
			return intel->global_control & ~fault_bit(intel->bank.present);
		return intel->global_control;
	case IA32_PERF_GLOBAL_INUSE:
		return in_use(intel);
	default:
		return 0;
	}
}

static enum model_answer intel_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct model_intel *intel = intel_of(unit);

	if (!model_x86_allows(intel->x86, reg))
		return MODEL_NOT_MINE;
	if (!is_shared(intel, reg))
		return intel_read_counter(intel, reg, value);
	*value = read_shared(intel, reg);
	return MODEL_DONE;
}

void intel_set_global_control(struct model_intel *intel, uint64_t value)
{
	intel->global_control = value;
	model_bank_set_gates(&intel->bank, value);
}

MODEL_FAULT(intel_fixed_control_zeroes_other, "B2", "model.intel.register.independent",
	    "A change to one fixed counter's control zeroes another fixed counter");
MODEL_FAULT(intel_fixed_change_needs_stop, "C5", "model.intel.control.new_filter",
	    "A fixed counter's control applies only when it is switched on or off");

static void set_fixed_control(struct model_intel *intel, uint64_t value)
{
	uint64_t old = intel->fixed_control;

	intel->fixed_control = value;
	for_each_bit(n, field_get(FIXED_COUNTERS, intel->bank.present)) {
		uint64_t levels = field_put(FIXED_CONTROL(n), FIXED_KERNEL | FIXED_USER);

		if (fault_strikes_fixed(&intel->bank, FIXED(n), intel_fixed_control_zeroes_other) &&
		    ((old ^ value) & ~FIXED_CONTROL(n)))
			model_bank_write(&intel->bank, FIXED(n), 0);
		if (fault_strikes_fixed(&intel->bank, FIXED(n), intel_fixed_change_needs_stop) &&
		    (old & levels) && (value & levels))
			continue;
		if ((old ^ value) & FIXED_CONTROL(n))
			intel_apply_fixed_control(intel, n);
	}
}

MODEL_FAULT(intel_fixed_control_takes_reserved, "B5", "model.intel.register.reserved_select",
	    "The fixed control takes the fields of absent counters");
MODEL_FAULT(intel_global_takes_reserved, "B5", "model.intel.register.reserved_global",
	    "The global control takes one bit of an absent counter");
MODEL_FAULT(intel_reset_takes_reserved, "B9", "model.intel.register.reserved_global",
	    "The status-reset register takes absent counters' bits");
MODEL_FAULT(intel_set_takes_reserved, "B9", "model.intel.register.reserved_global",
	    "The status-set register takes absent counters' bits");

static uint64_t writable_bits(const struct model_intel *intel, reg_t reg)
{
	uint64_t status = intel->bank.present | intel->status_bits;

	switch (reg) {
	case IA32_DEBUGCTL:
		return intel->debug_control_bits;
	case IA32_FIXED_CTR_CTRL:
		return intel->fixed_control_bits |
		       (has_fault(intel, intel_fixed_control_takes_reserved) ? BITS(63, 16) : 0);
	case IA32_PERF_GLOBAL_CTRL:
		return intel->bank.present | (has_fault(intel, intel_global_takes_reserved)
						      ? fault_bit(BITS(31, 20) | BITS(47, 44))
						      : 0);
	case IA32_PERF_GLOBAL_STATUS_RESET:
		return has_fault(intel, intel_reset_takes_reserved) ? UINT64_MAX : status;
	case IA32_PERF_GLOBAL_STATUS_SET:
		return has_fault(intel, intel_set_takes_reserved) ? UINT64_MAX
								  : status & ~STATUS_CONDITION;
	default:
		return UINT64_MAX;
	}
}

MODEL_FAULT(intel_status_writable, "B6", "model.intel.register.read_only_status",
	    "The status register takes writes");
MODEL_FAULT(intel_capabilities_writable, "B6", "model.intel.register.read_only_identity",
	    "The capabilities register takes a write of its own value");

static enum model_answer write_shared(struct model_intel *intel, reg_t reg, uint64_t value)
{
	if (value & ~writable_bits(intel, reg))
		return MODEL_PROTECTION;
	if (reg == IA32_DEBUGCTL)
		intel->debug_control = value;
	else if (reg == IA32_FIXED_CTR_CTRL)
		set_fixed_control(intel, value);
	else if (reg == IA32_PERF_GLOBAL_CTRL)
		intel_set_global_control(intel, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS_RESET)
		intel_reset_status(intel, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS_SET)
		intel_set_status(intel, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS && has_fault(intel, intel_status_writable))
		intel->bank.flags = value & intel->bank.present;
	else if (reg == IA32_PERF_CAPABILITIES && has_fault(intel, intel_capabilities_writable))
		return value == intel->capabilities ? MODEL_DONE : MODEL_PROTECTION;
	else if (reg != IA32_MISC_ENABLE)
		return MODEL_PROTECTION;
	return MODEL_DONE;
}

static enum model_answer intel_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_intel *intel = intel_of(unit);

	if (!model_x86_allows(intel->x86, reg))
		return MODEL_NOT_MINE;
	return is_shared(intel, reg) ? write_shared(intel, reg, value)
				     : intel_write_counter(intel, reg, value);
}

MODEL_FAULT(intel_halt_clears_global, "J7", "model.intel.state.idle",
	    "A halt clears the global control");
MODEL_FAULT(intel_halt_clears_select, "J7", "model.intel.state.idle",
	    "A halt clears the select of a stopped counter");

static void intel_halt(struct model_unit *unit)
{
	struct model_intel *intel = intel_of(unit);
	unsigned int n = intel->bank.victim;

	if (has_fault(intel, intel_halt_clears_global))
		intel_set_global_control(intel, 0);
	if (has_fault(intel, intel_halt_clears_select) && !(intel->bank.running & BIT(n))) {
		intel->select[n] = 0;
		intel_apply_select(intel, n);
	}
}

static const struct model_unit_ops intel_ops = { .read = intel_read,
						 .write = intel_write,
						 .halt = intel_halt };

void intel_attach_registers(struct model_core *core, struct model_intel *intel)
{
	model_bank_attach(core, &intel->bank, &intel_bank_ops);
	model_attach(core, &intel->unit, &intel_ops);
}

struct model_intel *model_intel_of(struct model_core *core)
{
	struct model_unit *unit = model_find_unit(core, &intel_ops);

	return unit ? intel_of(unit) : NULL;
}
