/* The AMD model. AMD APM vol. 2, "Performance Monitoring Counters". */
#include "drivers/pmu/model/x86_64/amd.h"

#include "drivers/pmu/model/fault.h"
#include "drivers/pmu/model/shape.h"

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

#define SELECT_EVENT_LOW  BITS(7, 0)
#define SELECT_UNIT_MASK  BITS(15, 8)
#define SELECT_EVENT_HIGH BITS(35, 32)
#define SELECT_GUEST_ONLY BIT(40)
#define SELECT_HOST_ONLY  BIT(41)
#define SELECT_BITS	  (BITS(18, 0) | BIT(20) | BITS(35, 22) | SELECT_GUEST_ONLY | SELECT_HOST_ONLY)

#define LEGACY_COUNTERS 4
#define CORE_COUNTERS	6
#define WIDTH		48

#define FAMILY_BULLDOZER 0x15
#define FAMILY_ZEN	 0x17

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

static enum model_event event_of(const struct amd *amd, unsigned int n, uint64_t select)
{
	uint64_t event =
		field_get(SELECT_EVENT_HIGH, select) * 0x100 + field_get(SELECT_EVENT_LOW, select);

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

/* The model runs no guest, and is a host only while SVM is on. */
static bool counts_here(const struct amd *amd, uint64_t select)
{
	if (!(select & (SELECT_GUEST_ONLY | SELECT_HOST_ONLY)))
		return true;
	return (amd->x86->efer & EFER_SVME) && (select & SELECT_HOST_ONLY);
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

static bool is_global(const struct amd *amd, reg_t reg)
{
	return amd->design->has_global_registers && reg >= GLOBAL_STATUS &&
	       reg <= GLOBAL_STATUS_SET;
}

static enum model_answer amd_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct amd *amd = amd_of(unit);
	struct place place;

	if (!model_x86_allows(amd->x86, reg))
		return MODEL_NOT_MINE;
	if (model_bank_has(&amd->bank, reg - RDPMC(0)))
		*value = model_bank_read(&amd->bank, reg - RDPMC(0));
	else if (find_counter(amd, reg, &place))
		*value = place.is_select ? amd->select[place.n]
					 : model_bank_read(&amd->bank, place.n);
	else if (!is_global(amd, reg))
		return reg == VM_CR ? MODEL_DONE : MODEL_NOT_MINE;
	else if (reg == GLOBAL_STATUS)
		*value = amd->bank.flags;
	else if (reg == GLOBAL_CONTROL)
		*value = amd->global_control;
	return MODEL_DONE;
}

/* Reserved bits, and writes to the status, are ignored. */
static void write_global(struct amd *amd, reg_t reg, uint64_t value)
{
	value &= amd->bank.present;
	if (reg == GLOBAL_CONTROL) {
		amd->global_control = value;
		model_bank_set_gates(&amd->bank, value);
	} else if (reg == GLOBAL_STATUS_CLEAR) {
		model_bank_clear_flags(&amd->bank, value);
	} else if (reg == GLOBAL_STATUS_SET) {
		model_bank_set_flags(&amd->bank, value);
	}
}

static enum model_answer write_efer(struct amd *amd, uint64_t value)
{
	enum model_answer answer = model_ask_write(amd->unit.below, EFER, value);

	for_each_bit(n, amd->bank.present)
		apply_select(amd, n);
	return answer;
}

static enum model_answer amd_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct amd *amd = amd_of(unit);
	struct place place;

	if (!model_x86_allows(amd->x86, reg))
		return MODEL_NOT_MINE;
	if (reg == EFER)
		return write_efer(amd, value);
	if (is_global(amd, reg)) {
		write_global(amd, reg, value);
	} else if (!find_counter(amd, reg, &place)) {
		return MODEL_NOT_MINE;
	} else if (place.is_select) {
		amd->select[place.n] = value & SELECT_BITS;
		apply_select(amd, place.n);
	} else {
		model_bank_write(&amd->bank, place.n, value);
	}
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
	for (size_t i = 0; i < ARRAY_SIZE(designs); i++)
		if (shape_chosen(designs[i].shape))
			return &designs[i];
	return &usual;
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
	model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_SVM, 1);
	model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_EXTENDED_APIC, 1);
	model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_CORE_COUNTERS,
			    design->counters > LEGACY_COUNTERS);
	if (design->has_global_registers) {
		model_x86_set_cpuid(amd->x86, PERFMON_FEATURES, PERFMON_V2, 1);
		model_x86_set_cpuid(amd->x86, PERFMON_SIZES, PERFMON_COUNTERS, design->counters);
	}
	model_bank_attach(core, &amd->bank, &bank_ops);
	model_bank_add_counters(&amd->bank, low_bits(design->counters), WIDTH, true);
	amd->global_control = amd->bank.present;
	model_attach(core, &amd->unit, &unit_ops);
}

MODEL(amd, model_amd_build, MODEL_X86_SPACES);
