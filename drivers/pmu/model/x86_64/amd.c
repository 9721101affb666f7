/* The AMD model. AMD APM vol. 2, "Performance Monitoring Counters". */
#include "drivers/pmu/model/x86_64/amd.h"

#include "drivers/pmu/model/fault.h"
#include "drivers/pmu/model/shape.h"
#include "drivers/pmu/model/x86_64/select.h"

#define FEATURES	       CPUID_ECX(0x80000001)
#define FEATURES_SVM	       BIT(2)
#define FEATURES_EXTENDED_APIC BIT(3)
#define FEATURES_CORE_COUNTERS BIT(23)
#define PERFMON_FEATURES       CPUID_EAX(0x80000022)
#define PERFMON_V2	       BIT(0)
#define PERFMON_SIZES	       CPUID_EBX(0x80000022)
#define PERFMON_COUNTERS       BITS(3, 0)

#define EFER		    MSR(0xc0000080)
#define EFER_SVME	    BIT(12)
#define GLOBAL_STATUS	    MSR(0xc0000300)
#define GLOBAL_CONTROL	    MSR(0xc0000301)
#define GLOBAL_STATUS_CLEAR MSR(0xc0000302)
#define GLOBAL_STATUS_SET   MSR(0xc0000303)
#define LEGACY_SELECT0	    MSR(0xc0010000)
#define LEGACY_COUNTER0	    MSR(0xc0010004)
#define VM_CR		    MSR(0xc0010114)
#define CORE_SELECT0	    MSR(0xc0010200) /* each counter follows its select */

#define SELECT_EVENT_HIGH BITS(35, 32)
#define SELECT_GUEST_ONLY BIT(40)
#define SELECT_HOST_ONLY  BIT(41)
#define SELECT_BITS	  (BITS(18, 0) | BIT(20) | BITS(35, 22) | SELECT_GUEST_ONLY | SELECT_HOST_ONLY)

#define LEGACY_COUNTERS 4
#define CORE_COUNTERS	6
#define WIDTH		48

#define FAMILY_BULLDOZER 0x15
#define FAMILY_ZEN	 0x17
#define FAMILY_ZEN_5	 0x1a

MODEL_SHAPE(amd_legacy, "Family 10h: four counters, at the legacy addresses alone");
MODEL_SHAPE(amd_bulldozer, "Family 15h: six counters, of which three count cycles");
MODEL_SHAPE(amd_core, "Family 17h: six counters, and no global registers");

struct design {
	const char *shape;
	uint8_t family, model, counters;
	bool has_global_registers;
};

static const struct design designs[] = {
	{ amd_legacy, 0x10, 0x04, LEGACY_COUNTERS, false },
	{ amd_bulldozer, FAMILY_BULLDOZER, 0x30, CORE_COUNTERS, false },
	{ amd_core, FAMILY_ZEN, 0x31, CORE_COUNTERS, false },
};

static const struct design usual = { NULL, 0x19, 0x11, CORE_COUNTERS, true };

struct amd {
	struct model_unit unit;
	struct model_x86 *x86;
	struct model_bank bank;
	const struct design *design;
	uint64_t select[CORE_COUNTERS];
	uint64_t global_control;
};

/* A register of one counter. */
struct place {
	unsigned int n;
	bool is_select, is_legacy;
};

static struct amd *amd_of(struct model_unit *unit)
{
	return container_of(unit, struct amd, unit);
}

static bool has_fault(const struct amd *amd, const char *fault)
{
	return fault_on(amd->bank.unit.core, fault);
}

static enum model_event zen_event(const struct amd *amd, uint64_t event, uint64_t unit_mask)
{
	static const enum model_event dispatched[] = { MODEL_NOTHING, MODEL_LOADS, MODEL_STORES,
						       MODEL_LOADS_AND_STORES };

	switch (event) {
	case 0x29: /* no workload has an op that both loads and stores */
		return dispatched[unit_mask % ARRAY_SIZE(dispatched)];
	case 0x60:
		return unit_mask ? MODEL_CACHE_REFERENCES : MODEL_NOTHING;
	case 0x64:
		return unit_mask & BIT(3) ? MODEL_CACHE_MISSES : MODEL_NOTHING;
	case 0xd1:
		return MODEL_CONDITIONAL_BRANCHES;
	case 0x120:
		return amd->design->has_global_registers && (unit_mask & BIT(0))
			       ? MODEL_REFERENCE_CYCLES
			       : MODEL_NOTHING;
	default:
		return MODEL_NOTHING;
	}
}

MODEL_FAULT(amd_high_event_bits_ignored, "D3", "model.amd.count.high_code_bits",
	    "One counter ignores bits 35:32 of its select");
MODEL_FAULT(amd_unit_mask_ignored, "D3", "model.amd.count.unit_masks",
	    "One counter counts with every unit mask bit set");

static enum model_event event_of(const struct amd *amd, unsigned int n, uint64_t select)
{
	uint64_t event = field_get(SELECT_EVENT, select);

	if (!fault_strikes(&amd->bank, n, amd_high_event_bits_ignored))
		event += field_get(SELECT_EVENT_HIGH, select) * 0x100;
	if (fault_strikes(&amd->bank, n, amd_unit_mask_ignored))
		select |= SELECT_UNIT_MASK;
	switch (event) {
	case 0x76:
		return amd->design->family == FAMILY_BULLDOZER && n > 2 ? MODEL_NOTHING
									: MODEL_CYCLES;
	case 0xc0:
	case 0xc1: /* ops: one for each instruction here */
		return MODEL_INSTRUCTIONS;
	case 0xc2:
		return MODEL_BRANCHES;
	case 0xc3:
		return MODEL_MISPREDICTS;
	default:
		return amd->design->family < FAMILY_ZEN
			       ? MODEL_NOTHING
			       : zen_event(amd, event, field_get(SELECT_UNIT_MASK, select));
	}
}

MODEL_FAULT(amd_guest_only_ignored, "H1", "model.amd.control.host_guest",
	    "A guest-only counter counts the host");
MODEL_FAULT(amd_host_only_ignores_svm, "H1", "model.amd.control.host_guest",
	    "A host-only counter counts with EFER.SVME clear");

MODEL_FAULT(amd_absent_looks_present, "A7", "model.amd.count.alive",
	    "The PMU is switched off, and its legacy registers still keep what is written");

/* The model runs no guest, and is a host only while SVM is on. */
static bool counts_here(const struct amd *amd, uint64_t select)
{
	bool is_host = (amd->x86->efer & EFER_SVME) || has_fault(amd, amd_host_only_ignores_svm);

	if (fault_chosen(amd_absent_looks_present))
		return false;
	if (has_fault(amd, amd_guest_only_ignored))
		select &= ~SELECT_GUEST_ONLY;
	if (!(select & (SELECT_GUEST_ONLY | SELECT_HOST_ONLY)))
		return true;
	return is_host && (select & SELECT_HOST_ONLY);
}

static void apply_select(struct amd *amd, unsigned int n)
{
	uint64_t select = amd->select[n];
	struct model_setting setting = model_x86_setting(select, event_of(amd, n, select));

	if (!counts_here(amd, select))
		setting.levels = 0;
	model_bank_configure(&amd->bank, n, &setting);
}

static bool find_counter(const struct amd *amd, reg_t reg, struct place *place)
{
	if (reg - CORE_SELECT0 < 2 * (uint64_t)CORE_COUNTERS &&
	    amd->design->counters > LEGACY_COUNTERS)
		*place = (struct place){ (reg - CORE_SELECT0) / 2, (reg - CORE_SELECT0) % 2 == 0,
					 false };
	else if (reg - LEGACY_SELECT0 < LEGACY_COUNTERS)
		*place = (struct place){ reg - LEGACY_SELECT0, true, true };
	else if (reg - LEGACY_COUNTER0 < LEGACY_COUNTERS)
		*place = (struct place){ reg - LEGACY_COUNTER0, false, true };
	else
		return false;
	return true;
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

MODEL_FAULT(amd_select_bit_reads_zero, "B1", "model.amd.register.controls",
	    "One bit of one event select works, and reads 0");
MODEL_FAULT(amd_legacy_reads_neighbour, "B3", "model.amd.register.aliases",
	    "One legacy counter address reads the next counter");
MODEL_FAULT(amd_legacy_select_reads_zero, "B3", "model.amd.register.select_aliases",
	    "One legacy select address reads 0");

static uint64_t read_place(struct amd *amd, const struct place *place)
{
	unsigned int n = place->n;
	bool odd_alias = place->is_legacy && n == fault_counter(low_bits(LEGACY_COUNTERS));

	if (!place->is_select)
		return model_bank_read(
			&amd->bank,
			odd_alias && has_fault(amd, amd_legacy_reads_neighbour) ? n ^ 1 : n);
	if (fault_strikes(&amd->bank, n, amd_select_bit_reads_zero))
		return amd->select[n] & ~fault_bit(SELECT_BITS & BITS(35, 0));
	return odd_alias && has_fault(amd, amd_legacy_select_reads_zero) ? 0 : amd->select[n];
}

MODEL_FAULT(amd_rdpmc_lacks_extension, "B3", "model.amd.register.aliases",
	    "RDPMC reaches only the first four counters");
MODEL_FAULT(amd_rdpmc_truncated, "B3", "model.amd.register.aliases",
	    "RDPMC of one counter gives its low 32 bits");

static enum model_answer read_by_rdpmc(struct amd *amd, unsigned int n, uint64_t *value)
{
	if (n >= LEGACY_COUNTERS && has_fault(amd, amd_rdpmc_lacks_extension))
		return MODEL_PROTECTION;
	*value = model_bank_read(&amd->bank, n);
	if (fault_strikes(&amd->bank, n, amd_rdpmc_truncated))
		*value &= UINT32_MAX;
	return MODEL_DONE;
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
	struct place place;

	if (!model_x86_allows(amd->x86, reg))
		return MODEL_NOT_MINE;
	if (model_bank_has(&amd->bank, reg - RDPMC(0)))
		return read_by_rdpmc(amd, reg - RDPMC(0), value);
	if (find_counter(amd, reg, &place))
		*value = read_place(amd, &place);
	else if (is_global(amd, reg))
		*value = read_global(amd, reg);
	else if (reg != VM_CR)
		return MODEL_NOT_MINE;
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
		apply_select(amd, n);
	return answer;
}

MODEL_FAULT(amd_host_only_refused, "B5", "model.amd.register.ignored_select",
	    "Setting the host-only bit of a select faults");
MODEL_FAULT(amd_reserved_bit_refused, "B5", "model.amd.register.ignored_select",
	    "Setting one reserved bit of a select faults");
MODEL_FAULT(amd_legacy_select_inert, "B3", "model.amd.control.select_aliases",
	    "A select written at its legacy address reads back, and does nothing");

static enum model_answer write_select(struct amd *amd, const struct place *place, uint64_t value)
{
	if ((has_fault(amd, amd_host_only_refused) && (value & SELECT_HOST_ONLY)) ||
	    (has_fault(amd, amd_reserved_bit_refused) && (value & fault_bit(~SELECT_BITS))))
		return MODEL_PROTECTION;
	amd->select[place->n] = value & SELECT_BITS;
	if (!place->is_legacy || !has_fault(amd, amd_legacy_select_inert))
		apply_select(amd, place->n);
	return MODEL_DONE;
}

MODEL_FAULT(amd_write_extends_sign, "B4", "model.amd.register.width",
	    "A write to one counter extends bit 31");
MODEL_FAULT(amd_legacy_write_truncated, "B4", "model.amd.register.aliases",
	    "A write at a legacy address keeps 32 bits");

MODEL_FAULT(amd_wide_write_refused, "B5", "model.amd.register.ignored_count",
	    "A write with bits past a counter's width faults");

static enum model_answer write_counter(struct amd *amd, const struct place *place, uint64_t value)
{
	if (fault_strikes(&amd->bank, place->n, amd_wide_write_refused) && value >> WIDTH)
		return MODEL_PROTECTION;
	if (fault_strikes(&amd->bank, place->n, amd_write_extends_sign))
		value = (uint64_t)(int32_t)value;
	if (place->is_legacy && has_fault(amd, amd_legacy_write_truncated))
		value &= UINT32_MAX;
	model_bank_write(&amd->bank, place->n, value);
	return MODEL_DONE;
}

static enum model_answer amd_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct amd *amd = amd_of(unit);
	struct place place;

	if (!model_x86_allows(amd->x86, reg))
		return MODEL_NOT_MINE;
	if (reg == EFER)
		return write_efer(amd, value);
	if (is_global(amd, reg))
		write_global(amd, reg, value);
	else if (!find_counter(amd, reg, &place))
		return MODEL_NOT_MINE;
	else if (place.is_select)
		return write_select(amd, &place, value);
	else
		return write_counter(amd, &place, value);
	return MODEL_DONE;
}

static void overflowed(struct model_bank *bank, unsigned int n, bool interrupts)
{
	struct amd *amd = container_of(bank, struct amd, bank);

	(void)n;
	if (interrupts)
		model_lvt_raise(amd->x86, &amd->x86->lvtpc);
}

static const struct design *chosen_design(void)
{
	const struct design *design = &usual;

	for (size_t i = 0; i < ARRAY_SIZE(designs); i++)
		if (shape_chosen_alone(designs[i].shape, design != &usual))
			design = &designs[i];
	return fault_chosen(amd_absent_looks_present) ? &designs[0] : design;
}

MODEL_FAULT(amd_counters_overstated, "A2", "model.amd.count.holds_value",
	    "CPUID lists one counter too many");
MODEL_FAULT(amd_core_extension_hidden, "A6", "model.amd.discovery.consistent",
	    "CPUID offers PerfMonV2 without the core extension");

static void describe(struct amd *amd)
{
	const struct design *design = amd->design;

	model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_SVM, 1);
	model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_EXTENDED_APIC, 1);
	model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_CORE_COUNTERS,
			    design->counters > LEGACY_COUNTERS &&
				    !has_fault(amd, amd_core_extension_hidden));
	/* On family 19h this fault is a known erratum. */
	if (fault_chosen(amd_status_reserved_bit))
		model_x86_set_signature(amd->x86, FAMILY_ZEN_5, 0, 0);
	if (design->has_global_registers) {
		model_x86_set_cpuid(amd->x86, PERFMON_FEATURES, PERFMON_V2, 1);
		model_x86_set_cpuid(amd->x86, PERFMON_SIZES, PERFMON_COUNTERS,
				    design->counters + has_fault(amd, amd_counters_overstated));
	}
}

void model_amd_build(struct model_core *core)
{
	static const struct model_unit_ops unit_ops = { .read = amd_read, .write = amd_write };
	static const struct model_bank_ops bank_ops = { .overflowed = overflowed };
	const struct design *design = chosen_design();
	const struct model_x86_identity identity = {
		.vendor = "AuthenticAMD",
		.family = design->family,
		.model = design->model,
		.last_leaf = 0xd,
		.last_extended_leaf = design->has_global_registers ? 0x80000022 : 0x8000001f,
	};
	struct amd *amd = model_alloc(core, sizeof(*amd));

	amd->design = design;
	amd->x86 = model_x86_attach(core, &identity);
	amd->x86->has_extended_lvts = true;
	model_bank_attach(core, &amd->bank, &bank_ops);
	model_bank_add_counters(&amd->bank, low_bits(design->counters), WIDTH, true);
	amd->global_control = amd->bank.present;
	model_attach(core, &amd->unit, &unit_ops);
	describe(amd);
}

MODEL(amd, model_amd_build, MODEL_X86_SPACES);
