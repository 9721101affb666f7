/*
 * Asking the host to save and restore this machine. The request is a line of the report, and the
 * answer a letter on the serial port, so neither touches the PMU.
 */
#pragma once

#include "tests/support/counting.h"

enum request { REQUEST_PAUSE, REQUEST_SNAPSHOT, REQUEST_LIVE, REQUEST_RESET, REQUEST_COUNT };
enum answer { ANSWER_NONE, ANSWER_YES, ANSWER_NO };

/* From migrate=. */
bool restore_wanted(void);
bool reset_wanted(void);

/* Boot CPU only, outside tests. ANSWER_NONE if none comes in time. */
enum answer host_ask(const char *request);

/* One save and restore. prepare() and check() run on one CPU at a time. */
struct trial {
	void (*prepare)(struct run *run, unsigned int round);
	/* Runs with interrupts masked, as they then stay until the restore. May be NULL. */
	void (*last_step)(struct run *run);
	void (*check)(struct run *run, unsigned int round);
	unsigned int rounds;
	size_t notes_size;
};

/* For SCOPE_TOGETHER: each round of the trial, from a reset PMU, across each wanted restore. */
void across_restores(struct run *run, const struct trial *trial);
/* This CPU's notes, which last from prepare() to check(). */
void *trial_notes(struct run *run);
/* Such as "after live migration", for detail(). */
const char *restore_step(struct run *run);

/* Declares `n`, and makes each counter in turn the one under test. */
#define for_each_counter(run, n)         \
	for_each_bit(n, (run)->counters) \
		if (use_counter(run, n))
