/* Switching between kernel stacks. */
#pragma once

#include "lib/bits.h"

struct thread {
	void *stack_pointer;
};

/* The first switch to it calls `body`, which never returns, with interrupts masked. */
void thread_init(struct thread *thread, void *stack, size_t size, void (*body)(void *argument),
		 void *argument);
/*
 * Call with interrupts masked, also from a handler of IRQ_TIMER or IRQ_CALL that interrupted a
 * user-mode job. `from` may be resumed on another CPU.
 */
void thread_switch(struct thread *from, struct thread *to);
