/*
 * A few counters that watch the same work. They count in user mode only, so they see the same
 * window even where no one write starts them all.
 */
#pragma once

#include "tests/support/x86_64/steps.h"

#define WATCHER_LIMIT 4

struct watchers {
	unsigned int count;
	unsigned int counter[WATCHER_LIMIT];
	uint64_t gain[WATCHER_LIMIT]; /* over the latest job */
};

/* Starts one more: the first free one of `among` that counts the event. False if there is none. */
bool add_watcher(struct test_case *tc, struct watchers *watchers, uint64_t among,
		 enum event_id event);
/* Gives a running general counter another event and modifiers, in one write. */
void recode_watcher(struct test_case *tc, struct watchers *watchers, unsigned int which,
		    uint64_t code);
void watchers_measure(struct test_case *tc, struct watchers *watchers, const struct workload *work,
		      uint64_t loops);
/* Stops them all, and forgets them. */
void dismiss_watchers(struct test_case *tc, struct watchers *watchers);
/* For two counts of cycles over the same work, which begin and end a few cycles apart. */
void expect_near(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected);
