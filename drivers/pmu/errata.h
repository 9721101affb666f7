/* Known errata and minimum periods, in one table. */
#pragma once

#include "drivers/pmu/pmu.h"

enum erratum_id {
	ERRATUM_NONE,
	ERRATUM_ATOM_INSTRUCTIONS,
	ERRATUM_ATOM_BRANCHES,
	ERRATUM_CORE_2_CPUID,
	ERRATUM_NEHALEM_FIRST_COUNT,
	ERRATUM_NEHALEM_MISPREDICTS,
	ERRATUM_SHORT_PERIODS,
	ERRATUM_PRECISE_INSTRUCTIONS,
	ERRATUM_SIBLING_LEAK,
	ERRATUM_TSX_COUNTER_3,
	ERRATUM_UNSAFE_PEBS,
	ERRATUM_ZEN_LOCKS,
	ERRATUM_ZEN4_STATUS,
	ERRATUM_IBS_420,
	ERRATUM_IBS_718,
	ERRATUM_IBS_FETCH_COUNT,
	ERRATUM_IBS_1197,
	ERRATUM_IBS_1293,
	ERRATUM_ARM_BRANCHES,
	ERRATUM_A53_INSTRUCTIONS,
	ERRATUM_AMPERE_LOADS,
	ERRATUM_LATE_PEBS,
	ERRATUM_GOLDMONT_FREEZE,
	ERRATUM_COUNT
};

enum vendor { VENDOR_OTHER, VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM, VENDOR_ZHAOXIN };

/* On Arm, the vendor is VENDOR_ARM, and MIDR_EL1 gives the family (implementer) and model (part).
 */
struct cpu_model {
	enum vendor vendor;
	unsigned int family, model;
	uint8_t small_core; /* Intel's: the bit of its generation in CPUID leaf 0x1A; else 0 */
};

struct model_range {
	uint16_t family, first, last;
};

struct erratum {
	const char *name; /* as errata= and the report spell it */
	const char *effect, *source;
	enum vendor vendor;
	struct model_range cpus[20];
	uint8_t small_cores;  /* generations that have it too, in a hybrid CPU of any model */
	uint64_t overcounted; /* events that may read up to a tenth too high */
	uint64_t avoided;     /* events that the driver does not offer */
	uint64_t min_period;
};

extern const struct erratum errata[ERRATUM_COUNT];

/* Sets pmu->errata from the CPU model or from errata=. Call it once counter[] is filled in. */
void errata_apply(struct pmu *pmu, struct cpu_model model);
bool errata_overcount(const struct pmu *pmu, enum event_id event);
/* Whether drivers may offer events chosen by CPU model number, which a hypervisor can invent. */
bool cpu_model_events_wanted(void);
/* The list ends after `size` entries, or at a zeroed entry. */
bool cpu_model_in(const struct model_range *list, size_t size, struct cpu_model model);

static inline bool has_erratum(const struct pmu *pmu, enum erratum_id id)
{
	return pmu->errata & BIT(id);
}
