#include "drivers/pmu/errata.h"

#include "lib/glob.h"
#include "lib/list.h"
#include "lib/options.h"

/* clang-format off */
#define INTEL(model)	{ 6, model, model }
#define FAMILY(family)	{ family, 0, 0xff }
#define NEHALEM		INTEL(0x1a), { 6, 0x1e, 0x1f }, INTEL(0x2e)
#define WESTMERE	INTEL(0x25), INTEL(0x2c), INTEL(0x2f)
#define SANDY_BRIDGE	INTEL(0x2a), INTEL(0x2d)
#define IVY_BRIDGE	INTEL(0x3a), INTEL(0x3e)
#define HASWELL		INTEL(0x3c), INTEL(0x3f), { 6, 0x45, 0x46 }
#define BROADWELL	INTEL(0x3d), INTEL(0x47), INTEL(0x4f), INTEL(0x56)
#define SKYLAKE		INTEL(0x4e), INTEL(0x55), INTEL(0x5e), INTEL(0x8e), INTEL(0x9e)
#define ATOM_SERVERS	INTEL(0x4d), INTEL(0x5f), INTEL(0x86), INTEL(0xaf), INTEL(0xb6)
#define OLDER_ATOMS	INTEL(0x1c), INTEL(0x37), INTEL(0x4c), INTEL(0x5c), INTEL(0x7a), \
			INTEL(0x96), INTEL(0x9c), INTEL(0xbe), { 6, 0x26, 0x27 }, \
			{ 6, 0x35, 0x36 }, INTEL(0x4a), INTEL(0x5a)
/* Generations of small cores: Tremont is 0, Crestmont 2 and Darkmont 4. */
#define UP_TO_CRESTMONT	BITS(2, 0)
#define UP_TO_DARKMONT	BITS(4, 0)
#define EARLY_ZEN_3	{ 0x19, 0, 0x0f }
#define ARM(part)	{ 0x41, part, part }
#define QUALCOMM(part)	{ 0x51, part, part }
/* Qualcomm sells these cores as Kryo, under its own implementer code. */
#define CORTEX_A53	ARM(0xd03), QUALCOMM(0x801)
#define CORTEX_A55	ARM(0xd05), QUALCOMM(0x803), QUALCOMM(0x805)
#define CORTEX_A75	ARM(0xd0a), QUALCOMM(0x802)

const struct erratum errata[ERRATUM_COUNT] = {
	[ERRATUM_ATOM_INSTRUCTIONS] = {
		"atom-instructions", "far transfers and guest exits add to instructions retired",
		"Intel erratum SRF7; kvm-unit-tests 3ffdf39c",
		VENDOR_INTEL, { ATOM_SERVERS, OLDER_ATOMS, INTEL(0xdd) }, UP_TO_DARKMONT,
		.overcounted = BIT(EVENT_INSTRUCTIONS) },
	[ERRATUM_ATOM_BRANCHES] = {
		"atom-branches", "far transfers and guest exits add to branches retired",
		"Intel errata SRF7, MTL013, ARL011; kvm-unit-tests 3ffdf39c",
		VENDOR_INTEL, { ATOM_SERVERS, OLDER_ATOMS }, UP_TO_CRESTMONT,
		.overcounted = BIT(EVENT_BRANCHES) },
	[ERRATUM_CORE_2_CPUID] = {
		"core2-cpuid", "CPUID counts as a branch", "V. Weaver's determinism study",
		VENDOR_INTEL, { INTEL(0x0f), { 6, 0x16, 0x17 }, INTEL(0x1d) } },
	[ERRATUM_NEHALEM_FIRST_COUNT] = {
		"nehalem-first-count", "a newly programmed counter may not count",
		"Intel errata AAK100, AAP53, BD53", VENDOR_INTEL, { NEHALEM, WESTMERE } },
	[ERRATUM_NEHALEM_MISPREDICTS] = {
		"nehalem-mispredicts", "mispredicted branches are counted wrongly",
		"Intel erratum AAJ80", VENDOR_INTEL, { NEHALEM },
		.avoided = BIT(EVENT_BRANCH_MISSES) },
	[ERRATUM_SHORT_PERIODS] = {
		"short-periods", "periods below 32 cause an interrupt storm",
		"Linux 44d3bbb6f5e5, 25dfc9e357af",
		VENDOR_INTEL, { NEHALEM, HASWELL }, .min_period = 32 },
	[ERRATUM_PRECISE_INSTRUCTIONS] = {
		"precise-instructions", "event C0 with unit mask 01 needs a period of 128 or more",
		"Intel errata HSW11, BDM11, BDM55", VENDOR_INTEL, { HASWELL, BROADWELL } },
	[ERRATUM_SIBLING_LEAK] = {
		"sibling-leak", "events D0 to D3 leak into the sibling thread's counter",
		"Intel errata BJ122, BV98, HSD29",
		VENDOR_INTEL, { SANDY_BRIDGE, IVY_BRIDGE, HASWELL },
		.avoided = BIT(EVENT_LOADS) | BIT(EVENT_STORES) },
	[ERRATUM_TSX_COUNTER_3] = {
		"tsx-counter-3", "a transaction corrupts general counter 3",
		"Linux arch/x86/events/intel/core.c; LIKWID issue 224", VENDOR_INTEL, { SKYLAKE } },
	[ERRATUM_UNSAFE_PEBS] = {
		"unsafe-pebs", "PEBS can hang the machine", "Linux arch/x86/events/intel/core.c",
		VENDOR_INTEL, { INTEL(0x0f), SANDY_BRIDGE } },
	[ERRATUM_LATE_PEBS] = {
		"late-pebs", "the PEBS interrupt may come one record late",
		"Intel errata AR64, W127", VENDOR_INTEL, { INTEL(0x0f), INTEL(0x16) } },
	[ERRATUM_GOLDMONT_FREEZE] = {
		"goldmont-freeze", "the freeze on an interrupt needs updated microcode",
		"Linux's intel_counter_freezing_quirk()",
		VENDOR_INTEL, { INTEL(0x5c), INTEL(0x5f), INTEL(0x7a) } },
	[ERRATUM_ZEN_LOCKS] = {
		"zen-locks", "work that is rolled back after a locked instruction is counted",
		"rr issue 2034",
		VENDOR_AMD, { FAMILY(0x17), FAMILY(0x18), FAMILY(0x19), FAMILY(0x1a) } },
	[ERRATUM_ZEN4_STATUS] = {
		"zen4-status", "old microcode sets reserved bits of the global status",
		"Linux 599522d9d2e1", VENDOR_AMD, { { 0x19, 0x10, 0x1f }, { 0x19, 0x60, 0xaf } } },
	[ERRATUM_IBS_420] = {
		"ibs-420", "disabling IBS can leave an interrupt that cannot be cleared",
		"AMD erratum 420", VENDOR_AMD, { FAMILY(0x10) } },
	[ERRATUM_IBS_718] = {
		"ibs-718", "three bits of op data 3 are never cleared", "AMD erratum 718",
		VENDOR_AMD, { { 0x15, 0, 0x1f } } },
	[ERRATUM_IBS_FETCH_COUNT] = {
		"ibs-fetch-count", "only an enable edge resets the fetch count",
		"Linux arch/x86/events/amd/ibs.c", VENDOR_AMD,
		{ FAMILY(0x16), FAMILY(0x17), FAMILY(0x18) } },
	[ERRATUM_IBS_1197] = {
		"ibs-1197", "fetch samples can have address 0", "AMD erratum 1197",
		VENDOR_AMD, { EARLY_ZEN_3 } },
	[ERRATUM_IBS_1293] = {
		"ibs-1293", "op data 2 and the L2-miss bit are wrong for prefetches",
		"AMD erratum 1293", VENDOR_AMD, { EARLY_ZEN_3 } },
	[ERRATUM_ARM_BRANCHES] = {
		"arm-branches", "Cortex-A55, A75, A520 and Neoverse E1 count too many branches",
		"rr src/PerfCounters.cc and pull request 4091",
		VENDOR_ARM, { CORTEX_A55, CORTEX_A75, ARM(0xd4a), ARM(0xd80) },
		.overcounted = BIT(EVENT_BRANCHES) },
	[ERRATUM_A53_INSTRUCTIONS] = {
		"a53-instructions", "immediate branches may add to instructions retired",
		"Cortex-A53 erratum 855827", VENDOR_ARM, { CORTEX_A53 },
		.overcounted = BIT(EVENT_INSTRUCTIONS) },
	[ERRATUM_AMPERE_LOADS] = {
		"ampere-loads", "loads retired are counted wrongly",
		"AmpereOne erratum AC03_CPU_52", VENDOR_ARM, { { 0xc0, 0xac3, 0xac3 } },
		.avoided = BIT(EVENT_LOADS) },
};
/* clang-format on */

static const char *assumed;
static unsigned int catalog;

static const char *parse_errata(const struct option *option, const char *value)
{
	for_each_entry(name, length, value) {
		bool known =
			glob_matches(name, length, "auto") || glob_matches(name, length, "none");

		for (unsigned int id = ERRATUM_NONE + 1; id < ERRATUM_COUNT; id++)
			known |= glob_matches(name, length, errata[id].name);
		if (!known)
			return "expected auto, none, or names of errata as `list` prints them";
	}
	return option_list(option, value);
}

OPTION(.name = "errata", .form = "auto|none|NAME,...", .parse = parse_errata, .store = &assumed,
       .help = "Errata to assume; auto uses the CPU model number, which a hypervisor may invent. "
	       "Default: auto");

OPTION(.name = "catalog", .form = "model|architectural", .parse = option_choice, .store = &catalog,
       .help = "Whether to also test events that are specific to the CPU model. Default: model");

bool cpu_model_events_wanted(void)
{
	return catalog == 0;
}

bool cpu_model_in(const struct model_range *list, size_t size, struct cpu_model model)
{
	for (; size && list->last; list++, size--)
		if (model.family == list->family && model.model >= list->first &&
		    model.model <= list->last)
			return true;
	return false;
}

void errata_apply(struct pmu *pmu, struct cpu_model model)
{
	bool by_model = !assumed || globs_match(assumed, "auto");

	for (unsigned int id = ERRATUM_NONE + 1; id < ERRATUM_COUNT; id++) {
		const struct erratum *erratum = &errata[id];
		bool listed = cpu_model_in(erratum->cpus, ARRAY_SIZE(erratum->cpus), model) ||
			      (erratum->small_cores & model.small_core);

		if (erratum->vendor != model.vendor ||
		    !((by_model && listed) || globs_match(assumed, erratum->name)))
			continue;
		pmu->errata |= BIT(id);
		for_each_bit(n, pmu->present) {
			struct counter *counter = &pmu->counter[n];

			counter->events &= ~erratum->avoided;
			counter->min_period = MAX(counter->min_period, erratum->min_period);
		}
	}
}

bool errata_overcount(const struct pmu *pmu, enum event_id event)
{
	for_each_bit(id, pmu->errata)
		if (errata[id].overcounted & BIT(event))
			return true;
	return false;
}
