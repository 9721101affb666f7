/* Random operations on contexts, on several CPUs, beside the plain reference. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "checks/unit/context_reference.h"
#include "lib/random.h"

#define SEEDS	    150
#define OPERATIONS  4000
#define BATCH_LIMIT 3
#define UNTOUCHED   CONTEXT_FAULT
/* Events that may wait for their interrupt: the counters hold far more. */
#define BACKLOG_LIMIT 1000

static struct random generator;
static struct context contexts[REFERENCE_TASKS];
static struct context_task tasks[REFERENCE_TASKS];
static struct sample_buffer buffers[REFERENCE_TASKS];
static uint64_t buffer_memory[REFERENCE_TASKS][64];
static uint64_t backlog[WORLD_CPUS];
static unsigned int seed, step;
static struct {
	uint64_t notices, entries, handovers, lazy_switches, sleeps, hw_periods, dropped;
} seen;

#define same(observed, expected)                                                            \
	do {                                                                                \
		uint64_t observed_ = (observed), expected_ = (expected);                    \
		if (observed_ != expected_)                                                 \
			fail_msg("seed %u, operation %u: %s is %#lx, not %#lx", seed, step, \
				 #observed, observed_, expected_);                          \
	} while (0)

static unsigned int below(unsigned int limit)
{
	return (unsigned int)random_below(&generator, limit);
}

static bool one_in(unsigned int times)
{
	return !below(times);
}

static unsigned int some_register(uint64_t usual)
{
	return one_in(30) ? below(70) : random_bit(&generator, usual);
}

static uint64_t some_set(void)
{
	return random_next(&generator) & (one_in(30) ? 0xff : WORLD_COUNTERS | WORLD_BUFFERS);
}

static uint64_t some_value(void)
{
	switch (below(8)) {
	case 0:
		return random_next(&generator);
	case 1:
		return BIT(below(64)) - below(100);
	case 2:
		return one_in(2) ? REFUSED_READ : REFUSED_WRITE;
	default:
		return -(uint64_t)below(400);
	}
}

static void take_interrupt(void)
{
	world_interrupt(1);
	reference_interrupt();
	backlog[world_here] = 0;
}

static void work(void)
{
	enum event_id event = one_in(4) ? EVENT_BRANCHES : EVENT_INSTRUCTIONS;
	uint64_t events = one_in(3) ? 1 : below(300);

	world_count(event, events);
	reference_count(event, events);
	backlog[world_here] += events;
	if (one_in(2) || backlog[world_here] > BACKLOG_LIMIT)
		take_interrupt();
}

static void switch_task(void)
{
	int leaving = reference.running[world_here], next = (int)below(REFERENCE_TASKS);

	if (leaving != NOBODY) {
		context_switch_out();
		reference.running[world_here] = NOBODY;
		reference.task[leaving].stopped = !one_in(4);
		if (reference.task[leaving].stopped)
			context_task_stop(&tasks[leaving]);
	}
	if (leaving != NOBODY && one_in(2))
		next = leaving;
	for (unsigned int cpu = 0; cpu < WORLD_CPUS; cpu++)
		if (reference.running[cpu] == next)
			return;
	if (one_in(5))
		return;
	assert_true(context_task_continue(&tasks[next]));
	reference.task[next].stopped = false;
	context_switch_in(&tasks[next]);
	reference_switch_in(next);
}

static void create(unsigned int i)
{
	bool cpu_wide = (seed % 4 == 0) != one_in(20);
	const struct reference_context plain = {
		.cpu_wide = cpu_wide,
		.without_idle = one_in(cpu_wide ? 2 : 20),
		.blocking = one_in(cpu_wide ? 20 : 2),
		.has_buffer = one_in(2),
		.notified = one_in(8) ? NOBODY : (int)below(REFERENCE_TASKS),
		.recorded = some_set(),
	};
	const struct context_settings settings = {
		.cpu_wide = cpu_wide,
		.without_idle = plain.without_idle,
		.blocking = plain.blocking,
		.notified = plain.notified == NOBODY ? NULL : &tasks[plain.notified],
		.buffer = plain.has_buffer ? &buffers[i] : NULL,
		.buffer_entries = REFERENCE_ENTRIES,
		.recorded = plain.recorded,
		.hardware_bits = one_in(2) ? below(10) : 0,
	};

	same(context_create(&contexts[i], &settings),
	     reference_create(&reference.context[i], &plain));
}

static void attach(unsigned int i)
{
	int task =
		reference.context[i].cpu_wide != one_in(20) ? NOBODY : (int)below(REFERENCE_TASKS);

	same(task == NOBODY ? context_attach_cpu(&contexts[i])
			    : context_attach_task(&contexts[i], &tasks[task]),
	     reference_attach(&reference.context[i], task));
}

/* Whether the reference is to do the next entry; if not, the real one must be untouched too. */
static bool reaches(enum context_error error_so_far, enum context_error result)
{
	if (error_so_far)
		same(result, UNTOUCHED);
	return !error_so_far;
}

static struct control_write some_control(bool cpu_wide)
{
	struct control_write entry = { .reg = some_register(WORLD_COUNTERS | BIT(WORLD_MONITOR)),
				       .also_reset = one_in(3) ? some_set() : 0,
				       .result = UNTOUCHED };
	bool privileged = cpu_wide != one_in(30), is_monitor = entry.reg == WORLD_MONITOR;

	entry.notify = one_in(is_monitor ? 20 : 3);
	entry.random = one_in(is_monitor ? 20 : 3);
	if (is_monitor)
		entry.value = (random_next(&generator) & ~(MONITOR_PRIVILEGED | MONITOR_RANGE)) |
			      privileged | (one_in(6) ? MONITOR_RANGE : 0);
	else
		entry.value =
			field_put(PORTABLE_EVENT, one_in(4) ? EVENT_BRANCHES : EVENT_INSTRUCTIONS) |
			field_put(PORTABLE_LEVELS, IN_USER) |
			(privileged ? PORTABLE_PRIVILEGED : 0) |
			(random_next(&generator) & PORTABLE_RESERVED);
	if (one_in(12))
		entry.value = is_monitor ? MONITOR_INITIAL : 0;
	return entry;
}

static void write_controls(unsigned int i)
{
	struct reference_context *plain = &reference.context[i];
	struct control_write batch[BATCH_LIMIT];
	size_t count = 1 + below(BATCH_LIMIT);
	enum context_error error, expected = reference_begin(plain, true);

	for (size_t entry = 0; entry < count; entry++)
		batch[entry] = some_control(plain->cpu_wide);
	error = context_write_controls(&contexts[i], batch, count);
	for (size_t entry = 0; entry < count; entry++) {
		if (!reaches(expected, batch[entry].result))
			continue;
		expected = reference_write_control(plain, &batch[entry]);
		same(batch[entry].result, expected ? CONTEXT_INVALID : CONTEXT_OK);
	}
	same(error, expected);
}

static void write_data(unsigned int i)
{
	struct reference_context *plain = &reference.context[i];
	struct data_write batch[BATCH_LIMIT];
	size_t count = 1 + below(BATCH_LIMIT);
	enum context_error error, expected = reference_begin(plain, true);

	for (size_t entry = 0; entry < count; entry++) {
		batch[entry].reg = some_register(WORLD_COUNTERS | WORLD_BUFFERS);
		batch[entry].value = some_value();
		batch[entry].long_reset = some_value();
		batch[entry].short_reset = some_value();
		batch[entry].random_seed = random_next(&generator);
		batch[entry].random_mask = one_in(8) ? BIT(40) | 3 : below(128);
		batch[entry].result = UNTOUCHED;
	}
	error = context_write_data(&contexts[i], batch, count);
	for (size_t entry = 0; entry < count; entry++) {
		if (!reaches(expected, batch[entry].result))
			continue;
		expected = reference_write_data(plain, &batch[entry]);
		same(batch[entry].result, expected ? CONTEXT_INVALID : CONTEXT_OK);
	}
	same(error, expected);
}

static void read_data(unsigned int i)
{
	struct reference_context *plain = &reference.context[i];
	struct data_read batch[BATCH_LIMIT];
	enum context_error error, expected = reference_begin(plain, false);

	for (size_t entry = 0; entry < BATCH_LIMIT; entry++)
		batch[entry] = (struct data_read){ some_register(WORLD_COUNTERS | WORLD_BUFFERS),
						   .result = UNTOUCHED };
	error = context_read_data(&contexts[i], batch, BATCH_LIMIT);
	for (const struct data_read *read = batch; read < batch + BATCH_LIMIT; read++) {
		if (!reaches(expected, read->result))
			continue;
		if (read->reg >= CONTEXT_REGISTERS || !plain->data[read->reg].used) {
			expected = CONTEXT_INVALID;
			same(read->result, CONTEXT_INVALID);
			continue;
		}
		same(read->value, plain->data[read->reg].value);
		same(read->last_reset, plain->data[read->reg].last_reset);
		same(read->result, read->reg == 7 && read->value == REFUSED_READ
					   ? CONTEXT_UNSUPPORTED
					   : CONTEXT_OK);
	}
	same(error, expected);
}

static void use_debug_registers(unsigned int i)
{
	struct debug_write entry = { below(3), random_next(&generator), UNTOUCHED };
	struct reference_context *plain = &reference.context[i];
	enum context_error expected;

	if (one_in(2)) {
		bool claims = one_in(3);

		same(claims ? context_debugger_claim(&tasks[i])
			    : context_debugger_release(&tasks[i]),
		     reference_debugger((int)i, claims));
		return;
	}
	expected = reference_begin(plain, true);
	same(context_write_debug(&contexts[i], &entry, 1),
	     expected ? expected : reference_write_debug(plain, &entry));
}

static void restart(unsigned int i)
{
	same(context_restart(&contexts[i]), reference_restart(&reference.context[i]));
	world_answer_calls();
	for (unsigned int cpu = 0; cpu < WORLD_CPUS; cpu++)
		reference_answer(cpu);
}

static void end(unsigned int i)
{
	struct reference_context *plain = &reference.context[i];
	bool destroys = one_in(2), had_totals = plain->enabled;
	enum context_error error =
		destroys ? context_destroy(&contexts[i]) : context_disable(&contexts[i]);

	same(error, destroys ? reference_destroy(plain) : reference_disable(plain));
	for_each_bit(n, !error && had_totals ? WORLD_COUNTERS : 0)
		same(contexts[i].data[n].value, plain->data[n].value);
}

static void call_on(unsigned int i)
{
	struct reference_context *plain = &reference.context[i];
	unsigned int choice = below(100);

	if (!plain->exists && choice < 70)
		create(i);
	else if (choice < (!plain->enabled ? 50 : plain->frozen ? 5 : 1))
		same(context_enable(&contexts[i]), reference_enable(plain));
	else if (choice < 15)
		write_controls(i);
	else if (choice < 35)
		write_data(i);
	else if (choice < 60)
		read_data(i);
	else if (choice < 70)
		attach(i);
	else if (choice < 82)
		same(context_start(&contexts[i]), reference_start(plain, true));
	else if (choice < 84)
		same(context_stop(&contexts[i]), reference_start(plain, false));
	else if (choice < 92)
		restart(i);
	else if (choice < 98)
		use_debug_registers(i);
	else
		end(i);
}

static void compare_buffer(const struct reference_context *plain,
			   const struct sample_buffer *buffer)
{
	same(buffer->count, plain->entries);
	seen.entries += plain->entries;
	seen.dropped += buffer->dropped;
	for (unsigned int i = 0; i < plain->entries; i++) {
		const struct sample_entry *entry = sample_buffer_entry(buffer, i);

		same(entry->task, plain->entry[i].task);
		same(entry->cpu, plain->entry[i].cpu);
		same(entry->overflowed, plain->entry[i].overflowed);
		same(entry->last_reset, plain->entry[i].last_reset);
		for (unsigned int n = 0; n < count_bits(plain->recorded); n++)
			same(entry->recorded[n], plain->entry[i].recorded[n]);
	}
}

/* The registers hold the owner's state, and nothing of anybody else's. */
static void compare_registers(unsigned int number)
{
	static const struct reference_context nobody = { .monitor = MONITOR_INITIAL };
	const struct reference_context *owner = reference_owner(number);
	const struct world_cpu *cpu = &world[number];

	same((uintptr_t)cpu->contexts.owner,
	     owner ? (uintptr_t)&contexts[owner - reference.context] : 0);
	owner = owner ? owner : &nobody;
	same(cpu->plain[WORLD_MONITOR], owner->monitor);
	for_each_bit(n, WORLD_BUFFERS)
		same(cpu->plain[n], owner->data[n].value);
	for (unsigned int n = 0; n < 2; n++)
		same(cpu->debug[n], owner->debug[n]);
	for_each_bit(n, WORLD_COUNTERS)
		if (!owner->data[n].counts)
			same(cpu->value[n] | cpu->spec[n].levels | cpu->spec[n].interrupt, 0);
}

static void compare(void)
{
	bool sleeps = context_must_sleep();

	same(sleeps, reference_must_sleep());
	seen.sleeps += sleeps;
	for (unsigned int i = 0; i < REFERENCE_TASKS; i++) {
		const struct reference_context *plain = &reference.context[i];

		same(tasks[i].notices, reference.task[i].notices);
		same(tasks[i].overflowed, reference.task[i].overflowed);
		same(context_is_frozen(&contexts[i]), plain->frozen);
		if (plain->exists && plain->has_buffer)
			compare_buffer(plain, &buffers[i]);
	}
	for (unsigned int cpu = 0; cpu < WORLD_CPUS; cpu++)
		compare_registers(cpu);
}

static void run_seed(void)
{
	generator = random_stream("contexts", seed);
	world_reset();
	reference_reset();
	memset(contexts, 0, sizeof(contexts));
	memset(backlog, 0, sizeof(backlog));
	for (unsigned int i = 0; i < REFERENCE_TASKS; i++) {
		tasks[i] = (struct context_task){ .id = i + 1 };
		buffers[i] = (struct sample_buffer){ buffer_memory[i],
						     .size = sizeof(buffer_memory[i]) };
	}
	for (step = 0; step < OPERATIONS; step++) {
		unsigned int choice = below(10);

		if (one_in(3))
			world_here = below(WORLD_CPUS);
		if (choice < 4)
			work();
		else if (choice < 5)
			switch_task();
		else
			call_on(below(REFERENCE_TASKS));
		compare();
	}
	for (unsigned int i = 0; i < REFERENCE_TASKS; i++) {
		seen.notices += tasks[i].notices;
		seen.hw_periods += contexts[i].hw_periods;
	}
	for (unsigned int cpu = 0; cpu < WORLD_CPUS; cpu++) {
		seen.handovers += world[cpu].contexts.handovers;
		seen.lazy_switches += world[cpu].contexts.lazy_switches;
	}
}

static void contexts_agree_with_the_reference(void **state)
{
	(void)state;
	for (seed = 0; seed < SEEDS; seed++)
		run_seed();
	/* The operations must reach the cases that matter. */
	assert_true(seen.notices > SEEDS && seen.entries > SEEDS && seen.sleeps > SEEDS);
	assert_true(seen.handovers > SEEDS && seen.lazy_switches > SEEDS &&
		    seen.hw_periods > SEEDS);
	assert_true(seen.dropped);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(contexts_agree_with_the_reference) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
