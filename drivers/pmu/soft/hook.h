/* A function pointer that may be removed while other CPUs are calling it. Lock-free. */
#pragma once

#include <stdatomic.h>

#include "arch/interrupt.h"

/* Runs with interrupts masked, and never sleeps or switches threads. */
typedef void hook_function(void *argument, const struct frame *frame);

/* Zeroed, it is off. */
struct hook {
	hook_function *_Atomic function;
	_Atomic unsigned int callers;
};

void hook_install(struct hook *hook, hook_function *function);
/* Returns once no CPU is in the function, or can still enter it. Not from the function itself. */
void hook_remove(struct hook *hook);
void soft_hook_enter(struct hook *hook, void *argument, const struct frame *frame);

static inline void hook_call(struct hook *hook, void *argument, const struct frame *frame)
{
	if (atomic_load_explicit(&hook->function, memory_order_relaxed))
		soft_hook_enter(hook, argument, frame);
}
