#include "checks/unit/context_reference.h"

#include <string.h>

#define DATA_REGISTERS (WORLD_COUNTERS | WORLD_BUFFERS)
#define HERE	       ((int)world_here)

#define for_each_context(each)                                      \
	for (struct reference_context * (each) = reference.context; \
	     (each) < reference.context + REFERENCE_TASKS; (each)++)

struct reference reference;

void reference_reset(void)
{
	memset(&reference, 0, sizeof(reference));
	for (int task = 0; task < REFERENCE_TASKS; task++)
		reference.task[task].stopped = true;
	for (int cpu = 0; cpu < WORLD_CPUS; cpu++)
		reference.running[cpu] = NOBODY;
}

struct reference_context *reference_owner(unsigned int cpu)
{
	for_each_context(context) {
		if (context->exists && context->holder == (int)cpu)
			return context;
	}
	return NULL;
}

struct reference_context *reference_context_of(int task)
{
	for_each_context(context) {
		if (context->exists && task != NOBODY && context->task == task)
			return context;
	}
	return NULL;
}

void reference_count(enum event_id event, uint64_t events)
{
	int task = reference.running[HERE];

	for_each_context(context) {
		bool its_turn = context->cpu_wide ? context->cpu == HERE && (task != NOBODY ||
									     !context->without_idle)
						  : task != NOBODY && context->task == task;

		if (!context->exists || !context->started || context->frozen || !its_turn)
			continue;
		for_each_bit(n, WORLD_COUNTERS) {
			struct reference_register *data = &context->data[n];

			if (data->counts && data->event == event)
				data->wrapped |=
					__builtin_add_overflow(data->value, events, &data->value);
		}
	}
}

static uint64_t next_state(uint64_t half)
{
	return half * 16807 % 2147483647;
}

static void reset(struct reference_context *context, uint64_t overflowed, bool is_long)
{
	for_each_bit(n, DATA_REGISTERS) {
		struct reference_register *data = &context->data[n];
		bool wanted = overflowed & BIT(n);

		for_each_bit(cause, overflowed)
			wanted |= (context->data[cause].also_reset & BIT(n)) != 0;
		if (!wanted)
			continue;
		data->value = is_long ? data->long_reset : data->short_reset;
		if (data->random) {
			data->value -= data->state & data->mask;
			data->state =
				next_state(data->state % BIT(32)) +
				(data->mask >= BIT(32) ? next_state(data->state / BIT(32)) * BIT(32)
						       : 0);
		}
		data->last_reset = data->value;
		data->wrapped = false;
	}
}

static void add_entry(struct reference_context *context, uint64_t overflowed)
{
	struct reference_entry *entry = &context->entry[context->entries++];
	uint64_t *recorded = entry->recorded;

	entry->task = 1 + (context->cpu_wide ? reference.running[context->holder] : context->task);
	entry->cpu = context->holder;
	entry->overflowed = overflowed;
	entry->last_reset = context->data[lowest_bit(overflowed)].last_reset;
	for_each_bit(n, context->recorded)
		*recorded++ = context->data[n].value;
}

static void notice_overflows(struct reference_context *context)
{
	bool notify = false, was_full = context->entries == REFERENCE_ENTRIES;
	uint64_t overflowed = 0;

	for_each_bit(n, WORLD_COUNTERS) {
		if (context->data[n].wrapped) {
			overflowed |= BIT(n);
			notify |= context->data[n].notify;
		}
		context->data[n].wrapped = false;
	}
	if (!overflowed)
		return;
	if (context->has_buffer && !was_full)
		add_entry(context, overflowed);
	if (context->has_buffer && (was_full || context->entries < REFERENCE_ENTRIES)) {
		reset(context, overflowed, false);
	} else if (!notify) {
		context->entries = 0;
		reset(context, overflowed, false);
	} else {
		context->frozen = true;
		context->restart_asked = false;
		context->to_restart = overflowed;
		reference.task[context->notified].notices++;
		reference.task[context->notified].overflowed = overflowed;
	}
}

void reference_interrupt(void)
{
	if (reference_owner(HERE))
		notice_overflows(reference_owner(HERE));
}

static void thaw(struct reference_context *context)
{
	reset(context, context->to_restart, true);
	context->to_restart = context->entries = 0;
	context->frozen = context->restart_asked = false;
	notice_overflows(context);
}

static bool is_current(const struct reference_context *context)
{
	return context->cpu_wide
		       ? context->cpu == HERE
		       : context->task != NOBODY && context->task == reference.running[HERE];
}

static void load_if_current(struct reference_context *context)
{
	if (!context->enabled || !is_current(context) || context->holder == HERE)
		return;
	if (reference_owner(HERE))
		reference_owner(HERE)->holder = NOBODY;
	context->holder = HERE;
	notice_overflows(context);
}

void reference_answer(unsigned int cpu)
{
	struct reference_context *context = reference_context_of(reference.running[cpu]);

	if (context && context->restart_asked)
		thaw(context);
}

void reference_switch_in(int task)
{
	reference.running[HERE] = task;
	if (reference_context_of(task))
		load_if_current(reference_context_of(task));
	reference_answer(HERE);
}

bool reference_must_sleep(void)
{
	const struct reference_context *context = reference_context_of(reference.running[HERE]);

	return context && context->blocking && context->frozen &&
	       context->notified != context->task;
}

static enum context_error reach(struct reference_context *context, bool must_be_enabled)
{
	bool attached = context->task != NOBODY || context->cpu != NOBODY;

	if (!context->exists || (must_be_enabled && !context->enabled))
		return CONTEXT_INVALID;
	if (attached && !is_current(context) &&
	    (context->cpu_wide || !reference.task[context->task].stopped))
		return CONTEXT_BUSY;
	if (context->holder != HERE)
		context->holder = NOBODY;
	return CONTEXT_OK;
}

enum context_error reference_create(struct reference_context *context,
				    const struct reference_context *settings)
{
	if ((settings->blocking && (settings->cpu_wide || settings->notified == NOBODY)) ||
	    (settings->without_idle && !settings->cpu_wide) ||
	    (settings->recorded & ~DATA_REGISTERS))
		return CONTEXT_INVALID;
	for_each_context(other) {
		if (other->exists && other->cpu_wide != settings->cpu_wide)
			return CONTEXT_BUSY;
	}
	*context = *settings;
	context->exists = true;
	context->task = context->cpu = context->holder = NOBODY;
	return CONTEXT_OK;
}

static void switch_off(struct reference_context *context)
{
	context->enabled = context->started = context->frozen = context->restart_asked = false;
	context->to_restart = 0;
	context->holder = NOBODY;
}

enum context_error reference_enable(struct reference_context *context)
{
	enum context_error error = reach(context, false);

	if (error)
		return error;
	switch_off(context);
	memset(context->data, 0, sizeof(context->data));
	for_each_bit(n, context->recorded)
		context->data[n].used = true;
	context->monitor = MONITOR_INITIAL;
	context->enabled = true;
	load_if_current(context);
	return CONTEXT_OK;
}

/* NOBODY: to this CPU. */
enum context_error reference_attach(struct reference_context *context, int task)
{
	if (!context->exists || context->cpu_wide != (task == NOBODY))
		return CONTEXT_INVALID;
	if (context->task != NOBODY || context->cpu != NOBODY || reference_context_of(task))
		return CONTEXT_BUSY;
	for_each_context(other) {
		if (other->exists && other->cpu == HERE)
			return CONTEXT_BUSY;
	}
	if (task != NOBODY && task != reference.running[HERE] && !reference.task[task].stopped)
		return CONTEXT_BUSY;
	context->task = task;
	context->cpu = task == NOBODY ? HERE : NOBODY;
	load_if_current(context);
	return CONTEXT_OK;
}

enum context_error reference_disable(struct reference_context *context)
{
	enum context_error error = reach(context, true);

	if (!error)
		switch_off(context);
	return error;
}

enum context_error reference_destroy(struct reference_context *context)
{
	enum context_error error = reach(context, false);

	if (!error) {
		switch_off(context);
		context->exists = false;
	}
	return error;
}

static bool is_attached(const struct reference_context *context)
{
	return context->task != NOBODY || context->cpu != NOBODY;
}

enum context_error reference_start(struct reference_context *context, bool started)
{
	enum context_error error = reach(context, true);

	if (error || !is_attached(context))
		return error ? error : CONTEXT_INVALID;
	context->started = started;
	return CONTEXT_OK;
}

enum context_error reference_restart(struct reference_context *context)
{
	if (!context->exists || !context->enabled || !is_attached(context))
		return CONTEXT_INVALID;
	if (is_current(context))
		thaw(context);
	else if (context->cpu_wide)
		return CONTEXT_BUSY;
	else
		context->restart_asked = true;
	return CONTEXT_OK;
}

enum context_error reference_begin(struct reference_context *context, bool writes)
{
	enum context_error error = reach(context, true);

	if (!error && writes && context->holder == HERE)
		notice_overflows(context);
	return error;
}

static enum context_error take_debug(struct reference_context *context)
{
	if (!is_attached(context))
		return CONTEXT_INVALID;
	for (int task = 0; task < REFERENCE_TASKS; task++)
		if (reference.task[task].debugged && (context->cpu_wide || context->task == task))
			return CONTEXT_BUSY;
	context->uses_debug = true;
	return CONTEXT_OK;
}

static void use(struct reference_context *context, uint64_t registers)
{
	for_each_bit(n, registers)
		context->data[n].used = true;
}

static enum context_error write_monitor(struct reference_context *context,
					const struct control_write *entry)
{
	enum context_error error;

	if (entry->notify || entry->random ||
	    (entry->value != MONITOR_INITIAL &&
	     (bool)(entry->value & MONITOR_PRIVILEGED) != context->cpu_wide))
		return CONTEXT_INVALID;
	error = entry->value & MONITOR_RANGE ? take_debug(context) : CONTEXT_OK;
	if (error)
		return error;
	context->monitor = MONITOR_INITIAL | (entry->value & 0xff);
	use(context, WORLD_BUFFERS);
	return CONTEXT_OK;
}

static bool is_in(uint64_t registers, unsigned int n)
{
	return n < 64 && (registers >> n & 1);
}

enum context_error reference_write_control(struct reference_context *context,
					   const struct control_write *entry)
{
	enum event_id event = (enum event_id)field_get(PORTABLE_EVENT, entry->value);
	bool counts = entry->value & PORTABLE_LEVELS;
	struct reference_register *data;

	if ((entry->also_reset & ~DATA_REGISTERS) || (entry->notify && context->notified == NOBODY))
		return CONTEXT_INVALID;
	if (entry->reg == WORLD_MONITOR)
		return write_monitor(context, entry);
	if (!is_in(WORLD_COUNTERS, entry->reg) ||
	    (entry->value && (bool)(entry->value & PORTABLE_PRIVILEGED) != context->cpu_wide))
		return CONTEXT_INVALID;
	if (counts && event == EVENT_BRANCHES && entry->reg == 40)
		return CONTEXT_UNSUPPORTED;
	data = &context->data[entry->reg];
	data->event = event;
	data->counts = counts;
	data->notify = entry->notify;
	data->random = entry->random;
	data->also_reset = entry->also_reset;
	use(context, BIT(entry->reg) | entry->also_reset);
	return CONTEXT_OK;
}

enum context_error reference_write_data(struct reference_context *context,
					const struct data_write *entry)
{
	struct reference_register *data;

	if (!is_in(DATA_REGISTERS, entry->reg))
		return CONTEXT_INVALID;
	if (entry->reg == 7 && entry->value == REFUSED_WRITE)
		return CONTEXT_UNSUPPORTED;
	data = &context->data[entry->reg];
	data->value = entry->value | (entry->reg == 7 ? 2 : 0);
	if (is_in(WORLD_BUFFERS, entry->reg)) {
		use(context, WORLD_BUFFERS);
		return CONTEXT_OK;
	}
	data->last_reset = entry->value;
	data->long_reset = entry->long_reset;
	data->short_reset = entry->short_reset;
	data->state = entry->random_seed;
	data->mask = entry->random_mask;
	data->wrapped = false;
	data->used = true;
	return CONTEXT_OK;
}

enum context_error reference_write_debug(struct reference_context *context,
					 const struct debug_write *entry)
{
	enum context_error error = entry->reg < 2 ? take_debug(context) : CONTEXT_INVALID;

	if (!error)
		context->debug[entry->reg] = entry->value & ~DEBUG_RESERVED;
	return error;
}

enum context_error reference_debugger(int task, bool claims)
{
	if (!claims && !reference.task[task].debugged)
		return CONTEXT_INVALID;
	for_each_context(context) {
		if (claims && context->exists && context->uses_debug &&
		    (context->cpu_wide || context->task == task))
			return CONTEXT_BUSY;
	}
	reference.task[task].debugged = claims;
	return CONTEXT_OK;
}
