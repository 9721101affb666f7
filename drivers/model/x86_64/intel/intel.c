/* The Intel model's registers that all counters share. */
#include "drivers/model/x86_64/intel/layout.h"

static struct model_intel *intel_of(struct model_unit *unit)
{
	return container_of(unit, struct model_intel, unit);
}

bool model_intel_is_global(const struct model_intel *intel, reg_t reg)
{
	switch (reg) {
	case IA32_MISC_ENABLE:
	case IA32_DEBUGCTL:
		return true;
	case IA32_PERF_CAPABILITIES:
	case IA32_PERF_GLOBAL_CTRL:
	case IA32_FIXED_CTR_CTRL:
	case IA32_PERF_GLOBAL_STATUS:
	case IA32_PERF_GLOBAL_STATUS_RESET:
		return intel->version >= 2;
	case IA32_PERF_GLOBAL_STATUS_SET:
	case IA32_PERF_GLOBAL_INUSE:
		return intel->version >= 4;
	default:
		return false;
	}
}

static uint64_t in_use(const struct model_intel *intel)
{
	uint64_t used = 0;

	for_each_bit(n, intel->counters.general) {
		if (intel->select[n] & SELECT_EVENT)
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

static uint64_t read_global(struct model_intel *intel, reg_t reg)
{
	switch (reg) {
	case IA32_MISC_ENABLE:
		return intel->misc_enable;
	case IA32_DEBUGCTL:
		return intel->debug_control;
	case IA32_PERF_CAPABILITIES:
		return intel->capabilities;
	case IA32_FIXED_CTR_CTRL:
		return intel->fixed_control;
	case IA32_PERF_GLOBAL_STATUS:
		return intel->counters.flags;
	case IA32_PERF_GLOBAL_CTRL:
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
	if (!model_intel_is_global(intel, reg))
		return model_intel_read_counter(intel, reg, value);
	*value = read_global(intel, reg);
	return MODEL_DONE;
}

static void set_fixed_control(struct model_intel *intel, uint64_t value)
{
	uint64_t old = intel->fixed_control;

	intel->fixed_control = value;
	for_each_bit(n, field_get(FIXED_COUNTERS, intel->counters.present))
		if ((old ^ value) & FIXED_CONTROL(n))
			model_intel_apply_fixed_control(intel, n);
}

uint64_t model_intel_writable_bits(const struct model_intel *intel, reg_t reg)
{
	uint64_t status = intel->counters.present | intel->status_bits;

	switch (reg) {
	case IA32_DEBUGCTL:
		return intel->debug_control_bits;
	case IA32_FIXED_CTR_CTRL:
		return intel->fixed_control_bits;
	case IA32_PERF_GLOBAL_CTRL:
		return intel->counters.present;
	case IA32_PERF_GLOBAL_STATUS_RESET:
		return status;
	case IA32_PERF_GLOBAL_STATUS_SET:
		return status & ~STATUS_CONDITION;
	default:
		return UINT64_MAX;
	}
}

static enum model_answer write_global(struct model_intel *intel, reg_t reg, uint64_t value)
{
	if (value & ~model_intel_writable_bits(intel, reg))
		return MODEL_PROTECTION;
	if (reg == IA32_DEBUGCTL)
		intel->debug_control = value;
	else if (reg == IA32_FIXED_CTR_CTRL)
		set_fixed_control(intel, value);
	else if (reg == IA32_PERF_GLOBAL_CTRL)
		model_intel_set_global_control(intel, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS_RESET)
		model_counters_clear_flags(&intel->counters, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS_SET)
		model_counters_set_flags(&intel->counters, value);
	else if (reg != IA32_MISC_ENABLE)
		return MODEL_PROTECTION;
	return MODEL_DONE;
}

static enum model_answer intel_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_intel *intel = intel_of(unit);

	if (!model_x86_allows(intel->x86, reg))
		return MODEL_NOT_MINE;
	return model_intel_is_global(intel, reg) ? write_global(intel, reg, value)
						 : model_intel_write_counter(intel, reg, value);
}

static const struct model_unit_ops intel_ops = { .read = intel_read, .write = intel_write };

void model_intel_attach_registers(struct model_core *core, struct model_intel *intel)
{
	model_counters_attach(core, &intel->counters, &model_intel_counter_ops);
	model_attach(core, &intel->unit, &intel_ops);
}
