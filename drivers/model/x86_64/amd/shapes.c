/* The AMD model's shapes: what CPUID reports for each, and how each is built. */
#include "drivers/model/core/shape.h"
#include "drivers/model/x86_64/amd/amd.h"
#include "drivers/model/x86_64/amd/layout.h"
#include "drivers/model/x86_64/lbr/lbr.h"

MODEL_SHAPE(amd_legacy, "Family 10h: four counters, at the legacy addresses only");
MODEL_SHAPE(amd_bulldozer, "Family 15h: six counters, of which three count cycles");
MODEL_SHAPE(amd_core, "Family 17h: six counters, and no global registers");
MODEL_SHAPE(amd_zen5, "Family 1Ah: software can set the freeze bits of the global status");

static const struct design designs[] = {
	{ amd_legacy, 0x10, 0x04, LEGACY_COUNTERS, false, false },
	{ amd_bulldozer, FAMILY_BULLDOZER, 0x30, CORE_COUNTERS, false, false },
	{ amd_core, FAMILY_ZEN, 0x31, CORE_COUNTERS, false, false },
	{ amd_zen5, FAMILY_ZEN_5, 0x44, CORE_COUNTERS, true, true },
};

static const struct design usual = { NULL, 0x19, 0x11, CORE_COUNTERS, true, false };

static const struct design *chosen_design(void)
{
	const struct design *design = &usual;

	for (size_t i = 0; i < ARRAY_SIZE(designs); i++)
		if (shape_chosen_alone(designs[i].shape, design != &usual))
			design = &designs[i];
	return model_amd_fault_needs_legacy_shape() ? &designs[0] : design;
}

static void fill_cpuid(struct amd *amd)
{
	const struct design *design = amd->design;

	model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_SVM, 1);
	model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_EXTENDED_APIC, 1);
	model_x86_set_cpuid(amd->x86, FEATURES, FEATURES_CORE_COUNTERS,
			    design->counters > LEGACY_COUNTERS);
	if (design->has_global_registers) {
		model_x86_set_cpuid(amd->x86, PERFMON_FEATURES, PERFMON_V2, 1);
		model_x86_set_cpuid(amd->x86, PERFMON_FEATURES, PERFMON_FREEZE,
				    design->has_freeze_bits ? 3 : 0);
		model_x86_set_cpuid(amd->x86, PERFMON_SIZES, PERFMON_COUNTERS, design->counters);
	}
}

struct model_x86 *model_amd_build(struct model_core *core)
{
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
	model_x86_add_faults(amd->x86);
	amd->x86->has_extended_lvts = true;
	model_amd_attach_registers(core, amd);
	model_counters_add(&amd->counters, low_bits(design->counters), WIDTH, true);
	amd->global_control = amd->counters.present;
	fill_cpuid(amd);
	model_amd_add_faults(amd);
	return amd->x86;
}

static void build(struct model_core *core)
{
	model_lbr_add_faults(model_lbr_attach_amd(model_amd_build(core)));
}

MODEL(amd, build, MODEL_X86_SPACES);
