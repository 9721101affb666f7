/* The Intel model's shapes: what CPUID reports for each, and how each is built. */
#include "drivers/model/core/shape.h"
#include "drivers/model/x86_64/intel/faults/faults.h"
#include "drivers/model/x86_64/intel/parts.h"
#include "drivers/model/x86_64/lbr/lbr.h"

#define STRUCTURED_SUBLEAVES CPUID(7, 0, 0)
#define STRUCTURED_FEATURES  CPUID(7, 0, 3)
#define STRUCTURED_HYBRID    BIT(15)
#define STRUCTURED_MORE	     CPUID(7, 1, 0)
#define STRUCTURED_LEAF_23   BIT(8)
#define HYBRID_ID	     CPUID_EAX(0x1a)
#define HYBRID_CORE_TYPE     BITS(31, 24)
#define HYBRID_GENERATION    BITS(23, 0)
#define CORE_TYPE_ATOM	     0x20
#define CORE_TYPE_CORE	     0x40
#define EXTENDED_SUBLEAVES   CPUID(0x23, 0, 0)
#define EXTENDED_GENERAL     CPUID(0x23, 1, 0)
#define EXTENDED_FIXED	     CPUID(0x23, 1, 1)
#define EXTENDED_EVENTS	     CPUID(0x23, 3, 0)

/* Leaf 0xA reports at most this many general counters; leaf 0x23 reports the rest. */
#define MOST_COUNTERS_IN_LEAF_A 8U

MODEL_SHAPE(intel_v1, "Version 1: two 40-bit counters, and no global registers");
MODEL_SHAPE(intel_v2, "Version 2: two general and three fixed counters of 40 bits");
MODEL_SHAPE(intel_v3, "Version 3: four general counters, without full-width writes");
MODEL_SHAPE(intel_v4, "Version 4: four general and three fixed counters");
MODEL_SHAPE(intel_v6,
	    "Version 6: ten general counters, also at the MSR addresses that version 6 adds");
MODEL_SHAPE(intel_future, "An unknown CPU of version 9, with 16 general counters of 56 bits");
MODEL_SHAPE(intel_holes, "Gaps among the general and the fixed counters, and missing events");
MODEL_SHAPE(intel_single, "One general counter, and no fixed one");
MODEL_SHAPE(intel_hybrid, "Odd CPUs are small cores, with other counters and events");
MODEL_SHAPE(intel_late_pebs,
	    "A Celeron of Core 2's time, whose PEBS interrupt comes one record late");
MODEL_SHAPE(intel_zhaoxin,
	    "Zhaoxin's version 2: event codes of its own, and 48-bit counter writes");
MODEL_SHAPE(intel_arch_pebs, "Architectural PEBS: format 15, and no IA32_PEBS_ENABLE");
MODEL_SHAPE(
	intel_arrow_lake,
	"Three kinds of core at version 5, with up to ten general counters and fixed counters 4 to 6, which only leaf 0x23 lists");
MODEL_SHAPE(
	intel_raptor_lake,
	"Even CPUs are big cores with three counters and top-down metrics that no register lists");

struct design {
	const char *shape;
	uint8_t version, cpu_model, core_type;
	uint8_t width, fixed_width;
	uint16_t general, fixed, events;
	void (*finish)(struct model_intel *intel, struct pebs *pebs);
};

static const struct design designs[] = {
	{ intel_v1, 1, 0x0e, 0, 40, 0, 0x3, 0, 0x7f, NULL },
	{ intel_v2, 2, 0x17, 0, 40, 40, 0x3, 0x7, 0x7f, NULL },
	{ intel_v3, 3, 0x2c, 0, 48, 48, 0xf, 0x7, 0x7f, NULL },
	{ intel_v4, 4, 0x9e, 0, 48, 48, 0xf, 0x7, 0x7f, NULL },
	{ intel_v6, 6, 0xbd, CORE_TYPE_CORE, 48, 48, 0x3ff, 0xf, 0xfff, NULL },
	{ intel_future, 9, 0xfe, 0, 56, 52, 0xffff, 0xff, 0xfff, NULL },
	{ intel_holes, 5, 0xfd, 0, 48, 48, 0xdb, 0xd, 0xa7, NULL },
	{ intel_single, 2, 0x17, 0, 40, 0, 0x1, 0, 0x7f, NULL },
	{ intel_hybrid, 5, 0xaa, CORE_TYPE_CORE, 48, 48, 0xff, 0xf, 0xff, NULL },
	{ intel_late_pebs, 2, 0x16, 0, 40, 40, 0x3, 0x7, 0x7f, model_intel_be_late_pebs },
	{ intel_zhaoxin, 2, 0x3b, 0, 48, 48, 0xf, 0x7, 0x7f, model_intel_be_zhaoxin },
	{ intel_arch_pebs, 6, 0xcc, CORE_TYPE_CORE, 48, 48, 0x3ff, 0xf, 0xdff,
	  model_intel_be_arch_pebs },
	{ intel_arrow_lake, 5, 0xc5, CORE_TYPE_CORE, 48, 48, 0x3ff, 0xf, 0xdff,
	  model_intel_be_arrow_lake },
	{ intel_raptor_lake, 5, 0xb7, CORE_TYPE_CORE, 48, 48, 0xff, 0xf, 0xff,
	  model_intel_be_raptor_lake },
};

/* The CPUs of a hybrid shape take its kinds of core in turn. */
static const struct design small_cores[] = {
	{ intel_hybrid, 5, 0xaa, CORE_TYPE_ATOM, 48, 48, 0x3f, 0x7, 0x7f, NULL },
	{ intel_arrow_lake, 5, 0xc5, CORE_TYPE_ATOM, 48, 48, 0xff, 0x77, 0xf7f,
	  model_intel_be_arrow_lake },
	{ intel_arrow_lake, 5, 0xc5, CORE_TYPE_ATOM, 48, 48, 0xff, 0x7, 0x7f,
	  model_intel_be_arrow_lake },
	{ intel_raptor_lake, 5, 0xb7, CORE_TYPE_ATOM, 48, 48, 0x3f, 0x7, 0x7f,
	  model_intel_be_raptor_lake },
};

static const struct design usual = { NULL, 5, 0x8f, 0, 48, 48, 0xff, 0xf, 0xff, NULL };

static const struct design *design_of(const struct model_core *core)
{
	const struct design *design = &usual, *kinds[1 + ARRAY_SIZE(small_cores)];
	unsigned int count = 1;

	for (size_t i = 0; i < ARRAY_SIZE(designs); i++)
		if (shape_chosen_alone(designs[i].shape, design != &usual))
			design = &designs[i];
	kinds[0] = design;
	for (size_t i = 0; i < ARRAY_SIZE(small_cores); i++)
		if (small_cores[i].shape == design->shape)
			kinds[count++] = &small_cores[i];
	return kinds[core->cpu % count];
}

/* The number of counters below the first gap in `mask`. */
static unsigned int contiguous(uint64_t mask)
{
	return lowest_bit(~mask);
}

static bool needs_leaf_23(const struct design *design)
{
	return design->core_type || design->version >= 6 ||
	       design->general != low_bits(contiguous(design->general));
}

static void fill_leaf_a(struct model_x86 *x86, const struct design *design)
{
	unsigned int listed = design->version >= 6 ? 12 : design->version == 5 ? 8 : 7;

	model_x86_set_cpuid(x86, PERFMON_ID, PERFMON_VERSION, design->version);
	model_x86_set_cpuid(x86, PERFMON_ID, PERFMON_COUNTERS,
			    MIN(contiguous(design->general), MOST_COUNTERS_IN_LEAF_A));
	model_x86_set_cpuid(x86, PERFMON_ID, PERFMON_WIDTH, design->width);
	model_x86_set_cpuid(x86, PERFMON_ID, PERFMON_EVENTS_LISTED, listed);
	model_x86_set_cpuid(x86, PERFMON_EVENTS_MISSING, low_bits(listed), ~design->events);
	model_x86_set_cpuid(x86, PERFMON_FIXED, PERFMON_FIXED_COUNTERS, contiguous(design->fixed));
	model_x86_set_cpuid(x86, PERFMON_FIXED, PERFMON_FIXED_WIDTH, design->fixed_width);
	if (design->version >= 5) {
		model_x86_set_cpuid(x86, PERFMON_FIXED_MAP, UINT32_MAX, design->fixed);
		model_x86_set_cpuid(x86, PERFMON_FIXED, PERFMON_ANY_THREAD_RETIRED, 1);
	}
}

static void fill_cpuid(struct model_x86 *x86, const struct design *design)
{
	fill_leaf_a(x86, design);
	model_x86_set_cpuid(x86, FEATURES, FEATURES_PDCM, design->version >= 2);
	if (design->core_type) {
		model_x86_set_cpuid(x86, STRUCTURED_FEATURES, STRUCTURED_HYBRID, 1);
		model_x86_set_cpuid(x86, HYBRID_ID, HYBRID_CORE_TYPE, design->core_type);
		/* Skymont and Lion Cove, the third generation, added the top-down events. */
		model_x86_set_cpuid(x86, HYBRID_ID, HYBRID_GENERATION,
				    design->events > 0xff ? 3 : 2);
	}
	if (needs_leaf_23(design)) {
		model_x86_set_cpuid(x86, STRUCTURED_SUBLEAVES, UINT32_MAX, 1);
		model_x86_set_cpuid(x86, STRUCTURED_MORE, STRUCTURED_LEAF_23, 1);
		model_x86_set_cpuid(x86, EXTENDED_SUBLEAVES, UINT32_MAX, BIT(0) | BIT(1) | BIT(3));
		model_x86_set_cpuid(x86, EXTENDED_GENERAL, UINT32_MAX, design->general);
		model_x86_set_cpuid(x86, EXTENDED_FIXED, UINT32_MAX, design->fixed);
		model_x86_set_cpuid(x86, EXTENDED_EVENTS, UINT32_MAX, design->events);
	}
}

static void define_bits(struct model_intel *intel, const struct design *design)
{
	bool any_thread = design->version == 3 || design->version == 4;

	intel->select_bits = BITS(31, 0) & ~(any_thread ? 0 : SELECT_ANY_THREAD);
	for_each_bit(n, design->fixed)
		intel->fixed_control_bits |=
			field_put(FIXED_CONTROL(n), ~(any_thread ? 0 : FIXED_ANY_THREAD));
	intel->misc_enable = MISC_PERFMON_AVAILABLE | MISC_NO_BTS | MISC_NO_PEBS;
	if (design->version >= 2) {
		intel->debug_control_bits = DEBUG_FREEZE_LBR | DEBUG_FREEZE_COUNTERS;
		intel->status_bits = STATUS_BUFFER | STATUS_CONDITION;
	}
	if (design->version >= 3) {
		intel->capabilities |= CAPABLE_OF_SMM_FREEZE;
		intel->debug_control_bits |= DEBUG_FREEZE_IN_SMM;
		intel->status_bits |= STATUS_UNCORE;
	}
	if (design->version >= 4) {
		intel->capabilities |= CAPABLE_OF_FULL_WIDTH;
		intel->status_bits |=
			STATUS_TRACE | STATUS_LBR_FROZEN | STATUS_COUNTERS_FROZEN | STATUS_ENCLAVE;
	}
}

static void intel_build(struct model_core *core)
{
	const struct design *design = design_of(core);
	const struct model_x86_identity identity = {
		.vendor = "GenuineIntel",
		.family = 6,
		.model = design->cpu_model,
		.stepping = 4,
		.last_leaf = design->version >= 5 ? 0x23 : 0xa,
		.last_extended_leaf = 0x80000008,
	};
	struct model_intel *intel = model_alloc(core, sizeof(*intel));
	struct pebs *pebs;

	intel->x86 = model_x86_attach(core, &identity);
	model_x86_add_faults(intel->x86);
	intel->event_of = model_intel_event_of;
	intel->request_pmi = model_intel_request_pmi;
	intel->x86->lvtpc.masks_itself = true;
	intel->x86->has_smi_count = design->version >= 3;
	intel->version = design->version;
	intel->small_core = design->core_type == CORE_TYPE_ATOM;
	intel->width = design->width;
	intel->fixed_width = design->fixed_width;
	intel->events = design->events;
	fill_cpuid(intel->x86, design);
	define_bits(intel, design);

	model_intel_attach_registers(core, intel);
	model_counters_add(&intel->counters, design->general, design->width, true);
	model_counters_add(&intel->counters, field_put(FIXED_COUNTERS, design->fixed),
			   design->fixed_width, false);
	model_intel_set_global_control(intel, design->general);
	model_intel_add_faults(intel);

	model_intel_attach_firmware(intel);
	pebs = model_intel_attach_pebs(intel);
	model_intel_add_pebs_faults(pebs);
	model_intel_attach_transactions(intel);
	model_intel_add_transaction_faults(intel);
	intel->lbr = model_lbr_attach_intel(intel);
	model_lbr_add_faults(intel->lbr);
	model_intel_add_hypervisor_faults(intel);
	if (design->finish)
		design->finish(intel, pebs);
	model_intel_attach_throttling(intel);
}

MODEL(intel, intel_build, MODEL_X86_SPACES);
