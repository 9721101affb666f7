/* Taking all CPUs through a save and restore together. */
#pragma once

#include "tests/portable/migrate/host.h"
#include "tests/support/counting.h"

/* What to do around one save and restore. prepare() and check() run on one CPU at a time. */
struct migrate_scenario {
	void (*prepare)(struct test_case *tc, unsigned int variant);
	/* Optional. Runs with interrupts masked, and they stay masked until the restore. */
	void (*last_step)(struct test_case *tc);
	void (*check)(struct test_case *tc, unsigned int variant);
	unsigned int variants;
	size_t notes_size;
};

/* For SCOPE_TOGETHER. Runs each variant, from a reset PMU, across each restore in migrate=. */
void migrate_run_scenario(struct test_case *tc, const struct migrate_scenario *scenario);
/* This CPU's notes, which last from prepare() to check(). */
void *migrate_notes(struct test_case *tc);
/* Such as "after live migration", for case_detail(). */
const char *migrate_restore_name(struct test_case *tc);

/* Declares `n`, and makes each counter in turn the one under test. */
#define for_each_counter(tc, n)         \
	for_each_bit(n, (tc)->counters) \
		if (use_counter(tc, n))
