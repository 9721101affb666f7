/*
 * A group of counters that measure the same workload. They count ring 3 only, so they cover the
 * same instructions even on a PMU that cannot start them all with one write.
 */
#pragma once

#include "tests/support/x86_64/steps.h"

#define COUNTER_GROUP_LIMIT 4

struct counter_group {
	unsigned int count;
	unsigned int counter[COUNTER_GROUP_LIMIT];
	uint64_t delta[COUNTER_GROUP_LIMIT]; /* the increase during the latest
						counter_group_measure() */
};

/* Starts the first free counter in `among` that can count the event. False if there is none. */
bool counter_group_add(struct test_case *tc, struct counter_group *group, uint64_t among,
		       enum event_id event);
/* Changes the event code and modifiers of a running general counter, in one write. */
void counter_group_set_code(struct test_case *tc, struct counter_group *group, unsigned int which,
			    uint64_t code);
void counter_group_measure(struct test_case *tc, struct counter_group *group,
			   const struct workload *work, uint64_t loops);
/* Stops the counters and empties the group. */
void counter_group_stop(struct test_case *tc, struct counter_group *group);
/* Allows 1/16 plus 64, for two counts of cycles that begin and end a few cycles apart. */
void expect_near(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected);
