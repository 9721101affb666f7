/* Following a run: for the screen, and for whatever adds lines to the report. Boot CPU only. */
#pragma once

#include "kernel/main.h"
#include "kernel/runner/test.h"

enum result { RESULT_PASS, RESULT_SKIP, RESULT_KNOWN, RESULT_FAIL, RESULT_ERROR, RESULT_COUNT };

struct test_result {
	const char *name; /* in full */
	const char *pmu;  /* the first part of it, such as "model.intel" */
	const struct test *test;
	enum result result;
	const struct cpuset *ran_on, *failed_on;
	const char *reason; /* of a skip; or the check that failed, with its values */
};

/* Any member may be NULL. Strings and sets last only for the call, except `pmu` and `test`. */
struct observer {
	/* Before the first line of the report, once memory and device_map() work. */
	void (*start)(const struct boot_info *boot);
	/* Each line of the report, without its line feed. */
	void (*line)(const char *text);
	/* Once CPUs are up and PMUs probed. May add to the header with report_comment(). */
	void (*header)(void);
	/* For `list`. May add to it. */
	void (*list)(void);
	/* Before each pass over the tests. */
	void (*pass)(unsigned int number, unsigned int tests);
	void (*test_starts)(const char *name);
	void (*test_ended)(const struct test_result *result);
	/* After the last test. May add to the summary. */
	void (*summary)(void);
	/* After the last line. `cause` is set for ERROR and NO-PMU. */
	void (*verdict)(enum verdict verdict, const char *cause);
};

DECLARE_REGISTRY(observers, struct observer);

#define OBSERVER(...) REGISTER(observers, (&(const struct observer){ __VA_ARGS__ }))

#define notify(hook, ...)                                    \
	do {                                                 \
		for_each_registered(observer, observers)     \
			if (observer->hook)                  \
				observer->hook(__VA_ARGS__); \
	} while (0)
