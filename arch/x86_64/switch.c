/* The C half of threads and guarded calls. */
#include "arch/interrupt.h"
#include "arch/thread.h"
#include "arch/x86_64/apic.h"
#include "arch/x86_64/entry.h"
#include "arch/x86_64/local.h"
#include "lib/fatal.h"

/* As switch.S leaves it on a stack. */
struct saved_registers {
	uint64_t ring0_stack, r15, r14, r13, r12, rbp, rbx, rip;
};

struct guard {
	void *stack;
	struct guard *outer;
};

void thread_init(struct thread *thread, void *stack, size_t size, void (*body)(void *argument),
		 void *argument)
{
	char *top = (char *)stack + size;
	struct saved_registers *saved = (struct saved_registers *)(top - (uintptr_t)top % 16) - 1;

	*saved = (struct saved_registers){
		.rbp = (uintptr_t)argument,
		.rbx = (uintptr_t)body,
		.rip = (uintptr_t)thread_start,
	};
	thread->stack_pointer = saved;
}

struct guarded_body {
	struct guard guard;
	void (*body)(void *argument);
	void *argument;
};

/* The guard is set only while its stack holds the saved registers that an escape restores. */
static void run_guarded(void *argument)
{
	struct guarded_body *call = argument;

	this_cpu()->guard = &call->guard;
	call->body(call->argument);
	this_cpu()->guard = call->guard.outer;
}

bool guarded_call(void (*body)(void *argument), void *argument)
{
	struct guarded_body call = { { .outer = this_cpu()->guard }, body, argument };

	return guard_enter(run_guarded, &call, &call.guard.stack);
}

bool guarded_call_active(void)
{
	return this_cpu()->guard;
}

void guarded_escape(void)
{
	struct cpu_local *local = this_cpu();
	struct guard *guard = local->guard;

	__builtin_ia32_writeeflags_u64(FLAGS_FIXED);
	if (!guard)
		fatal("guarded_escape() was called outside any guarded call");
	local->guard = guard->outer;
	apic_end_all_interrupts();
	local->nmi_running = false;
	guard_leave(guard->stack);
}
