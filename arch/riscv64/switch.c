/* Threads and guarded calls. */
#include "arch/interrupt.h"
#include "arch/riscv64/level.h"
#include "arch/riscv64/local.h"
#include "arch/thread.h"
#include "lib/fatal.h"

#define STACK_ALIGN 16

struct saved_registers {
	uint64_t ra, s0, s1, s2_to_s11[10], padding;
};

struct guard {
	struct thread caller;
	struct guard *outer;
	void (*body)(void *argument);
	void *argument;
};

/* In switch.S. resumable_call() returns true, or false through thread_resume(caller). */
bool resumable_call(struct thread *caller, void (*body)(void *argument), void *argument);
__attribute__((noreturn)) void thread_resume(struct thread *thread);
void thread_begin(void);

void thread_init(struct thread *thread, void *stack, size_t size, void (*body)(void *argument),
		 void *argument)
{
	uintptr_t top = ((uintptr_t)stack + size) / STACK_ALIGN * STACK_ALIGN;
	struct saved_registers *saved = (struct saved_registers *)top - 1;

	*saved = (struct saved_registers){
		.s0 = (uintptr_t)body,
		.s1 = (uintptr_t)argument,
		.ra = (uintptr_t)thread_begin,
	};
	thread->stack_pointer = saved;
}

/* An interrupt may escape to the guard once it is set, so set it after saving the registers. */
static void run_guarded(void *argument)
{
	struct guard *guard = argument;

	this_cpu()->guard = guard;
	guard->body(guard->argument);
	this_cpu()->guard = guard->outer;
}

bool guarded_call(void (*body)(void *argument), void *argument)
{
	struct cpu_local *local = this_cpu();
	struct guard guard = { .outer = local->guard, .body = body, .argument = argument };
	bool returned = resumable_call(&guard.caller, run_guarded, &guard);

	local->guard = guard.outer;
	return returned;
}

bool guarded_call_active(void)
{
	return this_cpu()->guard;
}

void guarded_escape(void)
{
	struct cpu_local *local = this_cpu();

	irq_mask();
	if (!local->guard)
		fatal("guarded_escape() was called outside any guarded call");
	level_recover();
	thread_resume(&local->guard->caller);
}
