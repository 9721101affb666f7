/* One interleaving on the IBS model: samples and NMIs are placed in stepped driver code. */
#pragma once

#include "drivers/model/x86_64/sweep.h"
#include "tests/x86_64/race/ibs_protocols.h"

/* Each but the first begins with the units running. */
enum body { BODY_START, BODY_STOP, BODY_RESTART, BODY_TWO_STOPS };

enum source { FROM_FETCH = IBS_FETCH, FROM_OP = IBS_OP, FROM_CORE, FROM_ELSEWHERE, FROM_NOWHERE };

/* Where two boundaries, x and y, put the first source's sample and NMI, and the second's. */
enum pattern {
	PATTERN_ALONE,	   /* sample at x, NMI at y; no second */
	PATTERN_TOGETHER,  /* both samples at x, and their NMIs merge at y */
	PATTERN_TWO_NMIS,  /* sample at the start, NMI at y; the second and its NMI at x */
	PATTERN_OVERTAKEN, /* both at x; the second's NMI at y, the first's after the end */
	PATTERN_BOTH_LATE, /* the first at x, the second at y; both NMIs after the end */
};

struct scenario {
	enum body body;
	enum pattern pattern;
	enum source source[2];
	bool throttles; /* at the first sample */
};

/* Which boundaries x and y take. */
enum grain {
	GRAIN_COARSE, /* those after a register access or a change of a flag */
	GRAIN_FINE_Y, /* y takes every instruction; code can see a sample only in an access */
	GRAIN_FINE,   /* both do */
};

struct search {
	struct test_case *tc;
	const struct ibs_protocol *protocol;
	enum grain grain;

	/* Of all plays so far. */
	uint64_t trials, lost, late, swallowed;
	/* Of the latest play. */
	uint64_t x, y, violations;
};

/* Routes the core counter's NMI, and takes over the model's latency. */
void search_open(struct search *search, struct test_case *tc, const struct ibs_protocol *protocol);
/* Plays each x and y until one shows a flaw among `wanted`. False if none does. */
bool scenario_search(struct search *search, const struct scenario *scenario, uint64_t wanted);
/* Plays the latest x and y again, and puts each step in the report. */
void scenario_tell(struct search *search, const struct scenario *scenario, const char *title);
