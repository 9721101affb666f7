/* The events under test, and what the tests have found of each. They become the `# event:` lines.
 */
#pragma once

#include "kernel/runner/test.h"
#include "tests/portable/event/list.h"

#define EVENT_LOOPS 500
/* Fewer events than this in EVENT_LOOPS iterations may be chance. */
#define EVENT_SUBSTANTIAL (EVENT_LOOPS / 4)
#define EVENT_KIND_LIMIT  4

/* The count for EVENT_LOOPS more iterations, over several runs on one CPU. */
struct event_slope {
	int64_t least, most;
	unsigned int cpu;
};

/* What holds for all CPUs of one kind. */
struct event_on_kind {
	bool surveyed, has_slope;
	const struct workload *work; /* the one that moves it most; NULL if none does */
	struct event_slope slope;    /* on the first such CPU */
};

/* Over all CPUs of one target. CPUs run these tests in turn, so there is no lock. */
struct event_findings {
	bool tried;
	const char *not_tried; /* why, on some CPU */
	uint32_t moved_by;     /* BIT(n) for event_workloads[n] */
	bool moved, varies, sampled, too_rare;
	const struct workload *work;
	uint64_t count; /* for EVENT_LOOPS iterations of that */

	const char *fault; /* the first check that it failed */
	unsigned int fault_cpu, fault_counter;
	struct event_on_kind kind[EVENT_KIND_LIMIT];
};

/* From the attached list, and then from event=. */
extern struct event_list events_under_test;
/* Those of this CPU's workloads that move events in different ways. It ends with NULL. */
extern const struct workload *event_workloads[];

/* For a test's `wanted`. */
bool events_were_given(void);
/* An array by event. Skips the case if the list is for another CPU. */
struct event_findings *event_findings_of(struct test_case *tc);
/* The index of this CPU's kind in `kind`. */
unsigned int event_kind_of(struct test_case *tc);
/* Prints a heartbeat now and then, since a long list takes minutes. Call it between events. */
void event_show_progress(struct test_case *tc, unsigned int done);
