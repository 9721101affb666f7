/* AMD's core counters: the legacy four, the core extension and PerfMonV2. */
#include "drivers/pmu/x86_64/amd.h"

#define FAMILY_15H_CYCLES_ON   BITS(2, 0)
#define HIGH_EVENT(code, mask) (EVENT_CODE((code) % 256, mask) | (uint64_t)((code) / 256) << 32)

/* Older CPUs keep only two bits of the counter mask. */
#define WRITABLE_SELECT                                                                    \
	(EVTSEL_EVENT | EVTSEL_UMASK | EVTSEL_USR | EVTSEL_OS | EVTSEL_EDGE | EVTSEL_INT | \
	 EVTSEL_EN | EVTSEL_INV | BITS(25, 24))

static const struct model_range with_reference_cycles[] = {
	{ 0x19, 0x10, 0x1f },
	{ 0x19, 0x60, 0xaf },
	{ 0x1a, 0x00, 0xff },
};

static uint64_t event_bits(struct pmu *pmu)
{
	return EVTSEL_EVENT | EVTSEL_UMASK |
	       (x86_of(pmu)->model.family >= 0x10 ? EVTSEL_EVENT_HIGH : 0);
}

static struct x86_counter counter_layout(struct pmu *pmu, unsigned int n)
{
	if (amd_of(pmu)->extended)
		return x86_general_counter(PERF_CTL(n), PERF_CTR(n), event_bits(pmu));
	return x86_general_counter(PERF_LEGACY_CTL(n), PERF_LEGACY_CTR(n), event_bits(pmu));
}

static unsigned int aliases(struct pmu *pmu, unsigned int n, struct alias list[ALIAS_LIMIT])
{
	unsigned int count = 0;

	if (amd_of(pmu)->extended)
		list[count++] = (struct alias){ "PERF_CTR", PERF_CTR(n), .write_bits = AMD_WIDTH };
	if (n < AMD_LEGACY_COUNTERS)
		list[count++] = (struct alias){ "PERF_LEGACY_CTR", PERF_LEGACY_CTR(n),
						.write_bits = AMD_WIDTH };
	list[count++] = (struct alias){ "RDPMC", RDPMC(n), .for_user = true };
	return count;
}

/* No register lists the events. These codes are those of Linux and libpfm4. */
static void offer_events(struct pmu *pmu)
{
	struct cpu_model model = x86_of(pmu)->model;
	uint64_t events = BIT(EVENT_RAW);

	pmu->code[EVENT_CYCLES] = 0x76;
	pmu->code[EVENT_INSTRUCTIONS] = 0xc0;
	pmu->code[EVENT_BRANCHES] = 0xc2;
	pmu->code[EVENT_BRANCH_MISSES] = 0xc3;
	if (cpu_model_events_wanted() && model.family >= FIRST_ZEN) {
		pmu->code[EVENT_CONDITIONAL_BRANCHES] = 0xd1;
		pmu->code[EVENT_LOADS] = EVENT_CODE(0x29, 0x01);
		pmu->code[EVENT_STORES] = EVENT_CODE(0x29, 0x02);
		if (cpu_model_in(with_reference_cycles, ARRAY_SIZE(with_reference_cycles), model))
			pmu->code[EVENT_REFERENCE_CYCLES] = HIGH_EVENT(0x120, 0x01);
	}
	for (unsigned int id = 0; id < EVENT_COUNT; id++)
		if (pmu->code[id])
			events |= BIT(id);
	for_each_bit(n, pmu->present) {
		pmu->counter[n].events = events;
		if (model.family == 0x15 && !(BIT(n) & FAMILY_15H_CYCLES_ON))
			pmu->counter[n].events &= ~BIT(EVENT_CYCLES);
	}
}

static void describe_registers(struct pmu *pmu)
{
	uint64_t writable = WRITABLE_SELECT | event_bits(pmu) |
			    (x86_of(pmu)->model.family > 0x10 ? EVTSEL_CMASK : 0);

	if (x86_of(pmu)->control) {
		pmu_add_shared(pmu, "PerfCntrGlobalCtl", PERF_CNTR_GLOBAL_CTL, ROLE_CONTROL,
			       pmu->present & ~pmu->held);
		pmu_add_shared(pmu, "PerfCntrGlobalStatus", PERF_CNTR_GLOBAL_STATUS, ROLE_STATUS,
			       0);
	}
	for_each_bit(n, pmu->present) {
		struct x86_counter counter = x86_of(pmu)->layout[n];

		pmu_add_register(pmu, (struct reg_desc){ "PerfEvtSel%u", counter.select, writable,
							 .counter = n, .index = n });
		pmu_add_register(pmu,
				 (struct reg_desc){ "PerfCtr%u", counter.count, .role = ROLE_COUNT,
						    .counter = n, .index = n });
	}
}

static const char *probe(struct pmu *pmu)
{
	struct amd_pmu *amd = amd_of(pmu);
	struct x86_pmu *x86 = &amd->x86;
	unsigned int counters;

	x86_identify(pmu);
	if (x86->model.vendor != VENDOR_AMD)
		return "this is not an AMD CPU";
	amd->extended = x86_cpuid(pmu, AMD_FEATURES) & AMD_FEATURES_CORE_EXT;
	counters = amd->extended ? AMD_CORE_COUNTERS : AMD_LEGACY_COUNTERS;
	if (x86_cpuid(pmu, AMD_PERFMON) & AMD_PERFMON_V2) {
		amd->extended = true;
		counters = field_get(AMD_PERFMON_COUNTERS, pmu_read(pmu, AMD_PERFMON_SHAPE));
		x86->control = PERF_CNTR_GLOBAL_CTL;
		x86->status = PERF_CNTR_GLOBAL_STATUS;
		x86->acknowledge = PERF_CNTR_GLOBAL_STATUS_CLR;
		x86->set_status = PERF_CNTR_GLOBAL_STATUS_SET;
		/* Half of Zen 4 lists the LBR and not the freeze, which needs newer microcode. */
		if (pmu_read(pmu, AMD_PERFMON) & (AMD_PERFMON_LBR_V2 | AMD_PERFMON_FREEZE))
			x86->status_extras = AMD_STATUS_FREEZE_BITS;
	}
	for (unsigned int n = 0; n < counters; n++)
		x86_add_counter(pmu, n, counter_layout(pmu, n), AMD_WIDTH, AMD_WIDTH);
	offer_events(pmu);
	describe_registers(pmu);
	pmu_add_feature(pmu, "version", x86->control ? 2 : 1);
	pmu_add_feature(pmu, "counters", counters);
	pmu_add_feature(pmu, "width", AMD_WIDTH);
	pmu_add_feature(pmu, "core_extension", amd->extended);
	pmu_add_feature(pmu, "global", x86->control != 0);
	x86_finish_probe(pmu);
	/* A hypervisor emulates the status, so the CPU's erratum does not reach a guest. */
	if (has_erratum(pmu, ERRATUM_ZEN4_STATUS) && !pmu->in_guest)
		x86->status_legal = ~pmu->present;
	return NULL;
}

/* No CPUID bit covers the legacy counters, so they are there if any of them keeps a write. */
static const char *claim(struct pmu *pmu)
{
	bool traps = true;

	if (amd_of(pmu)->extended || pmu->held)
		return NULL;
	for_each_bit(n, pmu->usable) {
		uint64_t before;

		if (pmu_try_read(pmu, PERF_LEGACY_CTR(n), &before) != TRAP_NONE ||
		    pmu_try_write(pmu, PERF_LEGACY_CTR(n), before ^ BITS(15, 0)) != TRAP_NONE)
			continue;
		traps = false;
		if (pmu_read(pmu, PERF_LEGACY_CTR(n)) != before)
			return NULL;
	}
	return traps ? "CPUID shows no counter extension, and the legacy counters raise #GP"
		     : "CPUID shows no counter extension, and the legacy counters drop writes";
}

/* Counters of ring 0 count the SMI handler too, and no register counts the SMIs. */
static bool disturbances(struct pmu *pmu, uint64_t *count)
{
	(void)pmu;
	*count = 0;
	return false;
}

static const struct pmu_driver amd_driver = {
	.name = "amd",
	.caps = X86_CAPS,
	.features = "version,counters,width,core_extension,global",
	.state_size = sizeof(struct amd_pmu),
	.manual = {
		[TOPIC_DISCOVERY] = "AMD APM vol. 2, Detecting Hardware Support for Performance Counters",
		[TOPIC_REGISTERS] = "AMD APM vol. 2, Performance Counter MSRs",
		[TOPIC_CONTROL] = "AMD APM vol. 2, Using Performance Counters",
		[TOPIC_EVENTS] = "AMD Processor Programming Reference, Core Performance Monitor Counters",
		[TOPIC_OVERFLOW] = "AMD APM vol. 2, Using Performance Counters",
		[TOPIC_INTERRUPTS] = "AMD APM vol. 2, Performance Monitor Counter Interrupts",
		[TOPIC_PRIVILEGE] = "AMD APM vol. 2, Performance Counter MSRs; vol. 3, RDPMC",
	},
	.probe = probe,
	.claim = claim,
	.reset = x86_reset,
	.aliases = aliases,
	.disturbances = disturbances,
	X86_OPERATIONS,
};

REGISTER(pmu_drivers, &amd_driver);
