/* One play of a scene: what ibs_scene.c stages, and ibs_judge.c looks at afterwards. */
#pragma once

#include "tests/race/x86_64/ibs_scene.h"

struct cue {
	uint64_t raise_at, arrive_at;
	bool raised;
};

struct play {
	struct model_sweep sweep;
	struct search *search;
	const struct scene *scene;
	struct run *run;
	struct model_core *core;
	struct cue cue[2];
	uint64_t units;
	struct sampler sampler[IBS_UNITS];
	uint64_t samples_before[IBS_UNITS];
	struct pmu *core_pmu;
	unsigned int core_counter;
	struct listener core_listener;

	volatile bool starting;
	uint64_t starts, stops; /* that the body has made */
	uint64_t core_due, core_served, foreign, flaws;

	const char *title; /* of the timeline; NULL for none */
	uint64_t told_flags[IBS_UNITS];
};

#define tell(play, ...)                                                    \
	do {                                                               \
		if ((play)->title)                                         \
			timeline((play)->run, (play)->title, __VA_ARGS__); \
	} while (0)

static inline struct ibs_unit *unit_of(const struct play *play, unsigned int n)
{
	return &ibs_of(play->run->pmu)->unit[n];
}

/* Adds to `flaws`. `unknown` counts the NMIs that nobody claimed. */
void play_judge(struct play *play, uint64_t unknown);
