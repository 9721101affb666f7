/* Workloads that cause an event, so that a test can check its rule with each of them. */
#pragma once

#include "tests/support/counting.h"

#define SOURCE_LIMIT 3

/* Whether this CPU can run the workload at that level, with a known number of the event. */
bool workload_suits(const struct test_case *tc, const struct workload *work, enum level level);
/* How many extra events one iteration may cause on a healthy machine. */
uint64_t excess_per_loop(const struct test_case *tc, const struct workload *work);
/*
 * Checks that `loops` more iterations than `shorter`, whose least count was `base`, add just their
 * own events; or none, unless their level is `counted`. An error that grows with the work fails.
 */
void expect_slope(struct test_case *tc, const struct job *shorter, uint64_t base, uint64_t loops,
		  bool counted);

/* A short user-level job, and what it adds to a user-only counter. */
struct event_source {
	struct job job;
	struct range adds;
};

/*
 * Lists a plain loop, then loops that a hypervisor intercepts or emulates, since it counts those in
 * software. Leaves the counter as calibrate_job() does. Returns how many.
 */
unsigned int find_event_sources(struct test_case *tc, struct event_source list[SOURCE_LIMIT]);
/* A workload that must cause the event. */
const struct workload *workload_causing(enum event_id event);
