/* Batched writes and reads of a context's registers. */
#include "kernel/perfmon/internal.h"

typedef enum context_error entry_handler(struct context_cpu *cpu, struct context *context,
					 void *batch, size_t index);

static enum context_error run_batch(struct context *context, void *batch, size_t count,
				    entry_handler *handle, bool writes)
{
	enum context_error error;
	struct context_lock lock;

	if (!count)
		return CONTEXT_INVALID;
	if (!batch)
		return CONTEXT_FAULT;
	error = context_lock_enabled(&lock, context);
	if (error)
		return error;
	/* An overflow that is due belongs to the settings under which it happened. */
	if (writes && lock.cpu->owner == context)
		context_serve(lock.cpu, 0, 0);
	for (size_t i = 0; i < count && !error; i++)
		error = handle(lock.cpu, context, batch, i);
	context_unlock(&lock);
	return error;
}

static bool is_among(uint64_t registers, unsigned int n)
{
	return n < CONTEXT_REGISTERS && (registers & BIT(n));
}

static uint64_t without_reserved(const struct register_rule *rule, uint64_t value)
{
	return (value & ~rule->reserved) | (rule->initial & rule->reserved);
}

static bool control_is_valid(const struct context_cpu *cpu, const struct context *context,
			     const struct register_rule *rule, const struct control_write *entry)
{
	bool privileged = entry->value & rule->privileged;

	if (rule->privileged && entry->value != rule->initial &&
	    privileged != context->settings.cpu_wide)
		return false;
	if ((entry->notify || entry->random) && rule->kind != REGISTER_COUNTING)
		return false;
	if (entry->notify && !context->settings.notified)
		return false;
	return !(entry->also_reset & ~(cpu->counters | cpu->plain_data));
}

static enum context_error write_control(struct context_cpu *cpu, struct context *context,
					void *batch, size_t index)
{
	struct control_write *entry = (struct control_write *)batch + index;
	unsigned int n = entry->reg;
	struct register_rule rule;
	enum context_error error;
	uint64_t value;

	entry->result = CONTEXT_INVALID;
	if (!is_among(cpu->counters | cpu->plain_controls, n))
		return CONTEXT_INVALID;
	rule = cpu->offered->control(cpu->pmu, n);
	if (!control_is_valid(cpu, context, &rule, entry))
		return CONTEXT_INVALID;
	value = without_reserved(&rule, entry->value) | rule.interrupt;
	error = rule.check_write ? rule.check_write(cpu->pmu, n, &value) : CONTEXT_OK;
	if (!error && cpu->offered->needs_debug && cpu->offered->needs_debug(cpu->pmu, n, value))
		error = context_take_debug(cpu, context);
	if (error)
		return error;

	entry->result = CONTEXT_OK;
	context->used |= rule.depends;
	if (rule.kind == REGISTER_COUNTING) {
		context->notifying = with_bit(context->notifying, n, entry->notify);
		context->randomised = with_bit(context->randomised, n, entry->random);
		context->data[n].also_reset = entry->also_reset;
		context->used |= entry->also_reset;
	}
	context_set_control(cpu, context, n, value);
	return CONTEXT_OK;
}

static enum context_error write_data(struct context_cpu *cpu, struct context *context, void *batch,
				     size_t index)
{
	struct data_write *entry = (struct data_write *)batch + index;
	unsigned int n = entry->reg;
	struct register_rule rule;
	enum context_error error;
	uint64_t value;

	entry->result = CONTEXT_INVALID;
	if (!is_among(cpu->counters | cpu->plain_data, n))
		return CONTEXT_INVALID;
	rule = cpu->offered->data(cpu->pmu, n);
	value = without_reserved(&rule, entry->value);
	error = rule.check_write ? rule.check_write(cpu->pmu, n, &value) : CONTEXT_OK;
	if (error)
		return error;

	entry->result = CONTEXT_OK;
	context->used |= BIT(n) | rule.depends;
	if (rule.kind == REGISTER_COUNTING) {
		struct context_data *data = &context->data[n];

		data->last_reset = value;
		data->long_reset = entry->long_reset;
		data->short_reset = entry->short_reset;
		data->random_state = entry->random_seed;
		data->random_mask = entry->random_mask;
	}
	context_set_value(cpu, context, n, value);
	return CONTEXT_OK;
}

static enum context_error read_data(struct context_cpu *cpu, struct context *context, void *batch,
				    size_t index)
{
	struct data_read *entry = (struct data_read *)batch + index;
	unsigned int n = entry->reg;
	register_checker *check;

	entry->result = CONTEXT_INVALID;
	if (!is_among(context->used, n))
		return CONTEXT_INVALID;
	entry->value = context_value(cpu, context, n);
	entry->last_reset = context->data[n].last_reset;
	check = cpu->offered->data(cpu->pmu, n).check_read;
	entry->result = check ? check(cpu->pmu, n, &entry->value) : CONTEXT_OK;
	return CONTEXT_OK;
}

static enum context_error write_debug(struct context_cpu *cpu, struct context *context, void *batch,
				      size_t index)
{
	struct debug_write *entry = (struct debug_write *)batch + index;
	struct register_rule rule;
	enum context_error error;

	entry->result = CONTEXT_INVALID;
	if (entry->reg >= cpu->offered->debug_count)
		return CONTEXT_INVALID;
	error = context_take_debug(cpu, context);
	if (error)
		return error;
	entry->result = CONTEXT_OK;
	rule = cpu->offered->debug(entry->reg);
	context->debug[entry->reg] = without_reserved(&rule, entry->value);
	if (cpu->owner == context)
		pmu_write(cpu->pmu, rule.reg, context->debug[entry->reg]);
	return CONTEXT_OK;
}

enum context_error context_write_controls(struct context *context, struct control_write *batch,
					  size_t count)
{
	return run_batch(context, batch, count, write_control, true);
}

enum context_error context_write_data(struct context *context, struct data_write *batch,
				      size_t count)
{
	return run_batch(context, batch, count, write_data, true);
}

enum context_error context_read_data(struct context *context, struct data_read *batch, size_t count)
{
	return run_batch(context, batch, count, read_data, false);
}

enum context_error context_write_debug(struct context *context, struct debug_write *batch,
				       size_t count)
{
	return run_batch(context, batch, count, write_debug, true);
}

uint64_t context_encode(const struct context *context, unsigned int n,
			const struct event_spec *spec)
{
	const struct context_cpu *cpu = context_this_cpu();
	uint64_t value = cpu->offered->encode(cpu->pmu, spec);

	if (context->settings.cpu_wide)
		value |= cpu->offered->control(cpu->pmu, n).privileged;
	return value;
}
