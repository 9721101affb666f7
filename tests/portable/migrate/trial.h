/* Taking all CPUs through a save and restore together. */
#pragma once

#include "tests/portable/migrate/host.h"
#include "tests/support/counting.h"

/* One save and restore. prepare() and check() run on one CPU at a time. */
struct trial {
	void (*prepare)(struct test_case *tc, unsigned int round);
	/* Runs with interrupts masked, as they then stay until the restore. May be NULL. */
	void (*last_step)(struct test_case *tc);
	void (*check)(struct test_case *tc, unsigned int round);
	unsigned int rounds;
	size_t notes_size;
};

/* For SCOPE_TOGETHER: each round of the trial, from a reset PMU, across each wanted restore. */
void across_restores(struct test_case *tc, const struct trial *trial);
/* This CPU's notes, which last from prepare() to check(). */
void *trial_notes(struct test_case *tc);
/* Such as "after live migration", for detail(). */
const char *restore_step(struct test_case *tc);

/* Declares `n`, and makes each counter in turn the one under test. */
#define for_each_counter(tc, n)         \
	for_each_bit(n, (tc)->counters) \
		if (use_counter(tc, n))
