/* Ways of causing an event, so that a rule can be crossed with each of them. */
#pragma once

#include "tests/support/counting.h"

#define SOURCE_LIMIT 3

/* Whether this CPU can run the workload at that level, with a known number of the event. */
bool workload_suits(const struct test_case *tc, const struct workload *work, enum level level);
/* How many more of the event one loop may cause on a healthy machine. */
uint64_t excess_per_loop(const struct test_case *tc, const struct workload *work);

/* A short user-level job, and what it adds to a user-only counter. */
struct source {
	struct job job;
	struct range adds;
};

/*
 * A plain loop first, then loops that a hypervisor intercepts or emulates: it counts those by
 * other means. Leaves the counter as calibrate_job() does. Returns how many.
 */
unsigned int find_sources(struct test_case *tc, struct source list[SOURCE_LIMIT]);
/* A workload that must cause the event. */
const struct workload *workload_causing(enum event_id event);
