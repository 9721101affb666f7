/* What this CPU's PMUv3 has. Big and little cores differ, so each CPU asks for itself. */
#include "drivers/pmu/armv8/armv8.h"
#include "drivers/pmu/errata.h"

enum { PMUVER_NONE = 0, PMUVER_V3P1 = 4, PMUVER_V3P4, PMUVER_V3P5, PMUVER_OTHER = 0xf };

#define EL0_WITH_AARCH32 2
/* Longer than any run, and small enough that signed sums of periods cannot overflow. */
#define LONGEST_PERIOD BIT(62)

/* PC_WRITE_RETIRED may leave out branches that are not taken, so it cannot stand in. */
static const struct {
	enum event_id id;
	enum armv8_event code;
} common_events[] = {
	{ EVENT_INSTRUCTIONS, ARMV8_INST_RETIRED },  { EVENT_BRANCHES, ARMV8_BR_RETIRED },
	{ EVENT_CYCLES, ARMV8_CPU_CYCLES },	     { EVENT_LOADS, ARMV8_LD_RETIRED },
	{ EVENT_STORES, ARMV8_ST_RETIRED },	     { EVENT_BRANCH_MISSES, ARMV8_BR_MIS_PRED },
	{ EVENT_CACHE_REFERENCES, ARMV8_L1D_CACHE }, { EVENT_CACHE_MISSES, ARMV8_L1D_CACHE_REFILL },
};

bool armv8_has_event(const struct pmu *pmu, unsigned int code)
{
	unsigned int number = code & ~ARMV8_SECOND_RANGE;

	return number < ARMV8_COMMON_EVENTS &&
	       (armv8_of(pmu)->events[number != code] & BIT(number));
}

uint64_t armv8_event_field(const struct pmu *pmu)
{
	return armv8_of(pmu)->revision >= 1 ? PMEVTYPER_EVENT : PMEVTYPER_EVENT_V3;
}

uint64_t armv8_filter(const struct pmu *pmu, unsigned int levels)
{
	bool at_el2 = armv8_of(pmu)->at_el2;

	return (levels & IN_USER ? 0 : PMEVTYPER_U) |
	       (levels & (at_el2 ? IN_GUEST : IN_KERNEL) ? 0 : PMEVTYPER_P) |
	       (at_el2 && (levels & IN_KERNEL) ? PMEVTYPER_NSH : 0);
}

static unsigned int revision_of(unsigned int pmuver)
{
	switch (pmuver) {
	case PMUVER_V3P1:
		return 1;
	case PMUVER_V3P4:
		return 4;
	case PMUVER_V3P5:
		return 5;
	default:
		return pmuver < PMUVER_V3P1 ? 0 : pmuver;
	}
}

static uint64_t find_events(struct pmu *pmu)
{
	struct armv8 *arm = armv8_of(pmu);
	uint64_t first = pmu_read(pmu, PMCEID0_EL0), second = pmu_read(pmu, PMCEID1_EL0);
	uint64_t offered = BIT(EVENT_RAW);

	arm->events[0] = (uint32_t)first | second << 32;
	if (arm->revision >= 1)
		arm->events[1] = first >> 32 | (second & BITS(63, 32));
	for (size_t i = 0; i < ARRAY_SIZE(common_events); i++) {
		pmu->code[common_events[i].id] = common_events[i].code;
		if (armv8_has_event(pmu, common_events[i].code))
			offered |= BIT(common_events[i].id);
	}
	return offered;
}

static void add_counter(struct pmu *pmu, unsigned int n, uint64_t events, unsigned int width)
{
	pmu->present |= BIT(n);
	pmu->counter[n] = (struct counter){ .events = events,
					    .width = width,
					    .min_period = 1,
					    .max_period = MIN(BIT(width - 1), LONGEST_PERIOD),
					    .period_step = 1 };
}

/* The enables are unknown after a reset, but PMCR.E is 0. */
static uint64_t running_counters(struct pmu *pmu)
{
	const struct armv8 *arm = armv8_of(pmu);
	uint64_t allowed = pmu_read(pmu, PMCR_EL0) & PMCR_E ? pmu->present : 0;

	if (arm->at_el2) {
		uint64_t mdcr = pmu_read(pmu, MDCR_EL2);
		uint64_t upper = low_bits(arm->event_counters) & ~low_bits(mdcr & MDCR_HPMN);

		allowed = (allowed & ~upper) | (mdcr & MDCR_HPME ? upper : 0);
	}
	return pmu_read(pmu, PMCNTENSET_EL0) & allowed;
}

static void describe_counter(struct pmu *pmu, unsigned int n)
{
	const struct armv8 *arm = armv8_of(pmu);
	bool cycles = n == CYCLE_COUNTER;
	/* Outside the two common ranges, an unsupported event number need not read back. */
	uint64_t event = (ARMV8_COMMON_EVENTS - 1) | (ARMV8_SECOND_RANGE & armv8_event_field(pmu));
	uint64_t filter = PMEVTYPER_P | PMEVTYPER_U | (arm->at_el2 ? PMEVTYPER_NSH : 0);
	struct reg_desc desc = { .name = cycles ? "PMCCFILTR_EL0" : "PMEVTYPER%u_EL0",
				 .reg = PMEVTYPER_EL0(n),
				 .role = ROLE_CONTROL,
				 .writable = filter | (cycles ? 0 : event),
				 .counter = (int8_t)n,
				 .index = n };

	pmu_add_register(pmu, desc);
	desc.name = cycles ? "PMCCNTR_EL0" : "PMEVCNTR%u_EL0";
	desc.reg = armv8_count_register(n);
	desc.role = ROLE_COUNT;
	desc.writable = low_bits(pmu->counter[n].width);
	pmu_add_register(pmu, desc);
}

static void describe_registers(struct pmu *pmu)
{
	const struct armv8 *arm = armv8_of(pmu);
	uint64_t modes = (arm->has_aarch32 ? PMCR_D | PMCR_LC : 0) |
			 (arm->revision >= 5 ? PMCR_LP : 0) | (arm->revision >= 7 ? PMCR_FZO : 0);

	pmu_add_shared(pmu, "PMCEID0_EL0", PMCEID0_EL0, ROLE_IDENTITY, 0);
	pmu_add_shared(pmu, "PMCEID1_EL0", PMCEID1_EL0, ROLE_IDENTITY, 0);
	if (arm->at_el2)
		pmu_add_shared(pmu, "MDCR_EL2", MDCR_EL2, ROLE_CONTROL, 0);
	pmu_add_shared(pmu, "PMCR_EL0", PMCR_EL0, ROLE_CONTROL, PMCR_E | modes);
	pmu_add_shared(pmu, "PMCNTENSET_EL0", PMCNTENSET_EL0, ROLE_SET_ONLY, 0);
	pmu_add_shared(pmu, "PMINTENSET_EL1", PMINTENSET_EL1, ROLE_SET_ONLY, 0);
	pmu_add_shared(pmu, "PMOVSSET_EL0", PMOVSSET_EL0, ROLE_STATUS, 0);
	pmu_add_shared(pmu, "PMUSERENR_EL0", PMUSERENR_EL0, ROLE_CONTROL, PMUSERENR_ALL);
	/* The number of a missing counter need not read back. */
	pmu_add_shared(pmu, "PMSELR_EL0", PMSELR_EL0, ROLE_CONTROL, 0);
	for_each_bit(n, pmu->present)
		describe_counter(pmu, n);
}

static void add_features(struct pmu *pmu, unsigned int width)
{
	const struct armv8 *arm = armv8_of(pmu);

	pmu_add_feature(pmu, "version", 3);
	pmu_add_feature(pmu, "revision", arm->revision);
	pmu_add_feature(pmu, "counters", arm->event_counters);
	pmu_add_feature(pmu, "width", width);
	pmu_add_feature(pmu, "fixed", 1);
	pmu_add_feature(pmu, "instructions", armv8_has_event(pmu, ARMV8_INST_RETIRED));
	pmu_add_feature(pmu, "chain", armv8_has_event(pmu, ARMV8_CHAIN));
	pmu_add_feature(pmu, "freeze", arm->revision >= 7);
	pmu_add_feature(pmu, "el2", arm->at_el2);
	/* Not the line's number: SPIs differ, and the report groups CPUs with equal features. */
	pmu_add_feature(pmu, "interrupt", arm->line != 0);
}

const char *armv8_what_is_missing(const struct pmu *pmu)
{
	bool has_line = armv8_of(pmu)->line;

	if (armv8_has_event(pmu, ARMV8_INST_RETIRED))
		return has_line ? NULL : "firmware names no PMU interrupt";
	return has_line ? "PMCEID lists no INST_RETIRED, as under QEMU without -icount"
			: "firmware names no PMU interrupt, and PMCEID lists no INST_RETIRED";
}

/* One guarded read, which tells a CPU without a PMU from a hypervisor that hides one. */
static const char *why_absent(struct pmu *pmu)
{
	uint64_t pmcr;

	if (pmu_try_read(pmu, PMCR_EL0, &pmcr) != TRAP_NONE)
		return "ID_AA64DFR0_EL1.PMUVer is 0, and PMCR_EL0 is undefined";
	return pmcr ? "ID_AA64DFR0_EL1.PMUVer is 0, yet PMCR_EL0 holds a value: the PMU is hidden"
		    : "ID_AA64DFR0_EL1.PMUVer is 0, and PMCR_EL0 reads as 0: the PMU is switched off";
}

const char *armv8_probe(struct pmu *pmu)
{
	struct armv8 *arm = armv8_of(pmu);
	unsigned int pmuver = field_get(DFR0_PMUVER, pmu_read(pmu, ID_AA64DFR0_EL1));

	if (pmuver == PMUVER_NONE)
		return why_absent(pmu);
	if (pmuver == PMUVER_OTHER)
		return "ID_AA64DFR0_EL1.PMUVer is 15: this PMU is the vendor's own, not PMUv3";

	arm->workarounds.direct = pmu->io;
	arm->revision = revision_of(pmuver);
	arm->event_counters = field_get(PMCR_N, pmu_read(pmu, PMCR_EL0));
	arm->line = pmu_read(pmu, LINE_OF_PMU);
	arm->line_is_edge = arm->line && pmu_read(pmu, LINE_IS_EDGE);
	arm->at_el2 = field_get(CURRENT_EL_NUMBER, pmu_read(pmu, CURRENT_EL)) == 2;
	arm->has_aarch32 = field_get(PFR0_EL0, pmu_read(pmu, ID_AA64PFR0_EL1)) == EL0_WITH_AARCH32;

	uint64_t events = find_events(pmu), midr = pmu_read(pmu, MIDR_EL1);
	unsigned int width = arm->revision >= 5 ? 64 : 32;

	for (unsigned int n = 0; n < arm->event_counters; n++)
		add_counter(pmu, n, events, width);
	add_counter(pmu, CYCLE_COUNTER, BIT(EVENT_CYCLES), 64);
	pmu->held = running_counters(pmu);
	pmu->caps = pmu->driver->caps & ~(arm->line ? 0 : CAN_INTERRUPT);
	pmu->why_not = armv8_what_is_missing(pmu);
	errata_apply(pmu, (struct cpu_model){ .vendor = VENDOR_ARM,
					      .family = field_get(MIDR_IMPLEMENTER, midr),
					      .model = field_get(MIDR_PART, midr) });
	add_features(pmu, width);
	describe_registers(pmu);
	return NULL;
}
