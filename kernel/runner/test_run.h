/* One test on one target: what all CPUs found, and the one result that is printed for it. */
#pragma once

#include "kernel/report/failure.h"
#include "kernel/report/observer.h"
#include "kernel/runner/plan.h"

struct test_run {
	struct target *target;
	const struct test *test;
	char name[TEST_NAME_LIMIT];
	struct cpuset asked, answered, ran_on, failed_on;
	struct failure_group failures;
	unsigned int passed, empty, retries;
	bool partly_skipped;
	char reason[400]; /* of a skip */
};

/* How many results of each kind have been printed. */
extern unsigned int result_counts[RESULT_COUNT];

/* Decides, records and prints. If `quiet`, only a failure that was not printed before. */
void test_run_conclude(struct test_run *test_run, struct history *history, bool quiet);
/* The first test that checked nothing, or NULL. */
const char *first_empty_test(void);
