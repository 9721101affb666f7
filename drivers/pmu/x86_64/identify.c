#include <string.h>

#include "drivers/pmu/x86_64/counters.h"

/* Intel SDM vol. 2A, "CPUID". */
#define SIGNATURE		  CPUID_EAX(1)
#define SIGNATURE_MODEL		  BITS(7, 4)
#define SIGNATURE_FAMILY	  BITS(11, 8)
#define SIGNATURE_EXTENDED_MODEL  BITS(19, 16)
#define SIGNATURE_EXTENDED_FAMILY BITS(27, 20)
#define FEATURES_HYPERVISOR	  BIT(31)

void x86_identify(struct pmu *pmu)
{
	struct cpu_model *model = &x86_of(pmu)->model;
	uint64_t signature = pmu_get(pmu, SIGNATURE);
	const uint32_t vendor[] = { pmu_get(pmu, CPUID_EBX(0)), pmu_get(pmu, CPUID_EDX(0)),
				    pmu_get(pmu, CPUID_ECX(0)) };

	if (!memcmp(vendor, "GenuineIntel", sizeof(vendor)))
		model->vendor = VENDOR_INTEL;
	else if (!memcmp(vendor, "AuthenticAMD", sizeof(vendor)) ||
		 !memcmp(vendor, "HygonGenuine", sizeof(vendor)))
		model->vendor = VENDOR_AMD;
	model->family = field_get(SIGNATURE_FAMILY, signature);
	model->model = field_get(SIGNATURE_MODEL, signature);
	if (model->family >= 6)
		model->model += 16 * field_get(SIGNATURE_EXTENDED_MODEL, signature);
	if (model->family == 0xf)
		model->family += field_get(SIGNATURE_EXTENDED_FAMILY, signature);
	pmu->in_guest = pmu_get(pmu, CPUID_ECX(1)) & FEATURES_HYPERVISOR;
}

uint64_t x86_cpuid(struct pmu *pmu, reg_t word)
{
	uint64_t leaf = field_get(CPUID_LEAF, word);

	return leaf <= pmu_get(pmu, CPUID_EAX(leaf & BITS(31, 30))) ? pmu_get(pmu, word) : 0;
}
