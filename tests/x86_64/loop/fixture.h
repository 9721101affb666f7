/*
 * For the tests of the overflow handler's loop: two counters with listeners, and a wrapper that
 * records what the handler did. docs/internals/races.md explains the tests.
 */
#pragma once

#include "drivers/pmu/x86_64/counters.h"
#include "tests/support/sampling.h"
#include "tests/support/x86_64/nmi.h"

#define ON_LOOP                                                                    \
	.needs = CAN_FLAG | CAN_NMI, .min_counters = 2, .topic = TOPIC_INTERRUPTS, \
	.after = "overflow.flag,sample.interrupt,sample.nmi"
#define ON_ANY_LOOP   .pmus = "intel,amd,knc", ON_LOOP
#define ON_MODEL_LOOP .pmus = "model.intel,model.amd,model.knc", ON_LOOP

#define LOOP_PERIOD 1000

/* A listener that re-arms with `period`, and throttles at sample number `limit`. */
struct loop_listener {
	struct listener base;
	struct loop_fixture *fixture;
	unsigned int counter;
	uint64_t period, limit;
	void (*on_sample)(struct loop_listener *listener); /* may be NULL */
	volatile uint64_t samples;
	volatile uint64_t served_in; /* the handler run that delivered the latest sample */
};

struct handler_run {
	uint64_t served, passes;
	uint64_t control_before, control_after;
};

struct loop_fixture {
	struct test_case *tc;
	struct pmu *pmu;
	struct x86_pmu *x86;
	struct loop_listener listener[2];
	uint64_t both; /* the mask of the two counters */
	volatile uint64_t handler_runs;
	volatile struct handler_run first; /* the first run since handler_runs was set to 0 */
};

/* Takes two instruction counters, in reverse order if `swapped`, and wraps the handler. */
void loop_fixture_open(struct loop_fixture *fixture, struct test_case *tc, bool swapped);
/* Arms the counter to interrupt after `period` instructions, and then after the longest period. */
void loop_listener_arm(struct loop_listener *listener, unsigned int levels, uint64_t period);
/* Overflows the counter while LVTPC is masked, and leaves it stopped with its status bit set. */
void loop_overflow_masked(struct loop_listener *listener);
/* Runs the handler by sending this CPU an NMI. */
void loop_run_handler(struct loop_fixture *fixture);
/*
 * Checks the overflows served and the passes made by the first handler run. Also checks that the
 * run left the global status clear and the global control unchanged.
 */
void expect_handler_run(struct loop_fixture *fixture, uint64_t served, uint64_t passes);
/* Checks that one more period of ring 3 work gives one sample. */
void expect_still_samples(struct loop_listener *listener);
