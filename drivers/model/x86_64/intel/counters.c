/* The Intel model's registers that belong to one counter, at each of their addresses. */
#include "drivers/model/x86_64/intel/layout.h"

#define IA32_PMC0	   MSR(0xc1)
#define IA32_FIXED_CTR0	   MSR(0x309)
#define IA32_A_PMC0	   MSR(0x4c1)
#define IA32_PMC_GP0_CTR   MSR(0x1900)
#define IA32_PMC_GP0_CFG_A MSR(0x1901)
#define IA32_PMC_FX0_CTR   MSR(0x1980)
#define RDPMC_FIXED	   BIT(30)
#define BACKEND_BOUND	   0x02a4 /* an event that version 6 brings */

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

MODEL_FAULT(intel_last_counter_absent, "A2", "model.intel.count.holds_value",
	    "The last general counter's registers fault");
MODEL_FAULT(intel_last_fixed_absent, "A2", "model.intel.count.holds_value",
	    "The last fixed counter's register faults");
MODEL_FAULT(intel_full_width_absent, "A5", "model.intel.discovery.features",
	    "One counter lacks its full-width address");
MODEL_FAULT(intel_rdpmc_lacks_fixed, "B3", "model.intel.register.aliases",
	    "RDPMC of one fixed counter faults");

static bool is_missing(const struct model_intel *intel, const struct range *range, unsigned int n)
{
	return fault_strikes_last(&intel->bank, n, intel_last_counter_absent) ||
	       (has_fault(intel, intel_last_fixed_absent) && intel->bank.present >> n == 1) ||
	       (fault_strikes(&intel->bank, n, intel_full_width_absent) &&
		range->first == IA32_A_PMC0) ||
	       (fault_strikes_fixed(&intel->bank, n, intel_rdpmc_lacks_fixed) &&
		range->role == COUNTER_BY_RDPMC);
}

MODEL_FAULT(intel_absent_counter_aliases, "A2", "model.intel.discovery.absent_counters",
	    "The addresses past the last general counter reach counter 0");

/* NULL unless `reg` belongs to a counter that exists. */
static const struct range *find_counter(const struct model_intel *intel, reg_t reg, unsigned int *n)
{
	for (const struct range *range = ranges; range < ranges + ARRAY_SIZE(ranges); range++) {
		uint64_t offset = reg - range->first;

		if (offset >= (uint64_t)range->length * range->stride || offset % range->stride)
			continue;
		*n = range->first_counter + (unsigned int)offset / range->stride;
		if (has_fault(intel, intel_absent_counter_aliases) &&
		    *n == count_bits(intel->bank.general))
			*n = 0;
		if (intel->version < range->since_version || !model_bank_has(&intel->bank, *n))
			return NULL;
		return intel->unit.core->fault && is_missing(intel, range, *n) ? NULL : range;
	}
	return NULL;
}

MODEL_FAULT(intel_rdpmc_wrong_counter, "B3", "model.intel.register.aliases",
	    "RDPMC of one counter reads the next");
MODEL_FAULT(intel_rdpmc_truncated, "B3", "model.intel.register.aliases",
	    "RDPMC of one counter gives its low 32 bits");
MODEL_FAULT(intel_rdpmc_fixed_truncated, "B3", "model.intel.register.aliases",
	    "RDPMC of one fixed counter gives 40 bits");
MODEL_FAULT(intel_rdpmc_stale, "B3", "model.intel.register.aliases",
	    "RDPMC of a running counter gives the value last written");
MODEL_FAULT(intel_legacy_read_truncated, "B3", "model.intel.register.aliases",
	    "One counter's legacy address reads 32 bits");
MODEL_FAULT(intel_read_extends_sign, "B4", "model.intel.register.width",
	    "One counter's top bit reads on up to bit 63");

MODEL_FAULT(intel_emulated_rdpmc_truncated, "B3", "model.intel.register.rdpmc_emulated",
	    "An emulated RDPMC gives the low 32 bits");

static uint64_t misread(struct model_intel *intel, enum role role, unsigned int n, uint64_t value)
{
	struct model_bank *bank = &intel->bank;
	uint64_t top = BIT(bank->counter[n].width - 1);

	if (role == COUNTER_BY_RDPMC) {
		if (fault_strikes(&intel->bank, n, intel_rdpmc_wrong_counter))
			return bank->counter[(n + 1) % count_bits(bank->general)].value;
		if (fault_strikes(&intel->bank, n, intel_rdpmc_truncated) ||
		    (has_fault(intel, intel_emulated_rdpmc_truncated) &&
		     intel->unit.core->access_forced))
			return value & UINT32_MAX;
		if (fault_strikes_fixed(&intel->bank, n, intel_rdpmc_fixed_truncated))
			return value & low_bits(40);
		if (fault_strikes(&intel->bank, n, intel_rdpmc_stale) && (bank->running & BIT(n)))
			return bank->history.written;
	}
	if (role == LEGACY_COUNTER && fault_strikes(&intel->bank, n, intel_legacy_read_truncated))
		return value & UINT32_MAX;
	return fault_strikes(&intel->bank, n, intel_read_extends_sign) && (value & top)
		       ? value | -top
		       : value;
}

MODEL_FAULT(intel_select_bit_reads_zero, "B1", "model.intel.register.controls",
	    "One bit of one event select works, and reads 0");

enum model_answer intel_read_counter(struct model_intel *intel, reg_t reg, uint64_t *value)
{
	unsigned int n;
	const struct range *range = find_counter(intel, reg, &n);

	if (!range)
		return MODEL_NOT_MINE;
	if (range->role == SELECT) {
		*value = intel->select[n];
		if (fault_strikes(&intel->bank, n, intel_select_bit_reads_zero))
			*value &= ~fault_bit(SELECT_ARCHITECTURAL);
		return MODEL_DONE;
	}
	*value = model_bank_read(&intel->bank, n);
	if (intel->unit.core->fault)
		*value = misread(intel, range->role, n, *value);
	return MODEL_DONE;
}

MODEL_FAULT(intel_select_bit_refused, "B1", "model.intel.register.controls",
	    "Setting one bit of one counter mask faults");
MODEL_FAULT(intel_select_sets_global, "B2", "model.intel.control.truth_table",
	    "Enabling one select sets its global enable too");
MODEL_FAULT(intel_select_takes_reserved, "B5", "model.intel.register.reserved_select",
	    "One select keeps reserved bits, without a fault");
MODEL_FAULT(intel_select_drops_one_reserved, "B5", "model.intel.register.reserved_select",
	    "Selects drop one high reserved bit silently");
MODEL_FAULT(intel_refused_select_lands, "B5", "model.intel.register.reserved_select",
	    "A write to a select faults, and takes effect");

MODEL_FAULT(intel_unlisted_event_refused, "B1", "model.intel.count.unlisted_events",
	    "Selecting an architectural event that CPUID does not list faults");

static enum model_answer write_select(struct model_intel *intel, unsigned int n, uint64_t value)
{
	uint64_t allowed = intel->select_bits;

	if (fault_strikes(&intel->bank, n, intel_select_bit_refused))
		allowed &= ~fault_bit(SELECT_COUNT_MASK);
	if (fault_strikes(&intel->bank, n, intel_select_takes_reserved))
		allowed = UINT64_MAX;
	if (has_fault(intel, intel_unlisted_event_refused) &&
	    field_get(SELECT_CODE, value) == BACKEND_BOUND)
		return MODEL_PROTECTION;
	if (has_fault(intel, intel_select_drops_one_reserved))
		value &= ~fault_bit(BITS(63, 48));
	if ((value & ~allowed) && !fault_strikes(&intel->bank, n, intel_refused_select_lands))
		return MODEL_PROTECTION;
	intel->select[n] = value & allowed;
	intel_apply_select(intel, n);
	if (fault_strikes(&intel->bank, n, intel_select_sets_global) && (value & SELECT_ENABLE))
		intel_set_global_control(intel, intel->global_control | BIT(n));
	return value & ~allowed ? MODEL_PROTECTION : MODEL_DONE;
}

MODEL_FAULT(intel_legacy_extends_zero, "B4", "model.intel.register.narrow_write",
	    "One counter's legacy write does not extend bit 31");
MODEL_FAULT(intel_legacy_extends_short, "B4", "model.intel.register.narrow_write",
	    "A legacy write extends bit 31 to 40 bits only");
MODEL_FAULT(intel_legacy_keeps_high, "B4", "model.intel.register.narrow_write",
	    "One counter's legacy write takes the high half");

static enum model_answer write_legacy(struct model_intel *intel, unsigned int n, uint64_t value)
{
	uint64_t extended = (uint64_t)(int32_t)value;

	if (fault_strikes(&intel->bank, n, intel_legacy_extends_zero))
		extended &= UINT32_MAX;
	if (fault_strikes(&intel->bank, n, intel_legacy_extends_short))
		extended &= low_bits(40);
	if (fault_strikes(&intel->bank, n, intel_legacy_keeps_high) && value >> 32)
		extended = value;
	model_bank_write(&intel->bank, n, extended);
	return MODEL_DONE;
}

MODEL_FAULT(intel_full_width_extends, "B4", "model.intel.register.width",
	    "One counter's full-width write extends bit 31");
MODEL_FAULT(intel_fixed_extends, "B4", "model.intel.register.width",
	    "A write to one fixed counter extends bit 31");
MODEL_FAULT(intel_wide_write_accepted, "B5", "model.intel.register.reserved_count",
	    "A full-width write past the width does not fault");

static enum model_answer write_whole(struct model_intel *intel, unsigned int n, uint64_t value)
{
	unsigned int width = n < FIXED(0) ? intel->width : intel->fixed_width;

	if ((value & ~low_bits(width)) &&
	    !fault_strikes(&intel->bank, n, intel_wide_write_accepted))
		return MODEL_PROTECTION;
	if (fault_strikes(&intel->bank, n, intel_full_width_extends) ||
	    fault_strikes_fixed(&intel->bank, n, intel_fixed_extends))
		value = (uint64_t)(int32_t)value;
	model_bank_write(&intel->bank, n, value);
	return MODEL_DONE;
}

enum model_answer intel_write_counter(struct model_intel *intel, reg_t reg, uint64_t value)
{
	unsigned int n;
	const struct range *range = find_counter(intel, reg, &n);

	if (!range || range->role == COUNTER_BY_RDPMC)
		return MODEL_NOT_MINE;
	if (range->role == SELECT)
		return write_select(intel, n, value);
	if (range->role == LEGACY_COUNTER)
		return write_legacy(intel, n, value);
	return write_whole(intel, n, value);
}
