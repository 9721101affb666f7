/* Getting sole use of a context, and of this CPU's registers. */
#include "arch/cpu.h"
#include "kernel/perfmon/internal.h"

static struct context_cpu *open_cpus[CPU_LIMIT];

struct context_cpu *context_this_cpu(void)
{
	return open_cpus[cpu_current()];
}

void context_set_this_cpu(struct context_cpu *cpu)
{
	open_cpus[cpu_current()] = cpu;
}

struct context_lock context_lock_cpu(void)
{
	struct context_lock lock = { .unmasked = irq_mask() };

	lock.cpu = context_this_cpu();
	atomic_store(&lock.cpu->busy, true);
	return lock;
}

void context_unlock(struct context_lock *lock)
{
	struct context_cpu *cpu = lock->cpu;

	for (;;) {
		context_reconcile(cpu);
		atomic_store(&cpu->busy, false);
		if (!atomic_load(&cpu->deferred))
			break;
		atomic_store(&cpu->busy, true);
		context_serve(cpu, atomic_exchange(&cpu->deferred, 0), 0);
	}
	if (lock->held)
		atomic_store(&lock->held->state, TASK_STOPPED);
	irq_restore(lock->unmasked);
}

void context_fetch(struct context *context)
{
	bool unmasked = irq_mask();
	uint32_t self = cpu_current() + 1;
	uint32_t holder = atomic_load(&context->place);

	/* The exchange fails only if the holder has just saved the state of its own accord. */
	if (holder && holder != self &&
	    atomic_compare_exchange_strong(&context->place, &holder,
					   holder | (uint32_t)field_put(PLACE_WAITER, self))) {
		irq_send(holder - 1, IRQ_CALL);
		/* Sleeping serves interrupts, so two CPUs can fetch from each other. */
		while (atomic_load(&context->place))
			cpu_sleep();
	}
	irq_restore(unmasked);
}

bool context_hold(struct context_lock *lock, struct context_task *task)
{
	unsigned int stopped = TASK_STOPPED;

	if (task == lock->cpu->task)
		return true;
	if (!atomic_compare_exchange_strong(&task->state, &stopped, TASK_HELD))
		return false;
	lock->held = task;
	return true;
}

enum context_error context_lock(struct context_lock *lock, struct context *context)
{
	struct context_lock before = { .cpu = context_this_cpu() };

	if (!context->sessions)
		return CONTEXT_INVALID;
	if (context->cpu && context->cpu != before.cpu)
		return CONTEXT_BUSY;
	if (context->task && !context_hold(&before, context->task))
		return CONTEXT_BUSY;
	context_fetch(context);
	*lock = context_lock_cpu();
	lock->held = before.held;
	return CONTEXT_OK;
}

enum context_error context_lock_enabled(struct context_lock *lock, struct context *context)
{
	return atomic_load(&context->enabled) ? context_lock(lock, context) : CONTEXT_INVALID;
}
