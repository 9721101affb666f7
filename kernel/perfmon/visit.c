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

struct visit context_enter(void)
{
	struct visit visit = { .unmasked = irq_mask() };

	visit.cpu = context_this_cpu();
	atomic_store(&visit.cpu->busy, true);
	return visit;
}

void context_leave(struct visit *visit)
{
	struct context_cpu *cpu = visit->cpu;

	for (;;) {
		context_reconcile(cpu);
		atomic_store(&cpu->busy, false);
		if (!atomic_load(&cpu->deferred))
			break;
		atomic_store(&cpu->busy, true);
		context_serve(cpu, atomic_exchange(&cpu->deferred, 0), 0);
	}
	if (visit->held)
		atomic_store(&visit->held->state, TASK_STOPPED);
	irq_restore(visit->unmasked);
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

bool context_hold(struct visit *visit, struct context_task *task)
{
	unsigned int stopped = TASK_STOPPED;

	if (task == visit->cpu->task)
		return true;
	if (!atomic_compare_exchange_strong(&task->state, &stopped, TASK_HELD))
		return false;
	visit->held = task;
	return true;
}

enum context_error context_visit(struct visit *visit, struct context *context)
{
	struct visit before = { .cpu = context_this_cpu() };

	if (!context->sessions)
		return CONTEXT_INVALID;
	if (context->cpu && context->cpu != before.cpu)
		return CONTEXT_BUSY;
	if (context->task && !context_hold(&before, context->task))
		return CONTEXT_BUSY;
	context_fetch(context);
	*visit = context_enter();
	visit->held = before.held;
	return CONTEXT_OK;
}

enum context_error context_visit_enabled(struct visit *visit, struct context *context)
{
	return atomic_load(&context->enabled) ? context_visit(visit, context) : CONTEXT_INVALID;
}
