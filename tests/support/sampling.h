/* Steps that tests of overflow interrupts share. */
#pragma once

#include "drivers/pmu/event.h"
#include "tests/support/counting.h"

/* Longer than the skid and the handler of most machines, and a prime, so in step with no loop. */
#define SAMPLE_PERIOD 10007

/* For `.after`: the tests that show that an overflow interrupts at all. */
#define DELIVERY_TESTS "sample.interrupt,sample.nmi"

/* Opens an event on the counter under test. Set its period first. */
void open_event_or_skip(struct test_case *tc, struct event *event, unsigned int levels);
/* Sets the listener of the counter under test. Set NULL before a listener goes out of scope. */
void set_counter_listener(struct test_case *tc, struct listener *listener);
/*
 * Selects the event with its interrupt enabled, and sets the period. No listener re-arms the
 * counter.
 */
void arm_with_interrupt(struct test_case *tc, unsigned int levels, uint64_t period);

/*
 * How many iterations of spin_loop to work for an interrupt that is due. Like case_patience(), it
 * is less where a failure would only follow an earlier one.
 */
uint64_t loops_until_lost(const struct test_case *tc);
/*
 * Works at kernel level, then sleeps, until `*count` reaches `wanted`. Skid has no bound, so it
 * gives up only after millions of instructions and a second. It reads no PMU register.
 */
bool wait_for_count(struct test_case *tc, const volatile uint64_t *count, uint64_t wanted);
/* Works at kernel level for edge_skid_allowance(), before a check that nothing came. */
void wait_out_skid(struct test_case *tc);
/*
 * This case's interrupts and NMIs, without the empty ones that the driver expects, as after a line
 * that falls late.
 */
uint64_t interrupts_taken(const struct test_case *tc);
/* This case's interrupts and NMIs that found no overflow, and that no earlier overflow explains. */
uint64_t unknown_interrupts(const struct test_case *tc);
/* Runs `handler` in place of the driver's, for the rest of the case. */
void override_irq_handler(struct test_case *tc,
			  unsigned int (*handler)(void *context, const struct frame *frame,
						  enum irq irq),
			  void *context);
/* For override_irq_handler(). It touches nothing, so the PMU stays as the interrupt left it. */
unsigned int claim_without_handling(void *context, const struct frame *frame, enum irq irq);

/* Records each overflow, and re-arms the counter with its longest period. */
struct recording_listener {
	struct listener base;
	struct pmu *pmu;
	unsigned int counter;
	volatile uint64_t overflows;
	volatile uint64_t counted; /* from arm() to the latest overflow's handler */
	volatile uint64_t pc;
	volatile bool user;
};

/* Makes it the listener of the counter under test. Zero it before its first use. */
void record_overflows(struct test_case *tc, struct recording_listener *listener);
/* arm_with_interrupt(), and then record_overflows(). */
void arm_and_record(struct test_case *tc, struct recording_listener *listener, unsigned int levels,
		    uint64_t period);
/* Waits until the listener has recorded that many overflows in all, and checks the number. */
void expect_recorded_overflows(struct test_case *tc, struct recording_listener *listener,
			       uint64_t overflows);
/*
 * Waits out the skid. Checks that there were no more interrupts than overflows, and none
 * unexplained.
 */
void expect_no_extra_interrupts(struct test_case *tc, uint64_t overflows);
/*
 * For a user-only event, between jobs: checks that a due overflow interrupts, and that none came
 * early.
 */
void expect_overflows_on_time(struct test_case *tc, struct event *event);
