/* What follows a wrap of all 64 bits: a sample, then a reset, or a notification and a freeze. */
#include "arch/timer.h"
#include "kernel/perfmon/internal.h"

enum reset { RESET_SHORT, RESET_LONG };

/* Park and Miller's minimal standard generator. */
static uint64_t step_half(uint32_t state)
{
	return state * UINT64_C(16807) % INT32_MAX;
}

static uint64_t draw(struct context_data *data)
{
	uint64_t state = data->random_state;

	data->random_state = step_half((uint32_t)state);
	if (data->random_mask > UINT32_MAX)
		data->random_state |= field_put(BITS(63, 32), step_half(state >> 32));
	return state & data->random_mask;
}

static void reset(struct context_cpu *cpu, uint64_t overflowed, enum reset kind)
{
	struct context *context = cpu->owner;
	uint64_t registers = overflowed;

	for_each_bit(n, overflowed)
		registers |= context->data[n].also_reset;
	for_each_bit(n, registers) {
		struct context_data *data = &context->data[n];

		data->last_reset = kind == RESET_LONG ? data->long_reset : data->short_reset;
		if (context->randomised & BIT(n))
			data->last_reset -= draw(data);
		context_set_value(cpu, context, n, data->last_reset);
	}
}

/* Returns whether this entry filled the buffer. */
static bool record(struct context_cpu *cpu, uint64_t overflowed, uint64_t pc)
{
	const struct context *context = cpu->owner;
	const struct context_task *task = context->task ? context->task : cpu->task;
	struct sample_buffer *buffer = context->settings.buffer;
	unsigned int count = atomic_load(&buffer->count);
	struct sample_entry *entry;
	uint64_t *recorded;

	if (count == buffer->capacity) {
		buffer->dropped++;
		return false;
	}
	entry = sample_buffer_entry(buffer, count);
	*entry = (struct sample_entry){
		.task = task ? task->id : 0,
		.cpu = cpu->number,
		.pc = pc,
		.time = clock_ticks(),
		.overflowed = overflowed,
		.last_reset = context->data[lowest_bit(overflowed)].last_reset,
	};
	recorded = entry->recorded;
	for_each_bit(n, context->settings.recorded)
		*recorded++ = context_value(cpu, context, n);
	atomic_store(&buffer->count, count + 1);
	return count + 1 == buffer->capacity;
}

static void notify(struct context *context, uint64_t overflowed)
{
	struct context_task *notified = context->settings.notified;
	struct context_task *task = context->task;

	context->to_restart = overflowed;
	/* This drops any restart that was asked before: it was not meant for this freeze. */
	atomic_store(&context->freeze, FREEZE_FROZEN);
	if (atomic_load(&notified->gone))
		return;
	atomic_store(&notified->overflowed, overflowed);
	atomic_fetch_add(&notified->notices, 1);
	if (notified->wake)
		notified->wake(notified);
	if (context->settings.blocking && notified != task && task->block)
		task->block(task);
}

void context_serve(struct context_cpu *cpu, uint64_t interrupting, uint64_t pc)
{
	struct context *context = cpu->owner;
	struct sample_buffer *buffer;
	uint64_t overflowed;
	bool due;

	if (!context)
		return;
	context_collect(cpu, 0, interrupting);
	overflowed = context->unserved;
	if (!overflowed)
		return;
	context->unserved = 0;
	context->overflows += count_bits(overflowed);

	buffer = context->settings.buffer;
	due = !buffer || record(cpu, overflowed, pc);
	if (due && (overflowed & context->notifying)) {
		notify(context, overflowed);
		return;
	}
	if (due && buffer)
		atomic_store(&buffer->count, 0);
	reset(cpu, overflowed, RESET_SHORT);
}

void context_load(struct context_cpu *cpu, struct context *context)
{
	context_load_registers(cpu, context);
	if (context->unserved)
		context_serve(cpu, 0, 0);
}

void context_thaw(struct context_cpu *cpu)
{
	struct context *context = cpu->owner;

	context_collect(cpu, 0, 0);
	reset(cpu, context->to_restart, RESET_LONG);
	context->to_restart = 0;
	if (context->settings.buffer)
		atomic_store(&context->settings.buffer->count, 0);
	atomic_store(&context->freeze, 0);
	/* An overflow that this restart has overtaken still gets its sample and notification. */
	if (context->unserved)
		context_serve(cpu, 0, 0);
}
