/* A function pointer that may be removed while other CPUs are calling it. Lock-free. */
#pragma once

#include <stdatomic.h>

#include "arch/interrupt.h"

/* Runs with interrupts masked, and never sleeps or switches threads. */
typedef void soft_hook_function(void *argument, const struct frame *frame);

/* Zeroed, it is off. */
struct soft_hook {
	soft_hook_function *_Atomic function;
	_Atomic unsigned int callers;
};

void soft_hook_install(struct soft_hook *hook, soft_hook_function *function);
/* Returns once no CPU is in the function, or can still enter it. Not from the function itself. */
void soft_hook_remove(struct soft_hook *hook);
void soft_hook_enter(struct soft_hook *hook, void *argument, const struct frame *frame);

static inline void soft_hook_call(struct soft_hook *hook, void *argument, const struct frame *frame)
{
	if (atomic_load_explicit(&hook->function, memory_order_relaxed))
		soft_hook_enter(hook, argument, frame);
}
