/* Single-stepping kernel code by the trap flag. */
#pragma once

#include "lib/bits.h"

enum step_action {
	STEP_INTO,
	STEP_OVER, /* `pc` is a function's entry, and it has no stack arguments: run it unstepped */
	STEP_STOP, /* run the rest of the body unstepped */
};

/* Runs with interrupts masked. NMIs may come, even if the stepped code is an NMI handler. */
typedef enum step_action step_hook(void *context, uint64_t pc);

/*
 * Calls `body`, and `hook` before each of its instructions and once after the last. Handlers that
 * interrupt the body are not stepped, but may make a call of their own. The body stays on its CPU
 * and in ring 0, except inside a function that is stepped over.
 */
void step_call(step_hook *hook, void *context, void (*body)(void *argument), void *argument);
