/* Guarded calls, for the architectures that leave one as they resume a thread. */
#pragma once

#include "arch/thread.h"

struct guard {
	struct thread caller;
	struct guard *outer, **innermost;
	void (*body)(void *argument);
	void *argument;
};

/* In switch.S. resumable_call() returns true, or false through thread_resume(caller). */
bool resumable_call(struct thread *caller, void (*body)(void *argument), void *argument);
__attribute__((noreturn)) void thread_resume(struct thread *thread);

/* An interrupt may escape to the guard once it is set, so set it after saving the registers. */
static inline void guard_run(void *argument)
{
	struct guard *guard = argument;

	*guard->innermost = guard;
	guard->body(guard->argument);
	*guard->innermost = guard->outer;
}

/* guarded_call(), on the CPU that keeps its guard at `innermost`. */
static inline bool guard_call(struct guard **innermost, void (*body)(void *argument),
			      void *argument)
{
	struct guard guard = { .outer = *innermost, innermost, body, argument };
	bool returned = resumable_call(&guard.caller, guard_run, &guard);

	*innermost = guard.outer;
	return returned;
}
