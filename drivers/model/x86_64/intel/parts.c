/* What single healthy parts do that the architecture does not lead one to expect. */
#include "drivers/model/x86_64/intel/parts.h"

#include <string.h>

#include "drivers/model/core/shape.h"

#define TIME_STAMP_COUNTER MSR(0x10)
#define THERM_STATUS	   MSR(0x19c)
#define THERM_THROTTLING   BITS(1, 0) /* now, and since it was last cleared */
#define MORE_FEATURES_ACPI BIT(22)

#define PERF_METRICS   MSR(0x329)
#define RDPMC_METRICS  RDPMC(BIT(29))
#define GLOBAL_METRICS BIT(48)

#define LEAF_23_OFFERED	      CPUID(7, 1, 0)
#define LEAF_23_SELECT_FIELDS CPUID(0x23, 0, 1)
#define SELECT_EQUAL	      BIT(36)
#define SELECT_UNIT_MASK_2    BITS(47, 40)

/* Intel's event lists, the note on CPU_CLK_UNHALTED.REF_TSC. */
MODEL_SHAPE(intel_throttled, "Thermal throttling stops the core and its reference cycles for half "
			     "of the time, and the TSC runs on");

struct part {
	struct model_unit unit;
	struct model_intel *intel;
	uint64_t metrics_enabled;
};

static struct part *part_of(struct model_unit *unit)
{
	return container_of(unit, struct part, unit);
}

static void attach(struct model_intel *intel, const struct model_unit_ops *ops)
{
	struct part *part = model_alloc(intel->unit.core, sizeof(*part));

	part->intel = intel;
	model_attach(intel->unit.core, &part->unit, ops);
}

static enum model_answer throttled_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	if ((reg != THERM_STATUS && reg != TIME_STAMP_COUNTER) ||
	    !model_x86_allows(part_of(unit)->intel->x86, reg))
		return MODEL_NOT_MINE;
	*value = reg == THERM_STATUS ? THERM_THROTTLING : 2 * unit->core->reference_cycles;
	return MODEL_DONE;
}

void model_intel_attach_throttling(struct model_intel *intel)
{
	static const struct model_unit_ops ops = { .read = throttled_read };

	if (!shape_chosen(intel_throttled))
		return;
	model_x86_set_cpuid(intel->x86, MORE_FEATURES, MORE_FEATURES_ACPI, 1);
	attach(intel, &ops);
}

/* Intel's specification updates for Core 2 and its Celerons: "PMI May Be Delayed to Next PEBS". */
void model_intel_be_late_pebs(struct model_intel *intel, struct pebs *pebs)
{
	(void)intel;
	pebs->interrupts_late = true;
}

static enum model_event zhaoxin_event(const struct model_intel *intel, unsigned int n)
{
	if (n >= FIXED(0))
		return model_intel_event_of(intel, n);
	switch (field_get(SELECT_CODE, intel->select[n])) {
	case 0x82:
		return MODEL_CYCLES;
	case 0x83:
		return MODEL_REFERENCE_CYCLES;
	case 0xc0:
		return MODEL_INSTRUCTIONS;
	case 0x28:
		return MODEL_BRANCHES;
	case 0x29:
		return MODEL_MISPREDICTS;
	case 0x515:
		return MODEL_CACHE_REFERENCES;
	case 0x51a:
		return MODEL_CACHE_MISSES;
	default:
		return MODEL_NOTHING;
	}
}

static enum model_answer zhaoxin_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_intel *intel = part_of(unit)->intel;
	unsigned int n;
	const struct address_range *range = model_intel_find_counter(intel, reg, &n);

	if (!range || range->role != LEGACY_COUNTER || !model_x86_allows(intel->x86, reg))
		return MODEL_NOT_MINE;
	model_counters_write(&intel->counters, n, value);
	return MODEL_DONE;
}

/* Linux, arch/x86/events/zhaoxin/core.c. */
void model_intel_be_zhaoxin(struct model_intel *intel, struct pebs *pebs)
{
	static const struct model_unit_ops ops = { .write = zhaoxin_write };
	uint32_t vendor[3];

	(void)pebs;
	memcpy(vendor, "CentaurHauls", sizeof(vendor));
	model_x86_set_cpuid(intel->x86, CPUID_EBX(0), UINT32_MAX, vendor[0]);
	model_x86_set_cpuid(intel->x86, CPUID_EDX(0), UINT32_MAX, vendor[1]);
	model_x86_set_cpuid(intel->x86, CPUID_ECX(0), UINT32_MAX, vendor[2]);
	model_x86_set_signature(intel->x86, 7, intel->x86->model, 0);
	intel->event_of = zhaoxin_event;
	attach(intel, &ops);
}

static void set_pebs_format(struct model_intel *intel, unsigned int format)
{
	intel->capabilities &= ~CAPABLE_OF_FORMAT;
	intel->capabilities |= field_put(CAPABLE_OF_FORMAT, format);
}

static enum model_answer refuse_old_pebs(struct model_unit *unit, reg_t reg, uint64_t value)
{
	(void)unit, (void)value;
	return reg == PEBS_ENABLE || reg == PEBS_GROUPS ? MODEL_PROTECTION : MODEL_NOT_MINE;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a unit's read operation */
static enum model_answer hide_old_pebs(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	return refuse_old_pebs(unit, reg, *value);
}

/* Linux, "perf/x86/intel: Initialize architectural PEBS". */
void model_intel_be_arch_pebs(struct model_intel *intel, struct pebs *pebs)
{
	static const struct model_unit_ops ops = { .read = hide_old_pebs,
						   .write = refuse_old_pebs };

	(void)pebs;
	set_pebs_format(intel, 0xf);
	attach(intel, &ops);
}

/* On a hybrid CPU, leaf 0xA lists what all cores have in common. */
static void list_common(struct model_x86 *x86, unsigned int general)
{
	model_x86_set_cpuid(x86, PERFMON_ID, PERFMON_COUNTERS, general);
	model_x86_set_cpuid(x86, PERFMON_ID, PERFMON_EVENTS_LISTED, 7);
	model_x86_set_cpuid(x86, PERFMON_EVENTS_MISSING, UINT32_MAX, 0);
	model_x86_set_cpuid(x86, PERFMON_FIXED_MAP, UINT32_MAX, 0x7);
	model_x86_set_cpuid(x86, PERFMON_FIXED, PERFMON_FIXED_COUNTERS, 3);
}

/* InstLatx64's CPUID dumps of Arrow Lake H. */
void model_intel_be_arrow_lake(struct model_intel *intel, struct pebs *pebs)
{
	list_common(intel->x86, 8);
	pebs->format = 5;
	set_pebs_format(intel, pebs->format);
	if (!(intel->events & BIT(10))) /* Crestmont */
		return;
	model_x86_set_cpuid(intel->x86, LEAF_23_SELECT_FIELDS, UINT32_MAX, BITS(1, 0));
	intel->select_bits |= SELECT_EQUAL | SELECT_UNIT_MASK_2;
}

static enum model_answer metrics_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct part *part = part_of(unit);

	if (!model_x86_allows(part->intel->x86, reg))
		return MODEL_NOT_MINE;
	if (reg == IA32_PERF_GLOBAL_CTRL)
		*value = part->intel->global_control | part->metrics_enabled;
	else if (reg == PERF_METRICS || reg == RDPMC_METRICS)
		*value = 0;
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

static enum model_answer metrics_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	enum model_answer answer;

	if (reg != IA32_PERF_GLOBAL_CTRL)
		return MODEL_NOT_MINE;
	answer = model_ask_write(unit->below, reg, value & ~GLOBAL_METRICS);
	if (answer == MODEL_DONE)
		part_of(unit)->metrics_enabled = value & GLOBAL_METRICS;
	return answer;
}

/* Intel erratum RPL018, and InstLatx64's CPUID dumps. */
void model_intel_be_raptor_lake(struct model_intel *intel, struct pebs *pebs)
{
	static const struct model_unit_ops ops = { .read = metrics_read, .write = metrics_write };

	(void)pebs;
	list_common(intel->x86, 6);
	model_x86_set_cpuid(intel->x86, LEAF_23_OFFERED, UINT32_MAX, 0);
	if (!intel->small_core)
		attach(intel, &ops);
}
