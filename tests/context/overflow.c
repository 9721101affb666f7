/* What follows the end of a period: resets, samples, notices and restarts. */
#include "tests/context/bench.h"

#define SAMPLES 3

/* Longer than a step, so that the rest of a step never ends a second one. */
static uint64_t period_of(const struct bench *bench)
{
	return 3 * bench->step.least / 2;
}

static void end_period(struct bench *bench, struct context *context)
{
	uint64_t wanted = context->overflows + 1;
	uint64_t left = -bench_value(bench, context, bench->counter);

	bench_steps(bench, (unsigned int)DIVIDE_UP(left, bench->step.least));
	bench_await(bench, "overflows once the period is over", &context->overflows, wanted);
}

CONTEXT_TEST(resets, SCOPE_EACH_CPU, ONE_COUNTER,
	     .rule = "An overflow reloads its counter, and those in its reset set, with the short "
		     "reset value less the masked random state",
	     .topic = TOPIC_OVERFLOW, .after = CONTEXT_AFTER ",context.life_cycle,context.total")
{
	/* From the seed 1, these are the published first values of the generator. */
	static const uint64_t states[] = { 1, 16807, 282475249, 1622650073 };
	struct bench *bench = bench_open(run, NULL);
	struct context *context = &bench->context[0];
	const uint64_t period = period_of(bench), mask = 0xf, mark = BIT(50);

	bench_need_second(bench);
	bench_attach(bench, context, &bench->task[0], NULL);
	bench_program(bench, context, bench->counter,
		      (struct control_write){ .random = true, .also_reset = BIT(bench->second) },
		      (struct data_write){ .value = -period,
					   .short_reset = -2 * period,
					   .long_reset = 1,
					   .random_seed = 1,
					   .random_mask = mask });
	bench_program(bench, context, bench->second, (struct control_write){ 0 },
		      (struct data_write){ .short_reset = mark });
	bench_start(bench, context);
	bench_switch(bench, &bench->task[0]);
	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		struct data_read read, other;

		detail(run, "period %zu", i + 1);
		end_period(bench, context);
		read = bench_read(bench, context, bench->counter);
		other = bench_read(bench, context, bench->second);
		expect_bits(run, "the last reset value", read.last_reset,
			    -2 * period - (states[i] & mask));
		expect_at_most(run, "events since the reset", read.value - read.last_reset,
			       bench_most(bench, 2));
		expect_bits(run, "the other counter's last reset value", other.last_reset, mark);
		expect_at_most(run, "the other counter's events since the reset",
			       other.value - mark, bench_most(bench, 2));
	}
}

static void set_up_notice(struct bench *bench, struct context_task *task,
			  const struct context_settings *settings)
{
	struct context *context = &bench->context[0];
	const uint64_t period = period_of(bench);

	bench_attach(bench, context, task, settings);
	bench_program(bench, context, bench->counter, (struct control_write){ .notify = true },
		      (struct data_write){ .value = -period,
					   .short_reset = -period,
					   .long_reset = -period - 1 });
	bench_start(bench, context);
}

static void expect_long_reset(struct bench *bench, struct context *context)
{
	struct data_read read = bench_read(bench, context, bench->counter);

	expect_that(bench->run, "a restart ends the freeze", !context_is_frozen(context));
	expect_bits(bench->run, "the reset value after a restart", read.last_reset,
		    -period_of(bench) - 1);
	expect_bits(bench->run, "the value after a restart", read.value, read.last_reset);
}

CONTEXT_TEST(
	notice, SCOPE_EACH_CPU, ONE_COUNTER,
	.rule = "An overflow that notifies freezes the context, across switches too, until the "
		"task itself or another restarts it",
	.topic = TOPIC_OVERFLOW,
	.after = CONTEXT_AFTER ",context.life_cycle,context.total,context.wrap")
{
	struct bench *bench = bench_open(run, NULL);
	struct context_task *task = &bench->task[0], *monitor = &bench->task[1];
	struct context *context = &bench->context[0];

	set_up_notice(bench, task, &(struct context_settings){ .notified = monitor });
	bench_count(bench, &bench->context[1], monitor, 0);
	bench_switch(bench, task);
	for (unsigned int by_other = 0; by_other <= 1; by_other++) {
		uint64_t frozen;

		detail(run,
		       by_other ? "restarted by another task" : "restarted by the task itself");
		end_period(bench, context);
		expect_equal(run, "notices", monitor->notices, by_other + 1);
		expect_bits(run, "the counters in the notice", monitor->overflowed,
			    BIT(bench->counter));
		frozen = bench_value(bench, context, bench->counter);
		bench_step(bench);
		bench_switch(bench, monitor);
		bench_step(bench);
		bench_switch(bench, task);
		bench_step(bench);
		expect_equal(run, "the value of a frozen counter",
			     bench_value(bench, context, bench->counter), frozen);

		bench_switch(bench, by_other ? monitor : task);
		bench_restart(bench, context);
		expect_equal(run, "whether it is still frozen", context_is_frozen(context),
			     by_other);
		bench_switch(bench, task);
		expect_long_reset(bench, context);
	}
	bench_step(bench);
	expect_total(bench, "events after the restart", context, 1);
	expect_total(bench, "events of the task that was notified", &bench->context[1], 2);
}

struct blocking {
	struct bench *bench;
	struct task *worker;
	unsigned int periods;
};

static void work_and_block(struct task *task)
{
	struct blocking *blocking = task->argument;

	for (; blocking->periods < SAMPLES; blocking->periods++) {
		end_period(blocking->bench, &blocking->bench->context[0]);
		task_before_user();
	}
}

static void take_notices(struct task *task)
{
	struct blocking *blocking = task->argument;
	struct context *context = &blocking->bench->context[0];
	struct run *run = blocking->bench->run;

	for (unsigned int served = 0; served < SAMPLES; served++) {
		while (task->monitored.notices == served || blocking->worker->blocks == served)
			task_yield();
		/* A wake-up is no restart. */
		task_wake(blocking->worker);
		task_yield();
		expect_equal(run, "periods that a blocked task has got past", blocking->periods,
			     served);
		/* Exit ends the last block. A spare restart must not skip the next one. */
		for (unsigned int restarts = 0; served < SAMPLES - 1 && restarts < 2; restarts++)
			bench_restart(blocking->bench, context);
	}
}

CONTEXT_TEST(blocking, SCOPE_EACH_CPU, ONE_COUNTER,
	     .rule = "A task with a blocking context sleeps from each notice until its restart",
	     .topic = TOPIC_OVERFLOW, .after = CONTEXT_AFTER ",context.notice")
{
	struct bench *bench = bench_open(run, NULL);
	struct blocking blocking = { bench, task_create(work_and_block, &blocking), 0 };
	struct task *monitor = task_create(take_notices, &blocking);

	set_up_notice(
		bench, &blocking.worker->monitored,
		&(struct context_settings){ .notified = &monitor->monitored, .blocking = true });
	task_continue(blocking.worker);
	task_continue(monitor);
	bench_run_tasks();
	expect_that(run, "both tasks have ended", blocking.worker->ended && monitor->ended);
	expect_equal(run, "times that the task blocked", blocking.worker->blocks, SAMPLES);
	expect_equal(run, "notices", monitor->monitored.notices, SAMPLES);
}

static void expect_entry(struct bench *bench, const struct sample_buffer *buffer,
			 unsigned int index, uint64_t last_reset)
{
	const struct sample_entry *entry = sample_buffer_entry(buffer, index);
	bool second_first = bench->second < bench->counter;
	uint64_t skid = entry->recorded[second_first], period = entry->recorded[!second_first];
	struct run *run = bench->run;

	detail(run, "entry %u", index);
	expect_equal(run, "the entry's task", entry->task, bench->task[0].id);
	expect_equal(run, "the entry's CPU", entry->cpu, run->cpu);
	expect_bits(run, "the entry's counters", entry->overflowed, BIT(bench->counter));
	expect_bits(run, "the entry's last reset value", entry->last_reset, last_reset);
	expect_that(run, "the entry has an address", entry->pc);
	expect_at_most(run, "events from the wrap to the sample", skid, bench_most(bench, 2));
	/* Counters with no common gate stop in turn, but in the kernel, which neither counts. */
	expect_between(run, "the recorded counter's events in the period, and the skid",
		       period + bench_noise(bench), skid - last_reset,
		       skid - last_reset + 2 * bench_noise(bench));
	if (index)
		expect_at_least(run, "the entry's time", entry->time,
				sample_buffer_entry(buffer, index - 1)->time);
}

CONTEXT_TEST(buffer, SCOPE_EACH_CPU, ONE_COUNTER,
	     .rule = "Each overflow adds one entry to the sample buffer, which notifies when it is "
		     "full and is emptied by a restart",
	     .topic = TOPIC_OVERFLOW, .after = CONTEXT_AFTER ",context.notice,context.resets")
{
	struct bench *bench = bench_open(run, NULL);
	struct sample_buffer *buffer = task_sample_buffer(run->cpu);
	struct context *context = &bench->context[0];
	struct context_task *task = &bench->task[0];
	const uint64_t period = period_of(bench);

	bench_need_second(bench);
	bench_attach(
		bench, context, task,
		&(struct context_settings){ .notified = task,
					    .buffer = buffer,
					    .buffer_entries = SAMPLES,
					    .recorded = BIT(bench->counter) | BIT(bench->second) });
	bench_program(bench, context, bench->counter,
		      (struct control_write){ .notify = true, .also_reset = BIT(bench->second) },
		      (struct data_write){ .value = -period,
					   .short_reset = -period - 2,
					   .long_reset = -period - 1 });
	bench_count_on(bench, context, bench->second, 0);
	bench_start(bench, context);
	bench_switch(bench, task);
	for (unsigned int round = 0; round < 2; round++) {
		for (unsigned int i = 0; i < SAMPLES; i++) {
			expect_equal(run, "notices before the buffer is full", task->notices,
				     round);
			end_period(bench, context);
			expect_equal(run, "entries in the buffer", buffer->count, i + 1);
			expect_entry(bench, buffer, i, -period - (i ? 2 : round));
		}
		expect_equal(run, "notices once the buffer is full", task->notices, round + 1);
		bench_restart(bench, context);
		expect_equal(run, "entries after a restart", buffer->count, 0);
		expect_long_reset(bench, context);
	}
}
