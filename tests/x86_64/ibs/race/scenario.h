/*
 * Searches the interleavings of driver code, samples and NMIs on the IBS model. The driver is
 * single-stepped, and a boundary is the point between two of its instructions.
 */
#pragma once

#include "drivers/model/x86_64/sweep.h"
#include "tests/x86_64/ibs/race/protocols.h"

/* The driver calls that are stepped. All but BODY_START begin with the units running. */
enum body { BODY_START, BODY_STOP, BODY_RESTART, BODY_TWO_STOPS };

enum source { FROM_FETCH = IBS_FETCH, FROM_OP = IBS_OP, FROM_CORE, FROM_ELSEWHERE, FROM_NOWHERE };

/* How the boundaries x and y place the sample and the NMI of the first and second source. */
enum pattern {
	PATTERN_ALONE,	   /* sample at x, NMI at y; no second source */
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

/* Which boundaries the search tries for x and y. */
enum grain {
	GRAIN_COARSE, /* those after a register access or a change of a flag */
	GRAIN_FINE_Y, /* y tries every instruction; x need not, as only a read sees a sample */
	GRAIN_FINE,   /* x and y both try every instruction */
};

struct search {
	struct test_case *tc;
	const struct ibs_protocol *protocol;
	enum grain grain;

	/* Totals over all trials so far. */
	uint64_t trials, lost, late, swallowed;
	/* The latest trial. */
	uint64_t x, y, violations;
};

/* Starts a core counter as a second source of NMIs, and takes control of the model's latency. */
void ibs_search_open(struct search *search, struct test_case *tc,
		     const struct ibs_protocol *protocol);
/* Runs a trial for each x and y, until one has a violation in `wanted`. False if none has. */
bool ibs_search_run(struct search *search, const struct scenario *scenario, uint64_t wanted);
/* Repeats the latest trial, and puts its steps in the report as a timeline. */
void ibs_search_log_trial(struct search *search, const struct scenario *scenario,
			  const char *title);
