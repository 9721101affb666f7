/* What follows the end of a period: resets, samples, notifications and restarts. */
#include "tests/support/context_fixture.h"

#define SAMPLES	   3
#define MOST_STEPS 5 /* more than any period here */

/* Longer than a step, so that the rest of a step never ends a second period. */
static uint64_t period_of(const struct context_fixture *fixture)
{
	return 3 * fixture->step.least / 2;
}

static void end_period(struct context_fixture *fixture, struct context *context)
{
	uint64_t wanted = context->overflows + 1;
	uint64_t left = -context_fixture_value(fixture, context, fixture->counter);
	unsigned int steps = 1;

	/* A counter that stands at exactly 0 may overflow only at its next event. */
	while (context_fixture_least(fixture, steps) <= left && steps < MOST_STEPS)
		steps++;
	context_fixture_steps(fixture, steps);
	context_fixture_await(fixture, "overflows once the period is over", &context->overflows,
			      wanted);
}

CONTEXT_TEST(resets, SCOPE_EACH_CPU, ONE_COUNTER,
	     .rule = "An overflow reloads its counter, and those in its reset set, with their "
		     "short reset value minus the masked random number",
	     .topic = TOPIC_OVERFLOW, .after = CONTEXT_AFTER ",context.life_cycle,context.total")
{
	/* The first values of the Park-Miller generator from the seed 1. */
	static const uint64_t states[] = { 1, 16807, 282475249, 1622650073 };
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *context = &fixture->context[0];
	const uint64_t period = period_of(fixture), mask = 0xf, mark = BIT(50);

	context_fixture_need_second(fixture);
	context_fixture_attach(fixture, context, &fixture->task[0], NULL);
	context_fixture_program(
		fixture, context, fixture->counter,
		(struct control_write){ .random = true, .also_reset = BIT(fixture->second) },
		(struct data_write){ .value = -period,
				     .short_reset = -2 * period,
				     .long_reset = 1,
				     .random_seed = 1,
				     .random_mask = mask });
	context_fixture_program(fixture, context, fixture->second, (struct control_write){ 0 },
				(struct data_write){ .short_reset = mark });
	context_fixture_start(fixture, context);
	context_fixture_switch(fixture, &fixture->task[0]);
	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		struct data_read read, other;

		case_detail(tc, "period %zu", i + 1);
		end_period(fixture, context);
		read = context_fixture_read(fixture, context, fixture->counter);
		other = context_fixture_read(fixture, context, fixture->second);
		expect_bits(tc, "the last reset value", read.last_reset,
			    -2 * period - (states[i] & mask));
		expect_at_most(tc, "events since the reset", read.value - read.last_reset,
			       context_fixture_most(fixture, 2));
		expect_bits(tc, "the other counter's last reset value", other.last_reset, mark);
		expect_at_most(tc, "the other counter's events since the reset", other.value - mark,
			       context_fixture_most(fixture, 2));
	}
}

static void set_up_notice(struct context_fixture *fixture, struct context_task *task,
			  const struct context_settings *settings)
{
	struct context *context = &fixture->context[0];
	const uint64_t period = period_of(fixture);

	context_fixture_attach(fixture, context, task, settings);
	context_fixture_program(
		fixture, context, fixture->counter, (struct control_write){ .notify = true },
		(struct data_write){
			.value = -period, .short_reset = -period, .long_reset = -period - 1 });
	context_fixture_start(fixture, context);
}

static void expect_long_reset(struct context_fixture *fixture, struct context *context)
{
	struct data_read read = context_fixture_read(fixture, context, fixture->counter);

	expect_that(fixture->tc, "a restart ends the freeze", !context_is_frozen(context));
	expect_bits(fixture->tc, "the reset value after a restart", read.last_reset,
		    -period_of(fixture) - 1);
	expect_bits(fixture->tc, "the value after a restart", read.value, read.last_reset);
}

CONTEXT_TEST(
	notice, SCOPE_EACH_CPU, ONE_COUNTER,
	.rule = "An overflow that notifies freezes the context, across switches too, until the "
		"task itself or another restarts it",
	.topic = TOPIC_OVERFLOW,
	.after = CONTEXT_AFTER ",context.life_cycle,context.total,context.wrap")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context_task *task = &fixture->task[0], *monitor = &fixture->task[1];
	struct context *context = &fixture->context[0];

	set_up_notice(fixture, task, &(struct context_settings){ .notified = monitor });
	context_fixture_count(fixture, &fixture->context[1], monitor, 0);
	context_fixture_switch(fixture, task);
	for (unsigned int by_other = 0; by_other <= 1; by_other++) {
		uint64_t frozen;

		case_detail(tc, by_other ? "restarted by another task"
					 : "restarted by the task itself");
		end_period(fixture, context);
		expect_equal(tc, "overflow notifications", monitor->notices, by_other + 1);
		expect_bits(tc, "the overflowed counters in the notification", monitor->overflowed,
			    BIT(fixture->counter));
		frozen = context_fixture_value(fixture, context, fixture->counter);
		context_fixture_step(fixture);
		context_fixture_switch(fixture, monitor);
		context_fixture_step(fixture);
		context_fixture_switch(fixture, task);
		context_fixture_step(fixture);
		expect_equal(tc, "the value of a frozen counter",
			     context_fixture_value(fixture, context, fixture->counter), frozen);

		context_fixture_switch(fixture, by_other ? monitor : task);
		context_fixture_restart(fixture, context);
		expect_equal(tc, "whether the context is still frozen", context_is_frozen(context),
			     by_other);
		context_fixture_switch(fixture, task);
		expect_long_reset(fixture, context);
	}
	context_fixture_step(fixture);
	expect_context_total(fixture, "events after the restart", context, 1);
	expect_context_total(fixture, "events of the task that was notified", &fixture->context[1],
			     2);
}

struct blocking {
	struct context_fixture *fixture;
	struct task *worker;
	unsigned int periods;
};

static void work_and_block(struct task *task)
{
	struct blocking *blocking = task->argument;

	for (; blocking->periods < SAMPLES; blocking->periods++) {
		end_period(blocking->fixture, &blocking->fixture->context[0]);
		task_before_user();
	}
}

static void take_notices(struct task *task)
{
	struct blocking *blocking = task->argument;
	struct context *context = &blocking->fixture->context[0];
	struct test_case *tc = blocking->fixture->tc;

	for (unsigned int served = 0; served < SAMPLES; served++) {
		while (task->monitored.notices == served || blocking->worker->blocks == served)
			task_yield();
		/* A wake-up is no restart. */
		task_wake(blocking->worker);
		task_yield();
		expect_equal(tc, "periods that the task has finished while it must be blocked",
			     blocking->periods, served);
		/*
		 * The monitor's exit ends the last block. A second restart must not cancel the next
		 * block.
		 */
		for (unsigned int restarts = 0; served < SAMPLES - 1 && restarts < 2; restarts++)
			context_fixture_restart(blocking->fixture, context);
	}
}

CONTEXT_TEST(blocking, SCOPE_EACH_CPU, ONE_COUNTER,
	     .rule = "A task with a blocking context sleeps from each overflow notification "
		     "until the context is restarted",
	     .topic = TOPIC_OVERFLOW, .after = CONTEXT_AFTER ",context.notice")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct blocking blocking = { fixture, task_create(work_and_block, &blocking), 0 };
	struct task *monitor = task_create(take_notices, &blocking);

	set_up_notice(
		fixture, &blocking.worker->monitored,
		&(struct context_settings){ .notified = &monitor->monitored, .blocking = true });
	task_continue(blocking.worker);
	task_continue(monitor);
	context_fixture_run_tasks();
	expect_that(tc, "both tasks have ended", blocking.worker->ended && monitor->ended);
	expect_equal(tc, "times that the task blocked", blocking.worker->blocks, SAMPLES);
	expect_equal(tc, "overflow notifications", monitor->monitored.notices, SAMPLES);
}

static void expect_entry(struct context_fixture *fixture, const struct sample_buffer *buffer,
			 unsigned int index, uint64_t last_reset)
{
	const struct sample_entry *entry = sample_buffer_entry(buffer, index);
	bool second_first = fixture->second < fixture->counter;
	uint64_t skid = entry->recorded[second_first], period = entry->recorded[!second_first];
	uint64_t first = skid - last_reset,
		 apart = MOST_STEPS * (fixture->step.most - fixture->step.least);
	struct test_case *tc = fixture->tc;

	case_detail(tc, "entry %u of the sample buffer", index);
	expect_equal(tc, "the sample's task", entry->task, fixture->task[0].id);
	expect_equal(tc, "the sample's CPU", entry->cpu, tc->cpu);
	expect_bits(tc, "the sample's counters", entry->overflowed, BIT(fixture->counter));
	expect_bits(tc, "the sample's last reset value", entry->last_reset, last_reset);
	expect_that(tc, "the sample has an address", entry->pc);
	expect_at_most(tc, "events from the wrap to the sample", skid,
		       context_fixture_most(fixture, 2));
	/*
	 * Counters without a common enable stop one after the other, but in the kernel, which
	 * neither counts.
	 */
	expect_difference(tc,
			  "events that a second counter recorded in the sample, against "
			  "the period plus the skid",
			  (int64_t)period,
			  (struct range){ first - MIN(first, apart), first + apart }, EDGE_LEVEL);
	if (index)
		expect_at_least(tc, "the sample's time", entry->time,
				sample_buffer_entry(buffer, index - 1)->time);
}

CONTEXT_TEST(buffer, SCOPE_EACH_CPU, ONE_COUNTER,
	     .rule = "Each overflow adds one entry to the sample buffer, which notifies when it is "
		     "full and is emptied by a restart",
	     .topic = TOPIC_OVERFLOW, .after = CONTEXT_AFTER ",context.notice,context.resets")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct sample_buffer *buffer = task_sample_buffer(tc->cpu);
	struct context *context = &fixture->context[0];
	struct context_task *task = &fixture->task[0];
	const uint64_t period = period_of(fixture);

	context_fixture_need_second(fixture);
	context_fixture_attach(fixture, context, task,
			       &(struct context_settings){ .notified = task,
							   .buffer = buffer,
							   .buffer_entries = SAMPLES,
							   .recorded = BIT(fixture->counter) |
								       BIT(fixture->second) });
	context_fixture_program(
		fixture, context, fixture->counter,
		(struct control_write){ .notify = true, .also_reset = BIT(fixture->second) },
		(struct data_write){
			.value = -period, .short_reset = -period - 2, .long_reset = -period - 1 });
	context_fixture_count_on(fixture, context, fixture->second, 0);
	context_fixture_start(fixture, context);
	context_fixture_switch(fixture, task);
	for (unsigned int pass = 0; pass < 2; pass++) {
		for (unsigned int i = 0; i < SAMPLES; i++) {
			expect_equal(tc, "notifications before the buffer is full", task->notices,
				     pass);
			end_period(fixture, context);
			expect_equal(tc, "entries in the buffer", buffer->count, i + 1);
			expect_entry(fixture, buffer, i, -period - (i ? 2 : pass));
		}
		expect_equal(tc, "notifications once the buffer is full", task->notices, pass + 1);
		context_fixture_restart(fixture, context);
		expect_equal(tc, "entries after a restart", buffer->count, 0);
		expect_long_reset(fixture, context);
	}
}
