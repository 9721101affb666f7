/* One test on one target: what all CPUs found, and the one result that is printed for it. */
#pragma once

#include "kernel/failure.h"
#include "kernel/observer.h"
#include "kernel/plan.h"

struct round {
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
void round_conclude(struct round *round, struct history *history, bool quiet);
/* The first test that checked nothing, or NULL. */
const char *first_empty_test(void);
