#include <string.h>

#include "arch/x86_64/signature.h"
#include "drivers/pmu/x86_64/counters.h"

/* Intel SDM vol. 2A, "CPUID". */
#define FEATURES_HYPERVISOR BIT(31)
#define CORE_GENERATION	    BITS(23, 0) /* leaf 0x1A EAX: the native model ID */

void x86_identify(struct pmu *pmu)
{
	struct cpu_model *model = &x86_of(pmu)->model;
	uint64_t signature = pmu_read(pmu, CPUID_EAX(1)), core;
	const uint32_t vendor[] = { pmu_read(pmu, CPUID_EBX(0)), pmu_read(pmu, CPUID_EDX(0)),
				    pmu_read(pmu, CPUID_ECX(0)) };

	if (!memcmp(vendor, "GenuineIntel", sizeof(vendor)))
		model->vendor = VENDOR_INTEL;
	else if (!memcmp(vendor, "AuthenticAMD", sizeof(vendor)) ||
		 !memcmp(vendor, "HygonGenuine", sizeof(vendor)))
		model->vendor = VENDOR_AMD;
	else if (!memcmp(vendor, "CentaurHauls", sizeof(vendor)) ||
		 !memcmp(vendor, "  Shanghai  ", sizeof(vendor)))
		model->vendor = VENDOR_ZHAOXIN;
	model->family = signature_family(signature);
	model->model = signature_model(signature);
	pmu->in_guest = pmu_read(pmu, CPUID_ECX(1)) & FEATURES_HYPERVISOR;
	core = model->vendor == VENDOR_INTEL ? x86_cpuid(pmu, CORE_ID) : 0;
	if (field_get(CORE_TYPE, core) == CORE_TYPE_SMALL)
		model->small_core = BIT(MIN(field_get(CORE_GENERATION, core), 7U));
}

uint64_t x86_cpuid(struct pmu *pmu, reg_t word)
{
	uint64_t leaf = field_get(CPUID_LEAF, word);

	return leaf <= pmu_read(pmu, CPUID_EAX(leaf & BITS(31, 30))) ? pmu_read(pmu, word) : 0;
}
