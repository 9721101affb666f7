/* A trial is one run of a scenario. scenario.c runs it, and violations.c checks the result. */
#pragma once

#include "tests/x86_64/ibs/race/scenario.h"

/* The boundaries at which a sample or overflow is raised, and at which its NMI arrives. */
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
	struct ibs_sampler sampler[IBS_UNITS];
	uint64_t samples_before[IBS_UNITS];
	struct pmu *core_pmu;
	unsigned int core_counter;
	struct listener core_listener;

	volatile bool starting;
	uint64_t starts, stops;		/* calls of the driver's start and stop */
	uint64_t core_due, core_served; /* overflows of the core counter */
	uint64_t foreign;		/* NMIs injected that no PMU caused */
	uint64_t violations;		/* BIT(VIOLATION_...) */

	const char *title; /* of the timeline; NULL for none */
	uint64_t logged_flags[IBS_UNITS];
};

#define log_step(trial, ...)                                                     \
	do {                                                                     \
		if ((trial)->title)                                              \
			note_timeline((trial)->tc, (trial)->title, __VA_ARGS__); \
	} while (0)

static inline struct ibs_unit *unit_of(const struct trial *trial, unsigned int n)
{
	return &ibs_of(trial->tc->pmu)->unit[n];
}

/* Adds to trial->violations. `unknown` is the number of NMIs that no handler claimed. */
void ibs_trial_find_violations(struct trial *trial, uint64_t unknown);
