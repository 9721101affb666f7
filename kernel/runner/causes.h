/* What earlier failures mean for a test: the counters to leave out, and those that explain a miss.
 */
#pragma once

#include "kernel/runner/result.h"

/* Counters of one CPU. All bits are set if the failure named no counter. */
struct doubts {
	uint64_t suspect;   /* they failed a test that this one depends on, directly or not */
	uint64_t ruled_out; /* of those, the ones that are dead or hung */
};

/* Call it before suite_tests[index] runs. The functions below then speak of that test. */
void causes_prepare(const struct target *target, unsigned int index);
struct doubts causes_doubts(unsigned int cpu);
/* The first dependency that has failed, on any CPU; NULL if none has. */
const struct test *causes_first(void);
/* The first test that ruled out one of these counters. */
const struct test *causes_ruled_out_by(unsigned int cpu, uint64_t counters);
/* The index of the first test that explains a failure which follows. */
unsigned int causes_root(unsigned int cpu, const struct failure *failure);
/* Records the counters on which the test has failed by itself. */
void causes_record(unsigned int cpu, struct failed_counters counters);
