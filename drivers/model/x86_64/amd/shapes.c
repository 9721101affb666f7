/* The CPUs that the AMD model can be, and how each describes itself. */
#include "drivers/model/core/shape.h"
#include "drivers/model/x86_64/amd/amd.h"
#include "drivers/model/x86_64/amd/layout.h"

#define FEATURES	       CPUID_ECX(0x80000001)
#define FEATURES_SVM	       BIT(2)
#define FEATURES_EXTENDED_APIC BIT(3)
#define FEATURES_CORE_COUNTERS BIT(23)
#define PERFMON_FEATURES       CPUID_EAX(0x80000022)
#define PERFMON_V2	       BIT(0)
#define PERFMON_SIZES	       CPUID_EBX(0x80000022)
#define PERFMON_COUNTERS       BITS(3, 0)

MODEL_SHAPE(amd_legacy, "Family 10h: four counters, at the legacy addresses alone");
MODEL_SHAPE(amd_bulldozer, "Family 15h: six counters, of which three count cycles");
MODEL_SHAPE(amd_core, "Family 17h: six counters, and no global registers");

static const struct design designs[] = {
	{ amd_legacy, 0x10, 0x04, LEGACY_COUNTERS, false },
	{ amd_bulldozer, FAMILY_BULLDOZER, 0x30, CORE_COUNTERS, false },
	{ amd_core, FAMILY_ZEN, 0x31, CORE_COUNTERS, false },
};

static const struct design usual = { NULL, 0x19, 0x11, CORE_COUNTERS, true };

MODEL_FAULT(amd_absent_looks_present, "A7", "model.amd.count.alive",
	    "The PMU is switched off, and its legacy registers still keep what is written");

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
	if (design->has_global_registers) {
		model_x86_set_cpuid(amd->x86, PERFMON_FEATURES, PERFMON_V2, 1);
		model_x86_set_cpuid(amd->x86, PERFMON_SIZES, PERFMON_COUNTERS,
				    design->counters + has_fault(amd, amd_counters_overstated));
	}
}

void model_amd_build(struct model_core *core)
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
	amd->switched_off = fault_chosen(amd_absent_looks_present);
	amd->x86 = model_x86_attach(core, &identity);
	amd->x86->has_extended_lvts = true;
	amd_attach_registers(core, amd);
	model_bank_add_counters(&amd->bank, low_bits(design->counters), WIDTH, true);
	amd->global_control = amd->bank.present;
	describe(amd);
}

MODEL(amd, model_amd_build, MODEL_X86_SPACES);
