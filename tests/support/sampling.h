/* Steps that tests of overflow interrupts share. */
#pragma once

#include "drivers/pmu/event.h"
#include "tests/support/counting.h"

/* Longer than the skid and the handler of most machines, and in step with no loop. */
#define SAMPLE_PERIOD 10007

/* For `.after`: what shows that an overflow interrupts at all. */
#define DELIVERY_TESTS "sample.interrupt,sample.nmi"

/* Opens an event on the counter under test. Set its period first. */
void open_event(struct test_case *tc, struct event *event, unsigned int levels);
/* NULL ends it, as must be done before a listener goes out of scope. */
void listen_with(struct test_case *tc, struct listener *listener);
/* Selects with the interrupt on and arms, with no listener: an overflow is only acknowledged. */
void arm_once(struct test_case *tc, unsigned int levels, uint64_t period);

/*
 * Works at kernel level, then sleeps, until `*count` reaches `wanted`. Skid has no bound, so it
 * gives up only after millions of instructions and a second. It reads no PMU register.
 */
bool wait_for(struct test_case *tc, const volatile uint64_t *count, uint64_t wanted);
/* Works at kernel level for skid_allowance(), before a check that nothing came. */
void settle(struct test_case *tc);
/* Interrupts and NMIs of this case that found nothing and had no credit. */
uint64_t unknown_interrupts(const struct test_case *tc);
/* Runs `handler` in place of the driver's, for the rest of the case. */
void intercept(struct test_case *tc,
	       unsigned int (*handler)(void *context, const struct frame *frame, enum irq irq),
	       void *context);
/* For intercept(). It touches nothing, so that the PMU stays as the interrupt left it. */
unsigned int only_claim(void *context, const struct frame *frame, enum irq irq);

/* A listener that notes one overflow and leaves the counter running, far from the next. */
struct catcher {
	struct listener listener;
	struct pmu *pmu;
	unsigned int counter;
	volatile uint64_t overflows;
	volatile uint64_t counted; /* from arm() to the latest overflow's handler */
	volatile uint64_t pc;
	volatile bool user;
};

/* Zero the catcher before its first use. */
void catcher_listen(struct test_case *tc, struct catcher *catcher);
/* arm_once(), with the catcher listening. */
void arm_caught(struct test_case *tc, struct catcher *catcher, unsigned int levels,
		uint64_t period);
/* Waits until it has caught that many in all; fails the case if they never come. */
void expect_caught(struct test_case *tc, struct catcher *catcher, uint64_t overflows);
/* Once late ones have had time to come: no more interrupts than overflows, and none unknown. */
void expect_books_balance(struct test_case *tc, uint64_t overflows);
/* For a user-only event between jobs: an overflow that is due interrupts, and none was early. */
void expect_event_balances(struct test_case *tc, struct event *event);
