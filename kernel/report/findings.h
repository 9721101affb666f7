/* The failures so far, with each that follows another folded under its cause. */
#pragma once

#include "kernel/runner/result.h"

#define FINDING_LIMIT 32 /* further ones are only counted */

struct finding {
	const struct target *target;
	const struct test *test;
	bool is_known;
	char text[200]; /* where it failed, the check and its values */
	char failed_on[120], rerun[240];
	unsigned int followers;	  /* failed tests */
	char follower_names[400]; /* without their PMU; it ends in "..." if they do not fit */
};

struct findings {
	struct finding finding[FINDING_LIMIT]; /* in the order of the run */
	unsigned int kept;
	unsigned int faults, known_faults;	 /* tests that failed by themselves */
	unsigned int followers, known_followers; /* tests that failed after those */
	unsigned int deviating;			 /* tests with a deviation */
};

extern struct findings findings;

/* A test that fails in several passes counts once. */
void findings_add(const struct test_result *result);
/* Prints the `# cause:` lines and the totals. */
void findings_report(void);
