/* A context's life, from create to destroy. */
#include <string.h>

#include "kernel/perfmon/internal.h"

static enum session_kind session_of(const struct context_settings *settings)
{
	return settings->cpu_wide ? SESSION_CPU_WIDE : SESSION_TASK;
}

static bool settings_are_valid(const struct context_cpu *cpu,
			       const struct context_settings *settings)
{
	if (settings->blocking && (settings->cpu_wide || !settings->notified))
		return false;
	if (settings->cpu_wide ? settings->inheritance != INHERIT_NEVER : settings->without_idle)
		return false;
	return !(settings->recorded & ~(cpu->counters | cpu->plain_data));
}

enum context_error context_create(struct context *context, const struct context_settings *settings)
{
	struct context_cpu *cpu = context_this_cpu();

	if (!settings_are_valid(cpu, settings))
		return CONTEXT_INVALID;
	if (!session_reserve(cpu->sessions, session_of(settings)))
		return CONTEXT_BUSY;
	if (settings->buffer && !sample_buffer_format(settings->buffer, settings->buffer_entries,
						      count_bits(settings->recorded))) {
		session_release(cpu->sessions, session_of(settings));
		return CONTEXT_INVALID;
	}
	memset(context, 0, sizeof(*context));
	context->settings = *settings;
	context->sessions = cpu->sessions;
	return CONTEXT_OK;
}

/* An enabled context is always in the registers while its task runs, or while it has a CPU. */
static void load_if_current(struct context_cpu *cpu, struct context *context)
{
	if (atomic_load(&context->enabled) &&
	    (context->cpu || (context->task && context->task == cpu->task)))
		context_load(cpu, context);
}

static void shut_down(struct context_cpu *cpu, struct context *context)
{
	if (cpu->owner == context)
		context_save(cpu);
	atomic_store(&context->enabled, false);
	atomic_store(&context->freeze, 0);
	context->started = false;
	context->unserved = context->to_restart = 0;
}

enum context_error context_enable(struct context *context)
{
	struct context_lock lock;
	enum context_error error = context_lock(&lock, context);

	if (error)
		return error;
	shut_down(lock.cpu, context);
	memset(context->data, 0, sizeof(context->data));
	for_each_bit(n, lock.cpu->counters | lock.cpu->plain_controls)
		context->control[n] = lock.cpu->offered->control(lock.cpu->pmu, n).initial;
	context->selected = context->notifying = context->randomised = context->refused = 0;
	context->used = context->settings.recorded;
	atomic_store(&context->enabled, true);
	load_if_current(lock.cpu, context);
	context_unlock(&lock);
	return CONTEXT_OK;
}

enum context_error context_attach_task(struct context *context, struct context_task *task)
{
	enum context_error error = CONTEXT_BUSY;
	struct context_lock lock;

	if (!context->sessions || context->settings.cpu_wide || atomic_load(&task->gone))
		return CONTEXT_INVALID;
	if (context->task)
		return CONTEXT_BUSY;
	lock = context_lock_cpu();
	if (context_hold(&lock, task) && !task->context) {
		task->context = context;
		context->task = task;
		load_if_current(lock.cpu, context);
		error = CONTEXT_OK;
	}
	context_unlock(&lock);
	return error;
}

enum context_error context_attach_cpu(struct context *context)
{
	enum context_error error = CONTEXT_BUSY;
	struct context_lock lock;

	if (!context->sessions || !context->settings.cpu_wide)
		return CONTEXT_INVALID;
	lock = context_lock_cpu();
	if (!context->cpu && !lock.cpu->cpu_wide) {
		lock.cpu->cpu_wide = context;
		context->cpu = lock.cpu;
		load_if_current(lock.cpu, context);
		error = CONTEXT_OK;
	}
	context_unlock(&lock);
	return error;
}

enum context_error context_disable(struct context *context)
{
	struct context_lock lock;
	enum context_error error = context_lock_enabled(&lock, context);

	if (error)
		return error;
	shut_down(lock.cpu, context);
	context_unlock(&lock);
	return CONTEXT_OK;
}

enum context_error context_destroy(struct context *context)
{
	struct context_lock lock;
	enum context_error error = context_lock(&lock, context);

	if (error)
		return error;
	shut_down(lock.cpu, context);
	context_drop_debug(context);
	if (context->task)
		context->task->context = NULL;
	if (context->cpu)
		context->cpu->cpu_wide = NULL;
	session_release(context->sessions, session_of(&context->settings));
	context->sessions = NULL;
	context->task = NULL;
	context->cpu = NULL;
	context_unlock(&lock);
	return CONTEXT_OK;
}

static void copy_registers(struct context *child, const struct context *parent)
{
	memcpy(child->control, parent->control, sizeof(child->control));
	for_each_bit(n, parent->used) {
		child->data[n] = parent->data[n];
		child->data[n].value = parent->data[n].last_reset;
	}
	child->used = parent->used;
	child->selected = parent->selected;
	child->notifying = parent->notifying;
	child->randomised = parent->randomised;
	child->started = parent->started;
	atomic_store(&child->enabled, true);
}

enum context_error context_inherit(struct context *child, struct context *parent,
				   struct context_task *task)
{
	struct context_settings settings = parent->settings;
	enum context_error error;
	struct context_lock lock;

	if (settings.inheritance == INHERIT_NEVER)
		return CONTEXT_INVALID;
	if (settings.inheritance == INHERIT_ONCE)
		settings.inheritance = INHERIT_NEVER;
	settings.buffer = NULL;
	error = context_lock_enabled(&lock, parent);
	if (error)
		return error;
	error = context_create(child, &settings);
	if (!error)
		copy_registers(child, parent);
	context_unlock(&lock);
	if (error)
		return error;
	error = context_attach_task(child, task);
	if (error)
		context_destroy(child);
	return error;
}

static enum context_error set_started(struct context *context, bool started)
{
	struct context_lock lock;
	enum context_error error = context_lock_enabled(&lock, context);

	if (error)
		return error;
	if (context->task || context->cpu)
		context->started = started;
	else
		error = CONTEXT_INVALID;
	context_unlock(&lock);
	return error;
}

enum context_error context_start(struct context *context)
{
	return set_started(context, true);
}

enum context_error context_stop(struct context *context)
{
	return set_started(context, false);
}

enum context_error context_restart(struct context *context)
{
	struct context_task *task = context->task;
	enum context_error error;
	struct context_lock lock;
	uint32_t holder;

	if (!atomic_load(&context->enabled) || !(task || context->cpu))
		return CONTEXT_INVALID;
	if (!task || task == context_this_cpu()->task) {
		error = context_lock(&lock, context);
		if (error)
			return error;
		context_thaw(lock.cpu);
		context_unlock(&lock);
		return CONTEXT_OK;
	}
	/*
	 * Nobody resets another task's registers. It does so itself when it is next switched in,
	 * or at this call if it is running, so even one that never leaves the kernel is restarted.
	 */
	atomic_fetch_or(&context->freeze, FREEZE_RESTART_ASKED);
	holder = (uint32_t)field_get(PLACE_HOLDER, atomic_load(&context->place));
	if (holder && holder != context_this_cpu()->number + 1)
		irq_send(holder - 1, IRQ_CALL);
	if (task->wake)
		task->wake(task);
	return CONTEXT_OK;
}
