/*
 * Hooks that follow a run. The runner prints nothing itself: the report and the screen are both
 * observers. Hooks are called on the boot CPU, in the order of their source files' paths.
 */
#pragma once

#include "kernel/runner/result.h"
#include "kernel/runner/verdict.h"
#include "lib/boot_info.h"

/* One pass over the selected tests. */
struct pass {
	unsigned int number; /* from 1 */
	unsigned int tests;
	bool is_one_of_several;
	bool quiet; /* a later pass of a soak run, in which only new failures are of interest */
};

struct test_start {
	const char *name; /* in full */
	const struct target *target;
	const struct test *test;
	bool selected; /* false: it runs only because other tests need its answer */
};

/* How far a run has come, over all passes. */
struct progress {
	unsigned int pass;
	uint64_t seconds, tests_run, failures;
};

/* Any member may be NULL. Names and CPU sets last only for the call, but a result's `pmu` lasts. */
struct observer {
	/* Before the first line of the report, once memory and device_map() work. */
	void (*start)(const struct boot_info *boot);
	/* For each line of the report, without its line feed. */
	void (*line)(const char *text);
	/* Once CPUs are up and PMUs probed. It may add to the header with report_comment(). */
	void (*header)(void);
	/* For the option `list`. It may add lines. */
	void (*list)(void);
	void (*pass_starts)(const struct pass *pass);
	/* Just before the CPUs run a test. Not called if no CPU can run it. */
	void (*test_starts)(const struct test_start *start);
	/* For each selected test, whether it ran or not. */
	void (*test_ended)(const struct test_result *result);
	/* At intervals in a run with soak= or stretch=, even while a test is running. */
	void (*heartbeat)(const struct progress *progress);
	/* After the last test. It may add to the summary. */
	void (*summary)(void);
	/* After the last line. `cause` is set for ERROR and NO-PMU. */
	void (*verdict)(enum verdict verdict, const char *cause);
};

DECLARE_REGISTRY(observers, struct observer);

#define OBSERVER(...) REGISTER(observers, (&(const struct observer){ __VA_ARGS__ }))

#define observers_notify(hook, ...)                          \
	do {                                                 \
		for_each_registered(observer, observers)     \
			if (observer->hook)                  \
				observer->hook(__VA_ARGS__); \
	} while (0)
