/* For the tests of the status loop: two counters with listeners, and a view of the handler. */
#pragma once

#include "drivers/pmu/x86_64/counters.h"
#include "tests/support/sampling.h"
#include "tests/support/x86_64/nmi.h"

#define ON_LOOP                                                                    \
	.needs = CAN_FLAG | CAN_NMI, .min_counters = 2, .topic = TOPIC_INTERRUPTS, \
	.after = "overflow.flag,sample.interrupt"
#define ON_ANY_LOOP   .pmus = "intel,knc", ON_LOOP
#define ON_MODEL_LOOP .pmus = "model.intel,model.knc", ON_LOOP

#define LOOP_PERIOD 1000

/* A listener that re-arms with `period`, and throttles at sample number `limit`. */
struct tap {
	struct listener listener;
	struct loop_fixture *fixture;
	unsigned int counter;
	uint64_t period, limit;
	void (*on_sample)(struct tap *tap); /* may be NULL */
	volatile uint64_t samples;
	volatile uint64_t served_in; /* the number of the handler run */
};

struct handler_run {
	uint64_t served, passes;
	uint64_t control_before, control_after;
};

struct loop_fixture {
	struct test_case *tc;
	struct pmu *pmu;
	struct x86_pmu *x86;
	struct tap tap[2];
	uint64_t both;
	volatile uint64_t handler_runs;
	volatile struct handler_run first; /* since handler_runs was 0 */
};

/* Takes two counters, in the order that `swapped` says, and watches the handler. */
void loop_fixture_open(struct loop_fixture *fixture, struct test_case *tc, bool swapped);
/* Selects at these levels, with the interrupt on, and arms. It then re-arms with the longest
 * period. */
void tap_arm(struct tap *tap, unsigned int levels, uint64_t period);
/* Has a user-only counter overflow while LVTPC is masked. It is left stopped. */
void overflow_unseen(struct tap *tap);
/* Runs the handler by an NMI that no PMU raised. */
void provoke_handler(struct loop_fixture *fixture);
/* Of the first run. It also left the status clear, and the global control as it found it. */
void expect_handler_run(struct loop_fixture *fixture, uint64_t served, uint64_t passes);
/* A new period of user-level work gives a sample. */
void expect_still_samples(struct tap *tap);
