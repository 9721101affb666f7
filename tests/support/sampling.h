/* Steps that tests of overflow interrupts share. */
#pragma once

#include "drivers/pmu/event.h"
#include "tests/support/counting.h"

/* Longer than the skid and the handler of most machines, and in step with no loop. */
#define SAMPLE_PERIOD 10007

/* Opens an event on the counter under test. Set its period first. */
void open_event(struct run *run, struct event *event, unsigned int levels);
/* Selects with the interrupt on and arms, with no listener: an overflow is only acknowledged. */
void arm_once(struct run *run, unsigned int levels, uint64_t period);

/*
 * Works at kernel level, then sleeps, until `*count` reaches `wanted`. Skid has no bound, so it
 * gives up only after millions of instructions and a second. It reads no PMU register.
 */
bool wait_for(struct run *run, const volatile uint64_t *count, uint64_t wanted);
/* Works at kernel level for skid_allowance(), before a check that nothing came. */
void settle(struct run *run);
/* Interrupts and NMIs of this case that found nothing and had no credit. */
uint64_t unknown_interrupts(const struct run *run);
/* Runs `handler` in place of the driver's, for the rest of the case. */
void intercept(struct run *run,
	       unsigned int (*handler)(void *context, const struct frame *frame, enum irq irq),
	       void *context);
