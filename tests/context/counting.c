/* Virtual counters: whose work they count, and that no wrap or switch costs an event. */
#include "tests/context/bench.h"

#define TOP_BIT BIT(63)

CONTEXT_TEST(
	life_cycle, SCOPE_EACH_CPU, ONE_COUNTER,
	.rule = "A task's context counts that task's work, between start and stop, and no other",
	.topic = TOPIC_CONTROL, .after = CONTEXT_AFTER)
{
	struct bench *bench = bench_open(run, NULL);
	struct context *context = &bench->context[0];

	bench_count(bench, context, &bench->task[0], 0);
	bench_step(bench);
	bench_switch(bench, &bench->task[1]);
	bench_step(bench);
	expect_total(bench, "events before the task has run", context, 0);

	bench_switch(bench, &bench->task[0]);
	bench_steps(bench, 2);
	expect_total(bench, "events that the running task reads", context, 2);
	must(bench, "the error of stop", context_stop(context));
	bench_step(bench);
	expect_total(bench, "events after stop", context, 2);
	bench_start(bench, context);
	bench_step(bench);

	bench_switch(bench, &bench->task[1]);
	bench_step(bench);
	expect_total(bench, "events after a task with no context has run", context, 3);
	bench_switch(bench, &bench->task[0]);
	bench_step(bench);
	expect_equal(run, "loads of a context that nothing displaced", bench->cpu.loads, 1);

	bench_destroy(bench, context);
	bench_step(bench);
	expect_steps(bench, "events that destroy left", context->data[bench->counter].value, 4);
}

CONTEXT_TEST(total, SCOPE_EACH_CPU, EACH_COUNTER,
	     .rule = "A context's 64-bit total loses no wrap of the counter, handled or not",
	     .topic = TOPIC_OVERFLOW, .covers = "kind:M1",
	     .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct bench *bench = bench_open(run, NULL);
	struct context *context = &bench->context[0];
	const uint64_t edges[] = { BIT(31), BIT(32), run->pmu->counter[bench->counter].mask + 1,
				   TOP_BIT };
	bool unmasked;

	bench_count(bench, context, &bench->task[0], 0);
	bench_switch(bench, &bench->task[0]);
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		if (!edges[i])
			continue;
		detail(run, "across %#lx", edges[i]);
		bench_write(bench, context, bench->counter, edges[i] - bench->usual / 2);
		bench_steps(bench, 2);
		expect_total(bench, "events across the wrap", context, 2);
	}

	detail(run, "with interrupts masked");
	/* A PMU that freezes at the wrap would drop the events after it. */
	bench_write(bench, context, bench->counter,
		    TOP_BIT - (bench->freezes ? bench->usual : bench->usual / 2));
	unmasked = irq_mask();
	bench_step(bench);
	if (run->delivery)
		settle(run);
	expect_total(bench, "events while the wrap is not yet handled", context, 1);
	irq_restore(unmasked);
	bench_step(bench);
	expect_total(bench, "events after a late handler", context, 2);
	expect_equal(run, "overflows of all 64 bits", context->overflows, 0);
}

/* One step that ends `past` events beyond a wrap, then a switch with the interrupt held back. */
static void switch_near_wrap(struct bench *bench, uint64_t wrap, int past,
			     struct context_task *next)
{
	bool unmasked;

	bench_write(bench, &bench->context[0], bench->counter, wrap - bench->usual + past);
	unmasked = bench_hold_back_wrap(bench, past);
	bench_step(bench);
	bench_switch(bench, next);
	irq_restore(unmasked);
	bench_step(bench);
	bench_switch(bench, &bench->task[0]);
}

static void expect_hardware_wrap(struct bench *bench, int past, struct context_task *next)
{
	switch_near_wrap(bench, TOP_BIT, past, next);
	bench_step(bench);
	expect_total(bench, "events around a switch at the wrap", &bench->context[0], 2);
}

static void expect_period_kept(struct bench *bench, int past, struct context_task *next)
{
	struct context *context = &bench->context[0];
	uint64_t before = context->overflows;
	struct data_read read;

	switch_near_wrap(bench, 0, past, next);
	if (past < 0 && bench_most(bench, 1) == bench->step.least)
		expect_equal(bench->run, "overflows before the period is over", context->overflows,
			     before);
	if (past < 0 || bench_most(bench, 1) != bench->step.least)
		bench_step(bench);
	bench_await(bench, "overflows once the period is over", &context->overflows, before + 1);
	read = bench_read(bench, context, bench->counter);
	expect_between(bench->run, "events up to the freeze", read.value - read.last_reset,
		       -read.last_reset, bench_most(bench, 2));
	bench_restart(bench, context);
}

CONTEXT_TEST(
	wrap, SCOPE_EACH_CPU, EACH_COUNTER,
	.rule = "A task switch just before, at or after a wrap keeps the count, the rest of the "
		"period and the overflow",
	.topic = TOPIC_OVERFLOW, .covers = "kind:M2", .each_delivery = true,
	.after = CONTEXT_AFTER ",context.life_cycle,context.total")
{
	struct bench *bench = bench_open(run, NULL);
	const struct context_settings settings = { .notified = &bench->task[0] };
	uint64_t steps = 0;

	bench_attach(bench, &bench->context[0], &bench->task[0], &settings);
	bench_program(bench, &bench->context[0], bench->counter,
		      (struct control_write){ .notify = true }, (struct data_write){ 0 });
	bench_start(bench, &bench->context[0]);
	bench_count(bench, &bench->context[1], &bench->task[1], 0);
	bench_switch(bench, &bench->task[0]);

	/* Task 1 takes the counter; task 2 has no context, so the state stays in the registers. */
	for (unsigned int next = 1; next <= 2; next++) {
		for (int past = -1; past <= 1; past++) {
			detail(run, "a switch %d events past the wrap, to a task with %s", past,
			       next == 1 ? "the same counter" : "no context");
			expect_hardware_wrap(bench, past, &bench->task[next]);
			expect_period_kept(bench, past, &bench->task[next]);
			steps += next == 1 ? 2 : 0;
		}
	}
	expect_total(bench, "events of the other task", &bench->context[1], steps);
	expect_equal(run, "overflows of the other task", bench->context[1].overflows, 0);
}

CONTEXT_TEST(
	cpu_wide, SCOPE_EACH_CPU, ONE_COUNTER,
	.rule = "A CPU-wide context counts every task on its CPU, and the idle time unless told "
		"not to",
	.topic = TOPIC_CONTROL, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct bench *bench = bench_open(run, NULL);
	struct context *context = &bench->context[0];

	for (unsigned int without_idle = 0; without_idle <= 1; without_idle++) {
		detail(run, without_idle ? "without idle time" : "with idle time");
		bench_attach(bench, context, NULL,
			     &(struct context_settings){ .cpu_wide = true,
							 .without_idle = without_idle });
		bench_count_on(bench, context, bench->counter, 0);
		bench_start(bench, context);
		for (unsigned int i = 0; i < 2; i++) {
			bench_switch(bench, &bench->task[i]);
			bench_step(bench);
		}
		bench_switch(bench, NULL);
		bench_step(bench);
		expect_total(bench, "events of the whole CPU", context, 3 - without_idle);
		bench_destroy(bench, context);
	}
}

CONTEXT_TEST(inheritance, SCOPE_ONE_CPU, ONE_COUNTER,
	     .rule = "A child's context counts the child alone, from the parent's last reset value",
	     .topic = TOPIC_CONTROL, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct bench *bench = bench_open(run, NULL);
	struct context *parent = &bench->context[0], *child = &bench->context[1];

	bench_attach(bench, parent, &bench->task[0],
		     &(struct context_settings){ .inheritance = INHERIT_ONCE });
	bench_count_on(bench, parent, bench->counter, BIT(40));
	bench_start(bench, parent);
	bench_switch(bench, &bench->task[0]);
	bench_step(bench);
	must(bench, "the error of inherit", context_inherit(child, parent, &bench->task[1]));
	bench_switch(bench, &bench->task[1]);
	bench_steps(bench, 2);
	expect_result(bench, "the error of inheriting once more",
		      context_inherit(&bench->context[2], child, &bench->task[2]), CONTEXT_INVALID);
	expect_total(bench, "events of the parent", parent, 1);
	context_task_exit();
	expect_steps(bench, "events that the child's exit left",
		     child->data[bench->counter].value - BIT(40), 2);
}
