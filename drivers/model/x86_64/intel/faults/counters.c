/* Faults of the registers that belong to one counter. */
#include "drivers/model/x86_64/intel/faults/faults.h"

#define BACKEND_BOUND 0x02a4 /* an event that version 6 brings */

MODEL_FAULT(intel_last_counter_absent, "A2", "model.intel.count.holds_value",
	    "The last general counter's registers raise #GP");
MODEL_FAULT(intel_last_fixed_absent, "A2", "model.intel.count.holds_value",
	    "The last fixed counter's register raises #GP");
MODEL_FAULT(intel_full_width_absent, "A5", "model.intel.discovery.features",
	    "One counter lacks its full-width alias, IA32_A_PMCx");
MODEL_FAULT(intel_rdpmc_lacks_fixed, "B3", "model.intel.register.aliases",
	    "RDPMC of one fixed counter raises #GP");

static bool is_missing(const struct model_intel *intel, const struct address_range *range,
		       unsigned int n)
{
	return fault_strikes_last(&intel->counters, n, intel_last_counter_absent) ||
	       (has_fault(intel, intel_last_fixed_absent) && intel->counters.present >> n == 1) ||
	       (fault_strikes(&intel->counters, n, intel_full_width_absent) &&
		range->first == IA32_A_PMC0) ||
	       (fault_strikes_fixed(&intel->counters, n, intel_rdpmc_lacks_fixed) &&
		range->role == COUNTER_BY_RDPMC);
}

MODEL_FAULT(intel_absent_counter_aliases, "A2", "model.intel.discovery.absent_counters",
	    "The addresses past the last general counter reach counter 0");

/* As model_intel_find_counter(), but it checks the privilege, and may redirect `reg`. */
static const struct address_range *find_counter(const struct model_intel *intel, reg_t *reg,
						unsigned int *n)
{
	const struct address_range *range = model_intel_decode_address(*reg, n);

	if (!range || !model_x86_allows(intel->x86, *reg))
		return NULL;
	if (has_fault(intel, intel_absent_counter_aliases) &&
	    *n == count_bits(intel->counters.general))
		*reg = range->first;
	return model_intel_find_counter(intel, *reg, n);
}

MODEL_FAULT(intel_rdpmc_wrong_counter, "B3", "model.intel.register.aliases",
	    "RDPMC of one counter reads the next counter");
MODEL_FAULT(intel_rdpmc_truncated, "B3", "model.intel.register.aliases",
	    "RDPMC of one counter gives its low 32 bits");
MODEL_FAULT(intel_emulated_rdpmc_truncated, "B3", "model.intel.register.rdpmc_emulated",
	    "An emulated RDPMC gives the low 32 bits");
MODEL_FAULT(intel_rdpmc_fixed_truncated, "B3", "model.intel.register.aliases",
	    "RDPMC of one fixed counter gives its low 40 bits");
MODEL_FAULT(intel_rdpmc_stale, "B3", "model.intel.register.aliases",
	    "RDPMC of a running counter gives the value last written");
MODEL_FAULT(intel_legacy_read_truncated, "B3", "model.intel.register.aliases",
	    "Reading IA32_PMCx of one counter gives its low 32 bits");
MODEL_FAULT(intel_read_extends_sign, "B4", "model.intel.register.width",
	    "Reads of one counter extend its top bit to bit 63");

static uint64_t misread(struct model_intel *intel, enum role role, unsigned int n, uint64_t value)
{
	struct model_counters *counters = &intel->counters;
	uint64_t top = BIT(counters->counter[n].width - 1);

	if (role == COUNTER_BY_RDPMC) {
		if (fault_strikes(&intel->counters, n, intel_rdpmc_wrong_counter))
			return counters->counter[(n + 1) % count_bits(counters->general)].value;
		if (fault_strikes(&intel->counters, n, intel_rdpmc_truncated) ||
		    (has_fault(intel, intel_emulated_rdpmc_truncated) &&
		     intel->unit.core->access_forced))
			return value & UINT32_MAX;
		if (fault_strikes_fixed(&intel->counters, n, intel_rdpmc_fixed_truncated))
			return value & low_bits(40);
		if (fault_strikes(&intel->counters, n, intel_rdpmc_stale) &&
		    (counters->running & BIT(n)))
			return counters->history.written;
	}
	if (role == LEGACY_COUNTER &&
	    fault_strikes(&intel->counters, n, intel_legacy_read_truncated))
		return value & UINT32_MAX;
	return fault_strikes(&intel->counters, n, intel_read_extends_sign) && (value & top)
		       ? value | -top
		       : value;
}

MODEL_FAULT(intel_select_bit_reads_zero, "B1", "model.intel.register.controls",
	    "One bit of one event select works, but reads as 0");

static enum model_answer faulty_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct model_intel *intel = intel_under(unit);
	unsigned int n;
	const struct address_range *range = find_counter(intel, &reg, &n);
	enum model_answer answer;

	if (!range)
		return MODEL_NOT_MINE;
	if (is_missing(intel, range, n))
		return MODEL_PROTECTION;
	answer = model_intel_read_counter(intel, reg, value);
	if (range->role != SELECT)
		*value = misread(intel, range->role, n, *value);
	else if (fault_strikes(&intel->counters, n, intel_select_bit_reads_zero))
		*value &= ~fault_bit(SELECT_ARCHITECTURAL);
	return answer;
}

MODEL_FAULT(intel_select_bit_refused, "B1", "model.intel.register.controls",
	    "Setting one CMASK bit of one event select raises #GP");
MODEL_FAULT(intel_unlisted_event_refused, "B1", "model.intel.count.unlisted_events",
	    "Selecting an architectural event that CPUID does not list raises #GP");
MODEL_FAULT(intel_select_drops_one_reserved, "B5", "model.intel.register.reserved_select",
	    "Event selects ignore one high reserved bit instead of raising #GP");
MODEL_FAULT(intel_select_takes_reserved, "B5", "model.intel.register.reserved_select",
	    "One event select stores reserved bits instead of raising #GP");
MODEL_FAULT(intel_refused_select_lands, "B5", "model.intel.register.reserved_select",
	    "A write of reserved bits to an event select raises #GP, but still takes effect");
MODEL_FAULT(intel_select_sets_global, "B2", "model.intel.control.truth_table",
	    "Setting EN in one event select also sets its bit in IA32_PERF_GLOBAL_CTRL");

static enum model_answer write_select(struct model_intel *intel, reg_t reg, unsigned int n,
				      uint64_t value)
{
	enum model_answer answer;

	if ((fault_strikes(&intel->counters, n, intel_select_bit_refused) &&
	     (value & fault_bit(SELECT_COUNT_MASK))) ||
	    (has_fault(intel, intel_unlisted_event_refused) &&
	     field_get(SELECT_CODE, value) == BACKEND_BOUND))
		return MODEL_PROTECTION;
	if (has_fault(intel, intel_select_drops_one_reserved))
		value &= ~fault_bit(BITS(63, 48));
	if (fault_strikes(&intel->counters, n, intel_select_takes_reserved)) {
		answer = model_intel_write_counter(intel, reg, value & intel->select_bits);
		intel->select[n] = value;
		return answer;
	}
	answer = model_intel_write_counter(intel, reg, value);
	if (fault_strikes(&intel->counters, n, intel_refused_select_lands) && answer != MODEL_DONE)
		model_intel_write_counter(intel, reg, value & intel->select_bits);
	if (fault_strikes(&intel->counters, n, intel_select_sets_global) && answer == MODEL_DONE &&
	    (value & SELECT_ENABLE))
		model_intel_set_global_control(intel, intel->global_control | BIT(n));
	return answer;
}

MODEL_FAULT(intel_legacy_extends_zero, "B4", "model.intel.register.narrow_write",
	    "A write to IA32_PMCx of one counter does not extend bit 31");
MODEL_FAULT(intel_legacy_extends_short, "B4", "model.intel.register.narrow_write",
	    "A write to IA32_PMCx of one counter extends bit 31 to 40 bits only");
MODEL_FAULT(intel_legacy_keeps_high, "B4", "model.intel.register.narrow_write",
	    "A write to IA32_PMCx of one counter stores bits 63:32 too");

static enum model_answer write_legacy(struct model_intel *intel, reg_t reg, unsigned int n,
				      uint64_t value)
{
	if (fault_strikes(&intel->counters, n, intel_legacy_extends_zero))
		model_counters_write(&intel->counters, n, value & UINT32_MAX);
	else if (fault_strikes(&intel->counters, n, intel_legacy_extends_short))
		model_counters_write(&intel->counters, n, (uint64_t)(int32_t)value & low_bits(40));
	else if (fault_strikes(&intel->counters, n, intel_legacy_keeps_high) && value >> 32)
		model_counters_write(&intel->counters, n, value);
	else
		return model_intel_write_counter(intel, reg, value);
	return MODEL_DONE;
}

MODEL_FAULT(intel_full_width_extends, "B4", "model.intel.register.width",
	    "A write to IA32_A_PMCx of one counter extends bit 31");
MODEL_FAULT(intel_fixed_extends, "B4", "model.intel.register.width",
	    "A write to one fixed counter extends bit 31");
MODEL_FAULT(intel_wide_write_accepted, "B5", "model.intel.register.reserved_count",
	    "A write to IA32_A_PMCx with bits beyond the counter's width does not raise #GP");

static enum model_answer write_whole(struct model_intel *intel, reg_t reg, unsigned int n,
				     uint64_t value)
{
	enum model_answer answer;

	if (fault_strikes(&intel->counters, n, intel_wide_write_accepted))
		value &= low_bits(intel->width);
	answer = model_intel_write_counter(intel, reg, value);
	if (answer == MODEL_DONE && (fault_strikes(&intel->counters, n, intel_full_width_extends) ||
				     fault_strikes_fixed(&intel->counters, n, intel_fixed_extends)))
		model_counters_write(&intel->counters, n, (uint64_t)(int32_t)value);
	return answer;
}

static enum model_answer faulty_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_intel *intel = intel_under(unit);
	unsigned int n;
	const struct address_range *range = find_counter(intel, &reg, &n);

	if (!range || range->role == COUNTER_BY_RDPMC)
		return MODEL_NOT_MINE;
	if (is_missing(intel, range, n))
		return MODEL_PROTECTION;
	if (range->role == SELECT)
		return write_select(intel, reg, n, value);
	if (range->role == LEGACY_COUNTER)
		return write_legacy(intel, reg, n, value);
	return write_whole(intel, reg, n, value);
}

void model_intel_add_counter_faults(struct model_intel *intel)
{
	static const struct model_unit_ops ops = { .read = faulty_read, .write = faulty_write };

	attach_fault_unit(intel, &ops);
}
