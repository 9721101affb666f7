/* One trial: start a counter near a carry, work, pause it, work again, and judge it. */
#pragma once

#include "tests/support/crossing/design.h"
#include "tests/support/sources.h"

/* For `.needs` of a test that runs trials. */
#define TRIAL_NEEDS (CAN_COUNT | CAN_STEP | CAN_FILTER)

/* What the trials of one case share. Zero it first. */
struct trial_sources {
	struct event_source list[EVENT_CONDITIONAL_BRANCHES + 1][SOURCE_LIMIT];
	unsigned int count[EVENT_CONDITIONAL_BRANCHES + 1];
};

/* It counts, holds and carries, and flags only a wrap. */
void trial_count(struct test_case *tc, const struct trial *trial, struct trial_sources *sources);
/* The same with the interrupt enabled: a wrap interrupts once, and no other carry does. */
void trial_interrupt(struct test_case *tc, const struct trial *trial,
		     struct trial_sources *sources);
/* A silent modifier is still in force after the pause. */
void trial_stay_silent(struct test_case *tc, const struct trial *trial);

/* How a PMU is made to freeze on overflow, once the test has switched that on. */
struct freeze {
	uint64_t counters;	/* those that cause a freeze, and are frozen by it */
	bool needs_interrupt;	/* their interrupt enable must be set */
	bool is_global_disable; /* the freeze clears the global enables */
	/* Ends the freeze of these counters, and clears tc->counter's flag. */
	void (*release)(struct test_case *tc, uint64_t running);
};

/* Runs trials in which a wrap freezes the counter and a second one, until they are released. */
void trial_all_freezes(struct test_case *tc, const struct freeze *freeze);
