/* One play of a scene: what ibs_scenario.c stages, and ibs_judge.c looks at afterwards. */
#pragma once

#include "tests/x86_64/race/ibs_scenario.h"

struct injection {
	uint64_t raise_at, arrive_at;
	bool raised;
};

struct trial {
	struct model_sweep sweep;
	struct search *search;
	const struct scenario *scenario;
	struct test_case *tc;
	struct model_core *core;
	struct injection injection[2];
	uint64_t units;
	struct sampler sampler[IBS_UNITS];
	uint64_t samples_before[IBS_UNITS];
	struct pmu *core_pmu;
	unsigned int core_counter;
	struct listener core_listener;

	volatile bool starting;
	uint64_t starts, stops; /* that the body has made */
	uint64_t core_due, core_served, foreign, violations;

	const char *title; /* of the timeline; NULL for none */
	uint64_t told_flags[IBS_UNITS];
};

#define tell(trial, ...)                                                    \
	do {                                                                \
		if ((trial)->title)                                         \
			timeline((trial)->tc, (trial)->title, __VA_ARGS__); \
	} while (0)

static inline struct ibs_unit *unit_of(const struct trial *trial, unsigned int n)
{
	return &ibs_of(trial->tc->pmu)->unit[n];
}

/* Adds to `flaws`. `unknown` counts the NMIs that nobody claimed. */
void trial_judge(struct trial *trial, uint64_t unknown);
