/* Faults of the registers that all counters share. */
#include "drivers/model/x86_64/intel/faults/faults.h"

MODEL_FAULT(intel_status_set_absent, "A5", "model.intel.discovery.features",
	    "The version is 4 or later, but IA32_PERF_GLOBAL_STATUS_SET raises #GP");
MODEL_FAULT(intel_capabilities_absent, "A6", "model.intel.discovery.features",
	    "CPUID offers IA32_PERF_CAPABILITIES, but it raises #GP");
MODEL_FAULT(intel_global_control_absent, "A6", "model.intel.discovery.features",
	    "The version is 2 or later, but IA32_PERF_GLOBAL_CTRL raises #GP");

static bool is_missing(const struct model_intel *intel, reg_t reg)
{
	return (reg == IA32_PERF_GLOBAL_STATUS_SET && has_fault(intel, intel_status_set_absent)) ||
	       (reg == IA32_PERF_CAPABILITIES && has_fault(intel, intel_capabilities_absent)) ||
	       (reg == IA32_PERF_GLOBAL_CTRL && has_fault(intel, intel_global_control_absent));
}

MODEL_FAULT(intel_status_reserved_bit, "E1", "model.intel.overflow.whole_status",
	    "After any overflow, a reserved bit of IA32_PERF_GLOBAL_STATUS reads as 1");
MODEL_FAULT(intel_status_clears_on_read, "E3", "model.intel.overflow.sticky",
	    "Reading IA32_PERF_GLOBAL_STATUS clears it");
MODEL_FAULT(intel_status_hides_stopped, "E3", "model.intel.overflow.lasts",
	    "IA32_PERF_GLOBAL_STATUS hides the flag of a counter whose EN bit is clear");

static uint64_t misread_status(struct model_intel *intel, uint64_t status)
{
	struct model_counters *counters = &intel->counters;

	if (has_fault(intel, intel_status_reserved_bit) && (status & counters->present))
		status |= fault_bit(BITS(31, 16) | BITS(47, 40));
	if (has_fault(intel, intel_status_clears_on_read))
		model_counters_clear_flags(counters, counters->present);
	if (has_fault(intel, intel_status_hides_stopped))
		status &= counters->enabled | ~counters->general;
	return status;
}

MODEL_FAULT(intel_fixed_control_bit_reads_zero, "B1", "model.intel.register.controls",
	    "One bit of IA32_FIXED_CTR_CTRL works, but reads as 0");
MODEL_FAULT(intel_global_bit_reads_zero, "B1", "model.intel.register.controls",
	    "One bit of IA32_PERF_GLOBAL_CTRL works, but reads as 0");
MODEL_FAULT(intel_in_use_misses_counter, "A5", "model.intel.register.in_use",
	    "IA32_PERF_GLOBAL_INUSE never sets the bit of one counter");

static enum model_answer faulty_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct model_intel *intel = intel_under(unit);
	enum model_answer answer;

	if (!model_intel_is_global(intel, reg) || !model_x86_allows(intel->x86, reg))
		return MODEL_NOT_MINE;
	if (is_missing(intel, reg))
		return MODEL_PROTECTION;
	answer = model_ask_read(unit->below, reg, value);
	if (reg == IA32_PERF_GLOBAL_STATUS)
		*value = misread_status(intel, *value);
	if (reg == IA32_FIXED_CTR_CTRL && has_fault(intel, intel_fixed_control_bit_reads_zero))
		*value &= ~fault_bit(FIXED_CONTROL_ARCHITECTURAL);
	if (reg == IA32_PERF_GLOBAL_CTRL && has_fault(intel, intel_global_bit_reads_zero))
		*value &= ~fault_bit(intel->counters.present);
	if (reg == IA32_PERF_GLOBAL_INUSE && has_fault(intel, intel_in_use_misses_counter))
		*value &= ~BIT(intel->counters.victim);
	return answer;
}

MODEL_FAULT(intel_fixed_control_zeroes_other, "B2", "model.intel.register.independent",
	    "Changing one field of IA32_FIXED_CTR_CTRL zeroes another fixed counter");
MODEL_FAULT(intel_fixed_change_needs_stop, "C5", "model.intel.control.new_filter",
	    "One fixed counter ignores changes to IA32_FIXED_CTR_CTRL while it stays enabled");

static void write_fixed_control(struct model_unit *unit, uint64_t value)
{
	struct model_intel *intel = intel_under(unit);
	uint64_t old = intel->fixed_control, applied = value;

	for_each_bit(n, field_get(FIXED_COUNTERS, intel->counters.present)) {
		uint64_t levels = field_put(FIXED_CONTROL(n), FIXED_KERNEL | FIXED_USER);

		if (fault_strikes_fixed(&intel->counters, FIXED(n),
					intel_fixed_control_zeroes_other) &&
		    ((old ^ value) & ~FIXED_CONTROL(n)))
			model_counters_write(&intel->counters, FIXED(n), 0);
		if (fault_strikes_fixed(&intel->counters, FIXED(n),
					intel_fixed_change_needs_stop) &&
		    (old & levels) && (value & levels))
			applied = (value & ~FIXED_CONTROL(n)) | (old & FIXED_CONTROL(n));
	}
	model_ask_write(unit->below, IA32_FIXED_CTR_CTRL, applied & intel->fixed_control_bits);
	intel->fixed_control = value;
}

MODEL_FAULT(intel_reset_takes_zero, "B9", "model.intel.register.clear_status",
	    "Writing 0 to IA32_PERF_GLOBAL_STATUS_RESET clears every overflow flag");
MODEL_FAULT(intel_reset_skips_fixed, "B9", "model.intel.register.clear_status",
	    "IA32_PERF_GLOBAL_STATUS_RESET does not clear one fixed counter's flag");
MODEL_FAULT(intel_freeze_ends_early, "C7", "model.intel.control.freeze",
	    "Any write to IA32_PERF_GLOBAL_STATUS_RESET unfreezes the counters");
MODEL_FAULT(intel_freeze_never_ends, "C7", "model.intel.control.freeze",
	    "The counters cannot be unfrozen while freeze on PMI is enabled");

static void reset_status(struct model_intel *intel, uint64_t bits)
{
	if (has_fault(intel, intel_reset_takes_zero) && !bits)
		bits = intel->counters.present;
	if (has_fault(intel, intel_reset_skips_fixed) && bits != (bits | intel->counters.present))
		bits &= ~BIT(fault_counter(intel->counters.present & FIXED_COUNTERS) % 64);
	if (has_fault(intel, intel_freeze_ends_early))
		bits |= STATUS_COUNTERS_FROZEN;
	if (has_fault(intel, intel_freeze_never_ends) &&
	    (intel->debug_control & DEBUG_FREEZE_COUNTERS))
		bits &= ~STATUS_COUNTERS_FROZEN;
	model_counters_clear_flags(&intel->counters, bits);
}

MODEL_FAULT(intel_set_replaces_status, "B9", "model.intel.register.set_status",
	    "IA32_PERF_GLOBAL_STATUS_SET clears the bits that are written as 0");
MODEL_FAULT(intel_set_skips_counter, "B9", "model.intel.register.set_status",
	    "IA32_PERF_GLOBAL_STATUS_SET ignores one counter's bit");

static void set_status(struct model_intel *intel, uint64_t bits)
{
	if (has_fault(intel, intel_set_replaces_status))
		model_counters_clear_flags(&intel->counters, ~bits);
	if (has_fault(intel, intel_set_skips_counter))
		bits &= ~fault_bit(intel->counters.present);
	model_counters_set_flags(&intel->counters, bits);
}

MODEL_FAULT(intel_fixed_control_takes_reserved, "B5", "model.intel.register.reserved_select",
	    "IA32_FIXED_CTR_CTRL accepts the fields of counters that do not exist");
MODEL_FAULT(intel_global_takes_reserved, "B5", "model.intel.register.reserved_global",
	    "IA32_PERF_GLOBAL_CTRL accepts the bit of one counter that does not exist");
MODEL_FAULT(intel_reset_takes_reserved, "B9", "model.intel.register.reserved_global",
	    "IA32_PERF_GLOBAL_STATUS_RESET accepts the bits of counters that do not exist");
MODEL_FAULT(intel_set_takes_reserved, "B9", "model.intel.register.reserved_global",
	    "IA32_PERF_GLOBAL_STATUS_SET accepts the bits of counters that do not exist");

/* The reserved bits that a write may set without raising #GP. */
static uint64_t accepted_reserved_bits(const struct model_intel *intel, reg_t reg)
{
	if (reg == IA32_FIXED_CTR_CTRL && has_fault(intel, intel_fixed_control_takes_reserved))
		return BITS(63, 16);
	if (reg == IA32_PERF_GLOBAL_CTRL && has_fault(intel, intel_global_takes_reserved))
		return fault_bit(BITS(31, 20) | BITS(47, 44));
	if ((reg == IA32_PERF_GLOBAL_STATUS_RESET &&
	     has_fault(intel, intel_reset_takes_reserved)) ||
	    (reg == IA32_PERF_GLOBAL_STATUS_SET && has_fault(intel, intel_set_takes_reserved)))
		return UINT64_MAX;
	return 0;
}

MODEL_FAULT(intel_status_writable, "B6", "model.intel.register.read_only_status",
	    "IA32_PERF_GLOBAL_STATUS accepts writes");
MODEL_FAULT(intel_capabilities_writable, "B6", "model.intel.register.read_only_identity",
	    "IA32_PERF_CAPABILITIES accepts a write of its own value");

static enum model_answer faulty_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_intel *intel = intel_under(unit);

	if (!model_intel_is_global(intel, reg) || !model_x86_allows(intel->x86, reg))
		return MODEL_NOT_MINE;
	if (is_missing(intel, reg) ||
	    (value & ~model_intel_writable_bits(intel, reg) & ~accepted_reserved_bits(intel, reg)))
		return MODEL_PROTECTION;
	if (reg == IA32_FIXED_CTR_CTRL)
		write_fixed_control(unit, value);
	else if (reg == IA32_PERF_GLOBAL_CTRL)
		model_intel_set_global_control(intel, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS_RESET)
		reset_status(intel, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS_SET)
		set_status(intel, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS && has_fault(intel, intel_status_writable))
		intel->counters.flags = value & intel->counters.present;
	else if (reg == IA32_PERF_CAPABILITIES && has_fault(intel, intel_capabilities_writable))
		return value == intel->capabilities ? MODEL_DONE : MODEL_PROTECTION;
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

void model_intel_add_global_faults(struct model_intel *intel)
{
	static const struct model_unit_ops ops = { .read = faulty_read, .write = faulty_write };

	attach_fault_unit(intel, &ops);
}
