#include "drivers/pmu/x86_64/intel/intel.h"

#define PERFMON_LEAF_HAS_EVENTS BIT(3) /* leaf 0x23 EAX */
#define PERFMON_LEAF_EVENTS	CPUID(0x23, 3, 0)

/* From Ice Lake on, and on older cores with SMT off, memory events work only on these. */
#define MEMORY_EVENT_COUNTERS BITS(3, 0)

/* Intel SDM vol. 3B, "Pre-defined Architectural Performance Events", in leaf 0xA's order. */
static const struct {
	enum event_id id;
	uint64_t code;
} architectural[] = {
	{ EVENT_CYCLES, EVENT_CODE(0x3c, 0x00) },
	{ EVENT_INSTRUCTIONS, EVENT_CODE(0xc0, 0x00) },
	{ EVENT_REFERENCE_CYCLES, EVENT_CODE(0x3c, 0x01) },
	{ EVENT_CACHE_REFERENCES, EVENT_CODE(0x2e, 0x4f) },
	{ EVENT_CACHE_MISSES, EVENT_CODE(0x2e, 0x41) },
	{ EVENT_BRANCHES, EVENT_CODE(0xc4, 0x00) },
	{ EVENT_BRANCH_MISSES, EVENT_CODE(0xc5, 0x00) },
	{ EVENT_SLOTS, EVENT_CODE(0xa4, 0x01) },
};

/* A fixed counter past these has a meaning that we do not know, so it is given no event. */
static const enum event_id fixed_events[] = { EVENT_INSTRUCTIONS, EVENT_CYCLES,
					      EVENT_REFERENCE_CYCLES, EVENT_SLOTS };

/* Family 6 models, with the codes that libpfm4's tables and rr agree on. */
static const struct design {
	uint8_t models[24];
	uint64_t conditional_branches, loads, stores;
} designs[] = {
	/* Nehalem, Westmere */
	{ { 0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f },
	  EVENT_CODE(0xc4, 0x01),
	  EVENT_CODE(0x0b, 0x01),
	  EVENT_CODE(0x0b, 0x02) },
	/* Sandy Bridge to Comet Lake */
	{ { 0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56, 0x4e, 0x5e,
	    0x55, 0x8e, 0x9e, 0xa5, 0xa6 },
	  EVENT_CODE(0xc4, 0x01),
	  EVENT_CODE(0xd0, 0x81),
	  EVENT_CODE(0xd0, 0x82) },
	/* Big cores from Ice Lake to Granite Rapids */
	{ { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7, 0x8f, 0xcf, 0x97, 0x9a, 0xb7, 0xba, 0xbf,
	    0xaa, 0xac, 0xb5, 0xad, 0xae },
	  EVENT_CODE(0xc4, 0x11),
	  EVENT_CODE(0xd0, 0x81),
	  EVENT_CODE(0xd0, 0x82) },
	/* Silvermont to Tremont */
	{ { 0x37, 0x4d, 0x4c, 0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c }, EVENT_CODE(0xc4, 0x7e), 0, 0 },
};

static const struct design *find_design(struct pmu *pmu)
{
	const struct cpu_model *model = &x86_of(pmu)->model;

	/* The small cores of a hybrid CPU share the big ones' model number, and not their codes. */
	if (!cpu_model_events_wanted() || model->vendor != VENDOR_INTEL || model->family != 6 ||
	    model->small_core)
		return NULL;
	for (const struct design *design = designs; design < designs + ARRAY_SIZE(designs);
	     design++)
		for (const uint8_t *listed = design->models; *listed; listed++)
			if (*listed == model->model)
				return design;
	return NULL;
}

uint64_t intel_listed_events(struct pmu *pmu)
{
	/* Zhaoxin fills in leaf 0xA, yet Linux uses other codes for all events but this one. */
	const uint64_t instructions = BIT(1);
	uint64_t listed = low_bits(field_get(PERFMON_ID_EVENTS, pmu_read(pmu, PERFMON_ID))) &
			  ~pmu_read(pmu, PERFMON_MISSING_EVENTS);

	if (x86_of(pmu)->model.vendor == VENDOR_ZHAOXIN)
		return listed & instructions;
	/* On a hybrid CPU, leaf 0xA has only the events of all cores. */
	if (intel_perfmon_subleaves(pmu) & PERFMON_LEAF_HAS_EVENTS)
		return pmu_read(pmu, PERFMON_LEAF_EVENTS);
	return listed;
}

void intel_offer_events(struct pmu *pmu)
{
	uint64_t listed = intel_listed_events(pmu);
	const struct design *design = find_design(pmu);
	uint64_t events = BIT(EVENT_RAW), memory_events = 0;

	for (size_t bit = 0; bit < ARRAY_SIZE(architectural); bit++) {
		pmu->code[architectural[bit].id] = architectural[bit].code;
		if (listed & BIT(bit))
			events |= BIT(architectural[bit].id);
	}
	if (design) {
		pmu->code[EVENT_CONDITIONAL_BRANCHES] = design->conditional_branches;
		pmu->code[EVENT_LOADS] = design->loads;
		pmu->code[EVENT_STORES] = design->stores;
		events |= BIT(EVENT_CONDITIONAL_BRANCHES);
		memory_events = design->loads ? BIT(EVENT_LOADS) | BIT(EVENT_STORES) : 0;
	}
	for_each_bit(n, pmu->present & GENERAL_COUNTERS)
		pmu->counter[n].events =
			events | (BIT(n) & MEMORY_EVENT_COUNTERS ? memory_events : 0);
	for (size_t n = 0; n < ARRAY_SIZE(fixed_events); n++)
		if (pmu->present & BIT(FIRST_FIXED + n))
			pmu->counter[FIRST_FIXED + n].events = BIT(fixed_events[n]);
}
