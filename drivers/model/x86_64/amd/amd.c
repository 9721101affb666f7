/* The AMD model's registers that all counters share, and its interrupt. */
#include "drivers/model/x86_64/amd/layout.h"

static struct amd *amd_of(struct model_unit *unit)
{
	return container_of(unit, struct amd, unit);
}

bool model_amd_is_global(const struct amd *amd, reg_t reg)
{
	return amd->design->has_global_registers && reg >= GLOBAL_STATUS &&
	       reg <= GLOBAL_STATUS_SET;
}

static uint64_t read_global(const struct amd *amd, reg_t reg)
{
	return reg == GLOBAL_STATUS    ? amd->counters.flags
	       : reg == GLOBAL_CONTROL ? amd->global_control
				       : 0;
}

static enum model_answer amd_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct amd *amd = amd_of(unit);

	if (!model_x86_allows(amd->x86, reg))
		return MODEL_NOT_MINE;
	if (model_amd_is_global(amd, reg))
		*value = read_global(amd, reg);
	else if (reg != VM_CR)
		return model_amd_read_counter(amd, reg, value);
	return MODEL_DONE;
}

/* Reserved bits, and writes to the status, are ignored. */
static void write_global(struct amd *amd, reg_t reg, uint64_t value)
{
	struct model_counters *counters = &amd->counters;
	uint64_t bits = value & counters->present;
	uint64_t freeze = amd->design->has_freeze_bits
				  ? value & (STATUS_LBR_FROZEN | STATUS_COUNTERS_FROZEN)
				  : 0;

	if (reg == GLOBAL_CONTROL) {
		amd->global_control = bits;
		model_counters_set_gates(counters, bits);
	} else if (reg == GLOBAL_STATUS_CLEAR) {
		model_counters_clear_flags(counters, bits | freeze);
	} else if (reg == GLOBAL_STATUS_SET) {
		model_counters_set_flags(counters, bits | freeze);
	}
	if (freeze)
		model_counters_set_master(counters, !(counters->flags & STATUS_COUNTERS_FROZEN));
}

/* EFER.SVME decides whether a host-only counter counts, so every select is applied again. */
static enum model_answer write_efer(struct amd *amd, uint64_t value)
{
	enum model_answer answer = model_ask_write(amd->unit.below, EFER, value);

	for_each_bit(n, amd->counters.present)
		model_amd_apply_select(amd, n);
	return answer;
}

static enum model_answer amd_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct amd *amd = amd_of(unit);

	if (!model_x86_allows(amd->x86, reg))
		return MODEL_NOT_MINE;
	if (reg == EFER)
		return write_efer(amd, value);
	if (!model_amd_is_global(amd, reg))
		return model_amd_write_counter(amd, reg, value);
	write_global(amd, reg, value);
	return MODEL_DONE;
}

static void overflowed(struct model_counters *counters, unsigned int n, bool interrupts)
{
	struct amd *amd = container_of(counters, struct amd, counters);

	(void)n;
	if (interrupts)
		model_lvt_raise(amd->unit.core, &amd->x86->lvtpc);
}

void model_amd_attach_registers(struct model_core *core, struct amd *amd)
{
	static const struct model_unit_ops unit_ops = { .read = amd_read, .write = amd_write };
	static const struct model_counters_ops counter_ops = { .overflowed = overflowed };

	model_counters_attach(core, &amd->counters, &counter_ops);
	model_attach(core, &amd->unit, &unit_ops);
}
