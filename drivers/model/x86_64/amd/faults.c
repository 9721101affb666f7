/* Faults of the AMD model: a unit above the healthy one, which sees each access first. */
#include "drivers/model/core/fault.h"
#include "drivers/model/x86_64/amd/layout.h"

#define FEATURES_IN_GUEST   BIT(31) /* leaf 1 ECX */
#define INTEL_GLOBAL_STATUS MSR(0x38e)

struct amd_faults {
	struct model_unit unit;
	struct amd *amd;
};

static struct amd *amd_of(struct model_unit *unit)
{
	return container_of(unit, struct amd_faults, unit)->amd;
}

static bool has_fault(const struct amd *amd, const char *fault)
{
	return fault_on(amd->unit.core, fault);
}

MODEL_FAULT(amd_high_event_bits_ignored, "D3", "model.amd.count.high_code_bits",
	    "One counter ignores bits 35:32 of its event select");
MODEL_FAULT(amd_unit_mask_ignored, "D3", "model.amd.count.unit_masks",
	    "One counter counts with every unit mask bit set");
MODEL_FAULT(amd_guest_only_ignored, "H1", "model.amd.control.host_guest",
	    "A guest-only counter counts in the host");
MODEL_FAULT(amd_host_only_ignores_svm, "H1", "model.amd.control.host_guest",
	    "A host-only counter counts with EFER.SVME clear");
MODEL_FAULT(amd_absent_looks_present, "A7", "model.amd.count.alive",
	    "The PMU is switched off, but its legacy registers still keep what is written");

static uint64_t alter_select(const struct amd *amd, unsigned int n)
{
	uint64_t select = amd->select[n];

	if (fault_strikes(&amd->counters, n, amd_high_event_bits_ignored))
		select &= ~SELECT_EVENT_HIGH;
	if (fault_strikes(&amd->counters, n, amd_unit_mask_ignored))
		select |= SELECT_UNIT_MASK;
	if (has_fault(amd, amd_guest_only_ignored))
		select &= ~SELECT_GUEST_ONLY;
	if (has_fault(amd, amd_host_only_ignores_svm) && (select & SELECT_HOST_ONLY))
		select &= ~(SELECT_HOST_ONLY | SELECT_GUEST_ONLY);
	if (fault_chosen(amd_absent_looks_present))
		select &= ~(SELECT_USER | SELECT_KERNEL);
	return select;
}

bool model_amd_fault_needs_legacy_shape(void)
{
	return fault_chosen(amd_absent_looks_present);
}

MODEL_FAULT(amd_global_registers_absent, "A5", "model.amd.discovery.features",
	    "CPUID offers PerfMonV2, but PerfCntrGlobalStatusSet raises #GP");
MODEL_FAULT(amd_rdpmc_lacks_extension, "B3", "model.amd.register.aliases",
	    "RDPMC reaches only the first four counters");

static bool is_absent(const struct amd *amd, reg_t reg)
{
	uint64_t index = reg - RDPMC(0);

	return (has_fault(amd, amd_global_registers_absent) && reg == GLOBAL_STATUS_SET) ||
	       (has_fault(amd, amd_rdpmc_lacks_extension) && index >= LEGACY_COUNTERS &&
		index < CORE_COUNTERS);
}

MODEL_FAULT(amd_select_bit_reads_zero, "B1", "model.amd.register.controls",
	    "One bit of one event select works, but reads as 0");
MODEL_FAULT(amd_legacy_reads_neighbour, "B3", "model.amd.register.aliases",
	    "One legacy counter address reads the next counter");
MODEL_FAULT(amd_legacy_select_reads_zero, "B3", "model.amd.register.select_aliases",
	    "One event select reads as 0 at its legacy address");

static uint64_t misread_counter(struct amd *amd, const struct place *place, uint64_t value)
{
	unsigned int n = place->n;
	bool is_faulty_alias = place->is_legacy && n == fault_counter(low_bits(LEGACY_COUNTERS));

	if (!place->is_select)
		return is_faulty_alias && has_fault(amd, amd_legacy_reads_neighbour)
			       ? model_counters_read(&amd->counters, n ^ 1)
			       : value;
	if (fault_strikes(&amd->counters, n, amd_select_bit_reads_zero))
		return value & ~fault_bit(SELECT_BITS & BITS(35, 0));
	return is_faulty_alias && has_fault(amd, amd_legacy_select_reads_zero) ? 0 : value;
}

MODEL_FAULT(amd_status_reserved_bit, "E1", "model.amd.overflow.whole_status",
	    "After any overflow, a reserved bit of PerfCntrGlobalStatus reads as 1");
MODEL_FAULT(amd_global_bit_reads_zero, "B1", "model.amd.register.controls",
	    "One bit of PerfCntrGlobalCtl works, but reads as 0");
MODEL_FAULT(amd_rdpmc_truncated, "B3", "model.amd.register.aliases",
	    "RDPMC of one counter gives its low 32 bits");

static enum model_answer faulty_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct amd *amd = amd_of(unit);
	enum model_answer answer;
	struct place place;

	if (is_absent(amd, reg))
		return MODEL_PROTECTION;
	answer = model_ask_read(unit->below, reg, value);
	if (answer != MODEL_DONE)
		return answer;
	if (model_amd_find_counter(amd, reg, &place))
		*value = misread_counter(amd, &place, *value);
	if (has_fault(amd, amd_status_reserved_bit) && reg == GLOBAL_STATUS && *value)
		*value |= fault_bit(BITS(57, 16));
	if (has_fault(amd, amd_global_bit_reads_zero) && reg == GLOBAL_CONTROL)
		*value &= ~fault_bit(amd->counters.present);
	if (has_fault(amd, amd_rdpmc_truncated) && reg == RDPMC(amd->counters.victim))
		*value &= UINT32_MAX;
	return MODEL_DONE;
}

MODEL_FAULT(amd_status_writable, "B6", "model.amd.register.read_only_status",
	    "PerfCntrGlobalStatus accepts writes");
MODEL_FAULT(amd_set_takes_reserved, "B9", "model.amd.register.ignored_global",
	    "PerfCntrGlobalStatusSet sets the bits of counters that do not exist");
MODEL_FAULT(amd_set_replaces_status, "B9", "model.amd.register.set_status",
	    "PerfCntrGlobalStatusSet clears the bits that are written as 0");
MODEL_FAULT(amd_clear_toggles, "B9", "model.amd.register.clear_status",
	    "PerfCntrGlobalStatusClr sets a flag that was clear");

static enum model_answer write_global(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct amd *amd = amd_of(unit);
	struct model_counters *counters = &amd->counters;
	uint64_t bits = value & counters->present;
	bool toggles = has_fault(amd, amd_clear_toggles) && reg == GLOBAL_STATUS_CLEAR &&
		       (bits & ~counters->flags) == BIT(counters->victim) &&
		       bits != counters->present;
	enum model_answer answer = model_ask_write(unit->below, reg, value);

	if (toggles)
		model_counters_set_flags(counters, BIT(counters->victim));
	if (has_fault(amd, amd_set_replaces_status) && reg == GLOBAL_STATUS_SET)
		model_counters_clear_flags(counters, ~bits);
	if (has_fault(amd, amd_set_takes_reserved) && reg == GLOBAL_STATUS_SET)
		model_counters_set_flags(counters, value & BITS(15, 0));
	if (has_fault(amd, amd_status_writable) && reg == GLOBAL_STATUS)
		counters->flags = bits;
	return answer;
}

MODEL_FAULT(amd_host_only_refused, "B5", "model.amd.register.ignored_select",
	    "Setting the host-only bit of an event select raises #GP");
MODEL_STRICT_FAULT(
	amd_reserved_bit_refused, "B5", "model.amd.register.ignored_select",
	"Setting one reserved bit of an event select raises #GP",
	"AMD's manual forbids software to change a reserved bit, and promises nothing if it does");
MODEL_FAULT(amd_legacy_select_inert, "B3", "model.amd.control.select_aliases",
	    "An event select written at its legacy address reads back, but has no effect");

/* MODEL_NOT_MINE leaves the write to the healthy unit. */
static enum model_answer write_select(struct amd *amd, const struct place *place, uint64_t value)
{
	if ((has_fault(amd, amd_host_only_refused) && (value & SELECT_HOST_ONLY)) ||
	    (has_fault(amd, amd_reserved_bit_refused) && (value & fault_bit(~SELECT_BITS))))
		return MODEL_PROTECTION;
	if (has_fault(amd, amd_legacy_select_inert) && place->is_legacy) {
		amd->select[place->n] = value & SELECT_BITS;
		return MODEL_DONE;
	}
	return MODEL_NOT_MINE;
}

MODEL_FAULT(amd_intel_globals_answer, "B2", "model.amd.discovery.foreign_registers",
	    "Intel's global control, status and clear MSRs reach those of PerfMonV2");
MODEL_STRICT_FAULT(amd_host_guest_dropped, "A5", "model.amd.register.implied_bits",
		   "In a guest, the host-only and guest-only bits are dropped",
		   "a hypervisor may drop a feature whole");
MODEL_FAULT(amd_host_only_unseen, "B1", "model.amd.control.host_guest",
	    "In a guest, the host-only bit reads as 0 and still stops the counter");

static reg_t confuse_vendors(const struct amd *amd, reg_t reg)
{
	static const reg_t own[] = { GLOBAL_STATUS, GLOBAL_CONTROL, GLOBAL_STATUS_CLEAR };
	uint64_t n = reg - INTEL_GLOBAL_STATUS;

	return has_fault(amd, amd_intel_globals_answer) && n < ARRAY_SIZE(own) ? own[n] : reg;
}

static enum model_answer guest_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct amd *amd = amd_of(unit);
	enum model_answer answer = model_ask_read(unit->below, confuse_vendors(amd, reg), value);
	struct place place;

	if (has_fault(amd, amd_host_only_unseen) && model_amd_find_counter(amd, reg, &place) &&
	    place.is_select)
		*value &= ~SELECT_HOST_ONLY;
	return answer;
}

static enum model_answer guest_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct amd *amd = amd_of(unit);
	struct place place;

	if (has_fault(amd, amd_host_guest_dropped) && model_amd_find_counter(amd, reg, &place) &&
	    place.is_select)
		value &= ~(SELECT_HOST_ONLY | SELECT_GUEST_ONLY);
	return model_ask_write(unit->below, confuse_vendors(amd, reg), value);
}

static void add_guest_faults(struct amd *amd)
{
	static const struct model_unit_ops ops = { .read = guest_read, .write = guest_write };
	struct amd_faults *faults;

	if (!fault_chosen(amd_intel_globals_answer) && !fault_chosen(amd_host_guest_dropped) &&
	    !fault_chosen(amd_host_only_unseen))
		return;
	model_x86_set_cpuid(amd->x86, CPUID_ECX(1), FEATURES_IN_GUEST, 1);
	faults = model_alloc(amd->unit.core, sizeof(*faults));
	faults->amd = amd;
	model_attach(amd->unit.core, &faults->unit, &ops);
}

MODEL_FAULT(amd_svm_change_late, "C5", "model.amd.control.host_guest",
	    "A change of EFER.SVME has no effect on a running counter");
MODEL_FAULT(amd_write_extends_sign, "B4", "model.amd.register.width",
	    "A write to one counter extends bit 31");
MODEL_FAULT(amd_legacy_write_truncated, "B4", "model.amd.register.aliases",
	    "A write to a counter at its legacy address stores only the low 32 bits");
MODEL_FAULT(amd_wide_write_refused, "B5", "model.amd.register.ignored_count",
	    "A write with bits beyond a counter's width raises #GP");

static enum model_answer faulty_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct amd *amd = amd_of(unit);
	struct place place;

	if (!model_x86_allows(amd->x86, reg))
		return MODEL_NOT_MINE;
	if (is_absent(amd, reg))
		return MODEL_PROTECTION;
	if (has_fault(amd, amd_svm_change_late) && reg == EFER)
		return model_ask_write(amd->unit.below, reg, value);
	if (model_amd_is_global(amd, reg))
		return write_global(unit, reg, value);
	if (!model_amd_find_counter(amd, reg, &place))
		return MODEL_NOT_MINE;
	if (place.is_select)
		return write_select(amd, &place, value);
	if (fault_strikes(&amd->counters, place.n, amd_wide_write_refused) && value >> WIDTH)
		return MODEL_PROTECTION;
	if (fault_strikes(&amd->counters, place.n, amd_write_extends_sign))
		value = (uint64_t)(int32_t)value;
	if (has_fault(amd, amd_legacy_write_truncated) && place.is_legacy)
		value &= UINT32_MAX;
	return model_ask_write(unit->below, reg, value);
}

MODEL_FAULT(amd_counters_overstated, "A2", "model.amd.count.holds_value",
	    "CPUID lists one counter too many");
MODEL_FAULT(amd_core_extension_hidden, "A6", "model.amd.discovery.consistent",
	    "CPUID offers PerfMonV2 without PerfCtrExtCore");

static void falsify_cpuid(struct amd *amd)
{
	if (has_fault(amd, amd_core_extension_hidden))
		model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_CORE_COUNTERS, 0);
	if (has_fault(amd, amd_counters_overstated) && amd->design->has_global_registers)
		model_x86_set_cpuid(amd->x86, PERFMON_SIZES, PERFMON_COUNTERS,
				    amd->design->counters + 1);
	/* On family 19h this fault is a known erratum, which would not fail the test. */
	if (fault_chosen(amd_status_reserved_bit))
		model_x86_set_signature(amd->x86, FAMILY_ZEN_5, 0, 0);
}

void model_amd_add_faults(struct amd *amd)
{
	static const struct model_unit_ops ops = { .read = faulty_read, .write = faulty_write };
	struct model_core *core = amd->unit.core;
	struct amd_faults *faults;

	falsify_cpuid(amd);
	add_guest_faults(amd);
	if (!core->fault && !fault_chosen(amd_absent_looks_present))
		return;
	faults = model_alloc(core, sizeof(*faults));
	faults->amd = amd;
	model_attach(core, &faults->unit, &ops);
	amd->alter_select = alter_select;
}
