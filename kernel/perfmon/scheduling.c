/* What contexts do when a CPU opens or closes, a task switches, or a counter overflows. */
#include "arch/cpu.h"
#include "kernel/perfmon/internal.h"

static bool on_overflow(struct listener *listener, const struct sample *sample)
{
	struct context_listener *ours = container_of(listener, struct context_listener, listener);
	struct context_cpu *cpu = ours->cpu;
	uint64_t counter = BIT(ours - cpu->listener);

	if (atomic_load(&cpu->busy)) {
		atomic_fetch_or(&cpu->deferred, counter);
	} else {
		struct context_lock lock = context_lock_cpu();

		context_serve(cpu, counter, sample->pc);
		context_unlock(&lock);
		if (cpu->running & counter)
			return true;
	}
	/* A counter that is throttled stays off until its next select(). */
	atomic_fetch_or(&cpu->unselected, counter);
	return false;
}

void context_cpu_open(struct context_cpu *cpu, struct pmu *pmu, struct sessions *sessions)
{
	const struct context_regs *offered = context_regs_of(pmu);

	*cpu = (struct context_cpu){
		.pmu = pmu, .offered = offered, .sessions = sessions, .number = cpu_current()
	};
	for (unsigned int n = 0; n < CONTEXT_REGISTERS; n++) {
		enum register_kind kind = offered->control(pmu, n).kind;

		if (kind == REGISTER_COUNTING) {
			cpu->counters |= BIT(n);
			cpu->listener[n] = (struct context_listener){ { on_overflow }, cpu };
			pmu->counter[n].listener = &cpu->listener[n].listener;
		}
		if (kind == REGISTER_MONITOR || kind == REGISTER_CONFIGURATION)
			cpu->plain_controls |= BIT(n);
		if (offered->data(pmu, n).kind == REGISTER_BUFFER)
			cpu->plain_data |= BIT(n);
	}
	context_set_this_cpu(cpu);
}

void context_cpu_close(void)
{
	struct context_lock lock;

	if (!context_this_cpu())
		return;
	lock = context_lock_cpu();
	context_save(lock.cpu);
	for_each_bit(n, lock.cpu->counters)
		lock.cpu->pmu->counter[n].listener = NULL;
	context_set_this_cpu(NULL);
	irq_restore(lock.unmasked);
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
	struct context_lock lock;

	if (!context_this_cpu())
		return;
	lock = context_lock_cpu();
	if (lock.cpu->owner && (atomic_load(&lock.cpu->owner->place) & PLACE_WAITER))
		context_save(lock.cpu);
	restart_if_asked(lock.cpu);
	context_unlock(&lock);
}

void context_switch_in(struct context_task *task)
{
	struct context *context = task->context;
	struct context_lock lock;

	if (context)
		context_fetch(context);
	lock = context_lock_cpu();
	lock.cpu->task = task;
	if (context && context == lock.cpu->owner)
		lock.cpu->lazy_switches++;
	else if (context && atomic_load(&context->enabled))
		context_load(lock.cpu, context);
	restart_if_asked(lock.cpu);
	context_unlock(&lock);
}

void context_switch_out(void)
{
	struct context_lock lock = context_lock_cpu();

	lock.cpu->task = NULL;
	context_unlock(&lock);
}

bool context_must_sleep(void)
{
	struct context_lock lock = context_lock_cpu();
	const struct context *context = running_context(lock.cpu);
	bool sleeps;

	restart_if_asked(lock.cpu);
	sleeps = context && context->settings.blocking && context_is_frozen(context) &&
		 context->settings.notified != context->task &&
		 !atomic_load(&context->settings.notified->gone);
	context_unlock(&lock);
	return sleeps;
}

void context_task_exit(void)
{
	struct context_lock lock = context_lock_cpu();
	struct context_task *task = lock.cpu->task;
	struct context *context = task->context;

	if (running_context(lock.cpu))
		context_save(lock.cpu);
	if (context) {
		context_drop_debug(context);
		context->started = false;
		context->unserved = 0;
		context->task = NULL;
		task->context = NULL;
	}
	context_debugger_release(task);
	atomic_store(&task->gone, true);
	context_unlock(&lock);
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
