/* Threads and guarded calls. */
#include "arch/guard.h"
#include "arch/interrupt.h"
#include "arch/riscv64/level.h"
#include "arch/riscv64/local.h"
#include "lib/fatal.h"

#define STACK_ALIGN 16

struct saved_registers {
	uint64_t ra, s0, s1, s2_to_s11[10], padding;
};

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

bool guarded_call(void (*body)(void *argument), void *argument)
{
	return guard_call(&this_cpu()->guard, body, argument);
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
