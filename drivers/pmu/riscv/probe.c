/* What the firmware says about itself and about this hart's counters. */
#include "drivers/pmu/riscv/riscv.h"

/* Longer than any run, and small enough that signed sums of periods cannot overflow. */
#define LONGEST_PERIOD BIT(62)
#define VENDOR_THEAD   0x5b7

/* SBI Specification, "SBI Implementation IDs". */
enum { IMPL_XVISOR = 2, IMPL_KVM, IMPL_XEN = 7, IMPL_BHYVE = 11 };

/* A counter whose description makes no sense is left out. The test sbi.counter_info reports it. */
static void add_counter(struct pmu *pmu, unsigned int n, uint64_t info)
{
	struct riscv *hart = riscv_of(pmu);
	uint64_t number = CSR(field_get(INFO_CSR, info)) - HPMCOUNTER(0);
	unsigned int width = field_get(INFO_WIDTH, info) + 1;

	if (info & INFO_FIRMWARE) {
		hart->firmware |= BIT(n);
		pmu->counter[n].mask = UINT64_MAX;
	} else if (number < HPM_COUNTERS && number != TIME) {
		hart->hardware |= BIT(n);
		hart->programmable |= number >= FIRST_PROGRAMMABLE ? BIT(n) : 0;
		hart->counter[n] = (struct riscv_counter){ .number = number, .width = width };
		pmu->counter[n] =
			(struct counter){ .width = width,
					  .min_period = 1,
					  .max_period = MIN(BIT(width - 1), LONGEST_PERIOD),
					  .period_step = 1 };
	}
}

/* Linux knows T-Head's scheme by these three ids. */
static const char *why_no_sampling(struct pmu *pmu)
{
	uint64_t extensions = riscv_of(pmu)->extensions;

	if (extensions & HART_HAS_SSCOFPMF)
		return NULL;
	if (extensions & HART_HAS_XANDESPMU)
		return "the hart has Andes' own overflow scheme (xandespmu), which is not tested";
	if (pmu_read(pmu, SBI_MVENDORID) == VENDOR_THEAD && !pmu_read(pmu, SBI_MARCHID) &&
	    !pmu_read(pmu, SBI_MIMPID))
		return "the hart has T-Head's own overflow scheme (interrupt 17), which is not tested";
	return "the firmware's tables list no Sscofpmf, so the hart counts but cannot sample";
}

static void add_features(struct pmu *pmu, uint64_t implementation)
{
	const struct riscv *hart = riscv_of(pmu);

	pmu_add_feature(pmu, "sbi", field_get(SBI_MAJOR, hart->version));
	pmu_add_feature(pmu, "sbi_minor", field_get(SBI_MINOR, hart->version));
	pmu_add_feature(pmu, "implementation", implementation);
	pmu_add_feature(pmu, "counters", count_bits(hart->programmable));
	if (hart->programmable)
		pmu_add_feature(pmu, "width", hart->counter[lowest_bit(hart->programmable)].width);
	pmu_add_feature(pmu, "fixed", count_bits(hart->hardware & ~hart->programmable));
	pmu_add_feature(pmu, "firmware_counters", count_bits(hart->firmware));
	pmu_add_feature(pmu, "sscofpmf", !!(hart->extensions & HART_HAS_SSCOFPMF));
	pmu_add_feature(pmu, "smcntrpmf", !!(hart->extensions & HART_HAS_SMCNTRPMF));
	pmu_add_feature(pmu, "ssccfg", !!(hart->extensions & HART_HAS_SSCCFG));
	/* The firmware need not switch it on, and a guest's accesses may trap. */
	pmu_add_feature(pmu, "delegation",
			(hart->extensions & HART_HAS_SSCCFG) && pmu_can_read(pmu, SCOUNTINHIBIT));
}

const char *riscv_probe(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);
	uint64_t implementation;

	if (!sbi_try(pmu, SBI_PROBE_EXTENSION, SBI_PMU_EXTENSION).value)
		return "the firmware or hypervisor has no SBI PMU extension";
	hart->version = pmu_read(pmu, SBI_SPEC_VERSION);
	hart->extensions = pmu_read(pmu, HART_EXTENSIONS);
	hart->indexes = pmu_read(pmu, SBI_NUM_COUNTERS);
	for (unsigned int n = 0; n < MIN(hart->indexes, COUNTER_LIMIT); n++) {
		struct sbi_reply info = sbi_try(pmu, SBI_COUNTER_INFO, n);

		if (info.error == SBI_SUCCESS)
			add_counter(pmu, n, info.value);
	}
	if (!hart->hardware && !hart->firmware)
		return "the SBI PMU extension describes no counter";
	implementation = pmu_read(pmu, SBI_IMPL_ID);
	pmu->in_guest = implementation == IMPL_XVISOR || implementation == IMPL_KVM ||
			implementation == IMPL_XEN || implementation == IMPL_BHYVE;
	pmu->present = hart->hardware;
	pmu->why_not = why_no_sampling(pmu);
	add_features(pmu, implementation);
	pmu_add_shared(pmu, "scounteren", SCOUNTEREN, ROLE_CONTROL, 0);
	riscv_add_registers(pmu);
	return NULL;
}
