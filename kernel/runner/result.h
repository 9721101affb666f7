/* What the runner found: the data that it gives to its observers. */
#pragma once

#include "kernel/runner/target.h"
#include "kernel/runner/test.h"
#include "lib/deferred_format.h"

/* How the values of a failure are printed. */
enum comparison { SHOW_NOTHING, SHOW_NUMBERS, SHOW_BITS, SHOW_TRUTH, SHOW_TRAPS };

enum mishap {
	MISHAP_NONE,
	MISHAP_LOST_INTERRUPT,
	MISHAP_HANG,
	MISHAP_LOST_CPU,
	MISHAP_LOST_MACHINE /* in earlier boots, on a CPU that is not known */
};

/* Why one case failed. */
struct failure {
	const char *check;
	enum comparison comparison; /* SHOW_NOTHING: an exception, a hang or an interrupt storm */
	uint64_t observed, least, most;
	bool only_strict; /* a deviation, which strict=on has made a failure */
	bool follows;	  /* it needed a counter that had failed a dependency of the test */
	enum mishap mishap;
	/* An access that trapped unexpectedly; its `pmu` is NULL if there was none. */
	struct io_error io_error;
	struct deferred_format detail;
	unsigned int counter;
	enum event_id event;
	enum delivery delivery;
	enum erratum_id erratum;
	struct register_dump registers;
	struct named_value cpu_registers[FRAME_REGISTERS + 2];
	unsigned int cpu_register_count;
};

/* Of a test's failures, the report shows the first of the highest rank. */
static inline unsigned int failure_rank(const struct failure *failure)
{
	if (failure->mishap == MISHAP_LOST_CPU)
		return 4;
	return (failure->follows ? 0 : 2) + !failure->erratum;
}

/* The failures of one test, over all CPUs. */
struct failure_group {
	const struct failure *shown; /* NULL if the test did not fail */
	unsigned int cpu;	     /* on which `shown` happened */
	uint64_t counters_run, counters_failed;
	unsigned int others; /* cases that failed a different check */
};

/*
 * RESULT_KNOWN: it failed by an erratum, as xfail= says, or following a known failure.
 * RESULT_ERROR: it checked nothing.
 */
enum result { RESULT_PASS, RESULT_SKIP, RESULT_KNOWN, RESULT_FAIL, RESULT_ERROR, RESULT_COUNT };

/* The result of one test on one target, over all CPUs and counters. */
struct test_result {
	const char *name; /* in full, such as "model.intel.count.alive" */
	const char *pmu;  /* the target's name, such as "model.intel" */
	const struct target *target;
	const struct test *test;
	enum result result;
	const struct cpuset *asked, *ran_on, *failed_on;
	const struct cpuset *answered; /* the CPUs that finished it; only their notes are valid */
	struct failure_group failures;
	const struct test *follows; /* the failed test that explains every failure; or NULL */
	unsigned int deviations;    /* different checks that gave one */
	const char *skip_reason;    /* why all or some cases were skipped; empty if none was */
	unsigned int retries;	    /* cases that were repeated because of an SMI */
	bool in_xfail;		    /* xfail= names the test, and may excuse it */
	bool is_new_failure;	    /* RESULT_FAIL or RESULT_ERROR, which no earlier pass gave */
};
