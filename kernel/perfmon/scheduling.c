#include "arch/cpu.h"
#include "kernel/perfmon/internal.h"

void context_cpu_open(struct context_cpu *cpu, struct pmu *pmu, struct sessions *sessions)
{
	const struct pmu_description *description = pmu_description_of(pmu);

	*cpu = (struct context_cpu){ .pmu = pmu,
				     .description = description,
				     .sessions = sessions,
				     .number = cpu_current() };
	for (unsigned int n = 0; n < CONTEXT_REGISTERS; n++) {
		enum register_kind kind = description->control(pmu, n).kind;

		if (kind == REGISTER_COUNTING) {
			cpu->counters |= BIT(n);
			cpu->listener[n] = (struct context_listener){ { context_overflow }, cpu };
			pmu->counter[n].listener = &cpu->listener[n].listener;
		}
		if (kind == REGISTER_MONITOR || kind == REGISTER_CONFIGURATION)
			cpu->plain_controls |= BIT(n);
		if (description->data(pmu, n).kind == REGISTER_BUFFER)
			cpu->plain_data |= BIT(n);
	}
	context_set_this_cpu(cpu);
}

void context_cpu_close(void)
{
	struct visit visit;

	if (!context_this_cpu())
		return;
	visit = context_enter();
	context_save(visit.cpu);
	for_each_bit(n, visit.cpu->counters)
		visit.cpu->pmu->counter[n].listener = NULL;
	context_set_this_cpu(NULL);
	irq_restore(visit.unmasked);
}

/* The running task's context, if it is in the registers. */
static struct context *running_context(const struct context_cpu *cpu)
{
	return cpu->task && cpu->task->context == cpu->owner ? cpu->owner : NULL;
}

static void restart_if_asked(struct context_cpu *cpu)
{
	struct context *context = running_context(cpu);

	if (context && (atomic_load(&context->freeze) & FREEZE_RESTART_ASKED))
		context_thaw(cpu);
}

void context_answer(void)
{
	struct visit visit;

	if (!context_this_cpu())
		return;
	visit = context_enter();
	if (visit.cpu->owner && (atomic_load(&visit.cpu->owner->place) & PLACE_WAITER))
		context_save(visit.cpu);
	restart_if_asked(visit.cpu);
	context_leave(&visit);
}

void context_switch_in(struct context_task *task)
{
	struct context *context = task->context;
	struct visit visit;

	if (context)
		context_fetch(context);
	visit = context_enter();
	visit.cpu->task = task;
	if (context && context == visit.cpu->owner)
		visit.cpu->lazy_switches++;
	else if (context && atomic_load(&context->enabled))
		context_load(visit.cpu, context);
	restart_if_asked(visit.cpu);
	context_leave(&visit);
}

void context_switch_out(void)
{
	struct visit visit = context_enter();

	visit.cpu->task = NULL;
	context_leave(&visit);
}

bool context_must_sleep(void)
{
	struct visit visit = context_enter();
	const struct context *context = running_context(visit.cpu);
	bool sleeps;

	restart_if_asked(visit.cpu);
	sleeps = context && context->settings.blocking && context_is_frozen(context) &&
		 context->settings.notified != context->task &&
		 !atomic_load(&context->settings.notified->gone);
	context_leave(&visit);
	return sleeps;
}

void context_task_exit(void)
{
	struct visit visit = context_enter();
	struct context_task *task = visit.cpu->task;
	struct context *context = task->context;

	if (running_context(visit.cpu))
		context_save(visit.cpu);
	if (context) {
		context_drop_debug(context);
		context->started = false;
		context->unserved = 0;
		context->task = NULL;
		task->context = NULL;
	}
	debugger_release(task);
	atomic_store(&task->gone, true);
	context_leave(&visit);
}

void context_task_stop(struct context_task *task)
{
	atomic_store(&task->state, TASK_STOPPED);
}

bool context_task_continue(struct context_task *task)
{
	unsigned int state = TASK_STOPPED;

	return atomic_compare_exchange_strong(&task->state, &state, TASK_LIVE) ||
	       state == TASK_LIVE;
}
