/*
 * Knights Corner (Xeon Phi x100). The registers are those of Intel's "Xeon Phi Coprocessor
 * Performance Monitoring Units" (327357), as Linux, libpfm4 and LIKWID use them.
 */
#include "drivers/pmu/x86_64/counters.h"

#define KNC_FAMILY   0xb
#define KNC_MODEL    1
#define KNC_COUNTERS 2
#define KNC_WIDTH    40

#define PERF_CNT(n)	     MSR(0x20 + (n))
#define PERF_EVT_SEL(n)	     MSR(0x28 + (n))
#define PERF_SPFLT_CONTROL   MSR(0x2c)
#define PERF_GLOBAL_STATUS   MSR(0x2d)
#define PERF_GLOBAL_OVF_CTRL MSR(0x2e)
#define PERF_GLOBAL_CTRL     MSR(0x2f)

#define L2_UMASK       0x10
#define FIRST_L2_EVENT 0xc3

#define MANUAL(topic) ("Intel Xeon Phi Coprocessor Performance Monitoring Units, " topic)

static const struct {
	enum event_id id;
	uint8_t code;
} events[] = {
	{ EVENT_INSTRUCTIONS, 0x16 }, { EVENT_BRANCHES, 0x12 },
	{ EVENT_CYCLES, 0x2a },	      { EVENT_LOADS, 0x00 },
	{ EVENT_STORES, 0x01 },	      { EVENT_BRANCH_MISSES, 0x2b },
	{ EVENT_CACHE_MISSES, 0x29 }, { EVENT_CACHE_REFERENCES, 0x28 },
};

static void add_counter(struct pmu *pmu, unsigned int n)
{
	x86_add_counter(
		pmu, n,
		x86_general_counter(PERF_EVT_SEL(n), PERF_CNT(n), EVTSEL_EVENT | EVTSEL_UMASK),
		KNC_WIDTH, KNC_WIDTH);
	pmu->counter[n].events = BIT(EVENT_RAW);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		pmu->counter[n].events |= BIT(events[i].id);
		pmu->code[events[i].id] = events[i].code;
	}
	pmu_add_register(pmu,
			 (struct reg_desc){ .name = "IA32_PerfEvtSel%u",
					    .reg = PERF_EVT_SEL(n),
					    .writable = BITS(18, 0) | EVTSEL_INT | BITS(31, 22),
					    .role = ROLE_CONTROL,
					    .counter = (int8_t)n,
					    .index = (uint8_t)n });
	pmu_add_register(pmu, (struct reg_desc){ .name = "IA32_PerfCnt%u",
						 .reg = PERF_CNT(n),
						 .writable = low_bits(KNC_WIDTH),
						 .role = ROLE_COUNT,
						 .counter = (int8_t)n,
						 .index = (uint8_t)n });
}

static const char *knc_probe(struct pmu *pmu)
{
	struct x86_pmu *x86 = x86_of(pmu);

	/* On any other CPU these MSR numbers mean other things. */
	x86_identify(pmu);
	if (x86->model.vendor != VENDOR_INTEL || x86->model.family != KNC_FAMILY ||
	    x86->model.model != KNC_MODEL)
		return "the CPU is not a Knights Corner (Intel family 0xb, model 1)";

	x86->control = PERF_GLOBAL_CTRL;
	x86->status = PERF_GLOBAL_STATUS;
	x86->acknowledge = PERF_GLOBAL_OVF_CTRL;
	x86->unmask_lvt = true;
	for (unsigned int n = 0; n < KNC_COUNTERS; n++)
		add_counter(pmu, n);
	pmu_add_shared(pmu, "IA32_PERF_GLOBAL_CTRL", PERF_GLOBAL_CTRL, ROLE_CONTROL, pmu->present);
	pmu_add_shared(pmu, "IA32_PERF_GLOBAL_STATUS", PERF_GLOBAL_STATUS, ROLE_STATUS, 0);
	pmu_add_shared(pmu, "PERF_SPFLT_CONTROL", PERF_SPFLT_CONTROL, ROLE_CONTROL, 0);
	pmu_add_feature(pmu, "counters", KNC_COUNTERS);
	pmu_add_feature(pmu, "width", KNC_WIDTH);
	x86_finish_probe(pmu);
	return NULL;
}

/* With the filter on, user code could stop the counters. */
static const char *knc_claim(struct pmu *pmu)
{
	pmu_write(pmu, PERF_SPFLT_CONTROL, 0);
	return NULL;
}

static bool knc_select(struct pmu *pmu, unsigned int n, const struct event_spec *spec)
{
	/* The L2 cache and snoop events reach counter 0 alone. */
	if (n != 0 && spec->id == EVENT_RAW && field_get(EVTSEL_UMASK, spec->code) == L2_UMASK &&
	    field_get(EVTSEL_EVENT, spec->code) >= FIRST_L2_EVENT)
		return false;
	return x86_select(pmu, n, spec);
}

static unsigned int knc_aliases(struct pmu *pmu, unsigned int n, struct alias list[ALIAS_LIMIT])
{
	(void)pmu;
	list[0] = (struct alias){ .name = "IA32_PerfCnt",
				  .reg = PERF_CNT(n),
				  .write_bits = KNC_WIDTH };
	list[1] = (struct alias){ .name = "RDPMC", .reg = RDPMC(n), .for_user = true };
	return 2;
}

#pragma GCC diagnostic ignored "-Woverride-init"
static const struct pmu_driver knc_driver = {
	X86_OPERATIONS,
	.name = "knc",
	.caps = X86_CAPS,
	.features = "counters,width",
	.state_size = sizeof(struct x86_pmu),
	.manual = {
		[TOPIC_DISCOVERY] = MANUAL("core PMU"),
		[TOPIC_REGISTERS] = MANUAL("core PMU registers"),
		[TOPIC_CONTROL] = MANUAL("event select and global control"),
		[TOPIC_EVENTS] = MANUAL("core events"),
		[TOPIC_OVERFLOW] = MANUAL("global status and overflow control"),
		[TOPIC_INTERRUPTS] = MANUAL("overflow interrupts"),
		[TOPIC_PRIVILEGE] = MANUAL("event select"),
	},
	.probe = knc_probe,
	.claim = knc_claim,
	.reset = x86_reset,
	.select = knc_select,
	.aliases = knc_aliases,
};

REGISTER(pmu_drivers, &knc_driver);
