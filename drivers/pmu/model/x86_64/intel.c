/* The registers of the Intel model. */
#include "drivers/pmu/model/fault.h"
#include "drivers/pmu/model/x86_64/intel_layout.h"

#define IA32_PMC0		      MSR(0xc1)
#define IA32_PERFEVTSEL0	      MSR(0x186)
#define IA32_MISC_ENABLE	      MSR(0x1a0)
#define IA32_DEBUGCTL		      MSR(0x1d9)
#define IA32_FIXED_CTR0		      MSR(0x309)
#define IA32_PERF_CAPABILITIES	      MSR(0x345)
#define IA32_FIXED_CTR_CTRL	      MSR(0x38d)
#define IA32_PERF_GLOBAL_STATUS	      MSR(0x38e)
#define IA32_PERF_GLOBAL_CTRL	      MSR(0x38f)
#define IA32_PERF_GLOBAL_STATUS_RESET MSR(0x390)
#define IA32_PERF_GLOBAL_STATUS_SET   MSR(0x391)
#define IA32_PERF_GLOBAL_INUSE	      MSR(0x392)
#define INUSE_PMI		      BIT(63)
#define IA32_A_PMC0		      MSR(0x4c1)
#define IA32_PMC_GP0_CTR	      MSR(0x1900)
#define IA32_PMC_GP0_CFG_A	      MSR(0x1901)
#define IA32_PMC_FX0_CTR	      MSR(0x1980)
#define RDPMC_FIXED		      BIT(30)

/* The older addresses have room for no more. */
#define OLD_GENERAL_LIMIT 10

enum role { LEGACY_COUNTER, WHOLE_COUNTER, SELECT, COUNTER_BY_RDPMC };

/* The addresses at which one register of each counter lies. */
struct range {
	reg_t first;
	uint8_t stride, length, first_counter, since_version;
	enum role role;
};

static const struct range ranges[] = {
	{ IA32_PERFEVTSEL0, 1, OLD_GENERAL_LIMIT, 0, 1, SELECT },
	{ IA32_A_PMC0, 1, OLD_GENERAL_LIMIT, 0, 4, WHOLE_COUNTER },
	{ IA32_PMC0, 1, OLD_GENERAL_LIMIT, 0, 1, LEGACY_COUNTER },
	{ IA32_FIXED_CTR0, 1, FIXED_LIMIT, FIXED(0), 2, WHOLE_COUNTER },
	{ RDPMC(0), 1, MODEL_INTEL_GENERAL_LIMIT, 0, 1, COUNTER_BY_RDPMC },
	{ RDPMC(RDPMC_FIXED), 1, FIXED_LIMIT, FIXED(0), 2, COUNTER_BY_RDPMC },
	{ IA32_PMC_GP0_CTR, 4, MODEL_INTEL_GENERAL_LIMIT, 0, 6, WHOLE_COUNTER },
	{ IA32_PMC_GP0_CFG_A, 4, MODEL_INTEL_GENERAL_LIMIT, 0, 6, SELECT },
	{ IA32_PMC_FX0_CTR, 4, FIXED_LIMIT, FIXED(0), 6, WHOLE_COUNTER },
};

static struct model_intel *intel_of(struct model_unit *unit)
{
	return container_of(unit, struct model_intel, unit);
}

/* NULL unless `reg` belongs to a counter that exists. */
static const struct range *find_counter(struct model_intel *intel, reg_t reg, unsigned int *n)
{
	for (const struct range *range = ranges; range < ranges + ARRAY_SIZE(ranges); range++) {
		uint64_t offset = reg - range->first;

		if (offset >= (uint64_t)range->length * range->stride || offset % range->stride)
			continue;
		*n = range->first_counter + (unsigned int)offset / range->stride;
		if (intel->version >= range->since_version && model_bank_has(&intel->bank, *n))
			return range;
	}
	return NULL;
}

static unsigned int first_version_with(reg_t reg)
{
	switch (reg) {
	case IA32_MISC_ENABLE:
	case IA32_DEBUGCTL:
		return 1;
	case IA32_PERF_CAPABILITIES:
	case IA32_FIXED_CTR_CTRL ... IA32_PERF_GLOBAL_STATUS_RESET:
		return 2;
	case IA32_PERF_GLOBAL_STATUS_SET:
	case IA32_PERF_GLOBAL_INUSE:
		return 4;
	default:
		return UINT32_MAX;
	}
}

static uint64_t in_use(const struct model_intel *intel)
{
	uint64_t used = 0;

	for_each_bit(n, intel->bank.general) {
		used |= intel->select[n] & SELECT_EVENT ? BIT(n) : 0;
		used |= intel->select[n] & SELECT_INTERRUPT ? INUSE_PMI : 0;
	}
	for (unsigned int n = 0; n < FIXED_LIMIT; n++) {
		uint64_t control = field_get(FIXED_CONTROL(n), intel->fixed_control);

		used |= control & (FIXED_KERNEL | FIXED_USER) ? BIT(FIXED(n)) : 0;
		used |= control & FIXED_INTERRUPT ? INUSE_PMI : 0;
	}
	return used;
}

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
		return intel->fixed_control;
	case IA32_PERF_GLOBAL_STATUS:
		return intel->bank.flags;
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
	const struct range *range;
	unsigned int n;

	if (!model_x86_allows(intel->x86, reg))
		return MODEL_NOT_MINE;
	if (intel->version >= first_version_with(reg)) {
		*value = read_shared(intel, reg);
		return MODEL_DONE;
	}
	range = find_counter(intel, reg, &n);
	if (!range)
		return MODEL_NOT_MINE;
	*value = range->role == SELECT ? intel->select[n] : model_bank_read(&intel->bank, n);
	return MODEL_DONE;
}

static void set_global_control(struct model_intel *intel, uint64_t value)
{
	intel->global_control = value;
	model_bank_set_gates(&intel->bank, value);
}

static void set_fixed_control(struct model_intel *intel, uint64_t value)
{
	uint64_t changed = intel->fixed_control ^ value;

	intel->fixed_control = value;
	for_each_bit(n, field_get(FIXED_COUNTERS, intel->bank.present))
		if (changed & FIXED_CONTROL(n))
			intel_apply_fixed_control(intel, n);
}

/* The bits that a write may set. None: the register refuses every write. */
static uint64_t writable_bits(const struct model_intel *intel, reg_t reg)
{
	switch (reg) {
	case IA32_MISC_ENABLE:
		return UINT64_MAX;
	case IA32_DEBUGCTL:
		return intel->debug_control_bits;
	case IA32_FIXED_CTR_CTRL:
		return intel->fixed_control_bits;
	case IA32_PERF_GLOBAL_CTRL:
		return intel->bank.present;
	case IA32_PERF_GLOBAL_STATUS_RESET:
		return intel->bank.present | intel->status_bits;
	case IA32_PERF_GLOBAL_STATUS_SET:
		return intel->bank.present | (intel->status_bits & ~STATUS_CONDITION);
	default:
		return 0;
	}
}

static bool is_read_only(reg_t reg)
{
	return reg == IA32_PERF_CAPABILITIES || reg == IA32_PERF_GLOBAL_STATUS ||
	       reg == IA32_PERF_GLOBAL_INUSE;
}

static enum model_answer write_shared(struct model_intel *intel, reg_t reg, uint64_t value)
{
	if (is_read_only(reg) || (value & ~writable_bits(intel, reg)))
		return MODEL_PROTECTION;
	if (reg == IA32_DEBUGCTL)
		intel->debug_control = value;
	else if (reg == IA32_FIXED_CTR_CTRL)
		set_fixed_control(intel, value);
	else if (reg == IA32_PERF_GLOBAL_CTRL)
		set_global_control(intel, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS_RESET)
		model_bank_clear_flags(&intel->bank, value);
	else if (reg == IA32_PERF_GLOBAL_STATUS_SET)
		model_bank_set_flags(&intel->bank, value);
	return MODEL_DONE;
}

static enum model_answer write_select(struct model_intel *intel, unsigned int n, uint64_t value)
{
	if (value & ~intel->select_bits)
		return MODEL_PROTECTION;
	intel->select[n] = value;
	intel_apply_select(intel, n);
	return MODEL_DONE;
}

static enum model_answer write_legacy(struct model_intel *intel, unsigned int n, uint64_t value)
{
	model_bank_write(&intel->bank, n, (uint64_t)(int32_t)value);
	return MODEL_DONE;
}

static enum model_answer write_whole(struct model_intel *intel, unsigned int n, uint64_t value)
{
	if (value & ~low_bits(intel->bank.counter[n].width))
		return MODEL_PROTECTION;
	model_bank_write(&intel->bank, n, value);
	return MODEL_DONE;
}

static enum model_answer intel_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_intel *intel = intel_of(unit);
	const struct range *range;
	unsigned int n;

	if (!model_x86_allows(intel->x86, reg))
		return MODEL_NOT_MINE;
	if (intel->version >= first_version_with(reg))
		return write_shared(intel, reg, value);
	range = find_counter(intel, reg, &n);
	if (!range || range->role == COUNTER_BY_RDPMC)
		return MODEL_NOT_MINE;
	if (range->role == SELECT)
		return write_select(intel, n, value);
	return (range->role == LEGACY_COUNTER ? write_legacy : write_whole)(intel, n, value);
}

void model_intel_interrupt(struct model_intel *intel)
{
	bool freeze_counters = intel->debug_control & DEBUG_FREEZE_COUNTERS;
	bool freeze_lbr = intel->debug_control & DEBUG_FREEZE_LBR;

	if (intel->version >= 4) {
		model_bank_set_flags(&intel->bank, (freeze_counters ? STATUS_COUNTERS_FROZEN : 0) |
							   (freeze_lbr ? STATUS_LBR_FROZEN : 0));
	} else {
		if (freeze_counters)
			set_global_control(intel, 0);
		if (freeze_lbr)
			intel->debug_control &= ~DEBUG_LBR;
	}
	model_lvt_raise(intel->x86, &intel->x86->lvtpc);
}

static void overflowed(struct model_bank *bank, unsigned int n, bool interrupts)
{
	(void)n;
	if (interrupts)
		model_intel_interrupt(container_of(bank, struct model_intel, bank));
}

static void status_changed(struct model_bank *bank)
{
	bool frozen = bank->flags & STATUS_COUNTERS_FROZEN;

	if (bank->master == frozen)
		model_bank_set_master(bank, !frozen);
}

static const struct model_unit_ops intel_ops = { .read = intel_read, .write = intel_write };

void intel_attach_registers(struct model_core *core, struct model_intel *intel)
{
	static const struct model_bank_ops bank_ops = { .overflowed = overflowed,
							.changed = status_changed };

	model_bank_attach(core, &intel->bank, &bank_ops);
	model_attach(core, &intel->unit, &intel_ops);
}

struct model_intel *model_intel_of(struct model_core *core)
{
	struct model_unit *unit = model_find_unit(core, &intel_ops);

	return unit ? intel_of(unit) : NULL;
}
