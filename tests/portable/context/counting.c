/* Virtual counters: whose work they count, and that no wrap or switch costs an event. */
#include "tests/support/context_fixture.h"

#define TOP_BIT BIT(63)

CONTEXT_TEST(
	life_cycle, SCOPE_EACH_CPU, ONE_COUNTER,
	.rule = "A task's context counts that task's work, between start and stop, and no other",
	.topic = TOPIC_CONTROL, .after = CONTEXT_AFTER)
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *context = &fixture->context[0];

	context_fixture_count(fixture, context, &fixture->task[0], 0);
	context_fixture_step(fixture);
	context_fixture_switch(fixture, &fixture->task[1]);
	context_fixture_step(fixture);
	expect_context_total(fixture, "events before the task has run", context, 0);

	context_fixture_switch(fixture, &fixture->task[0]);
	context_fixture_steps(fixture, 2);
	expect_context_total(fixture, "events that the running task reads", context, 2);
	expect_context_ok(fixture, "the error code of a context's stop call",
			  context_stop(context));
	context_fixture_step(fixture);
	expect_context_total(fixture, "events after stop", context, 2);
	context_fixture_start(fixture, context);
	context_fixture_step(fixture);

	context_fixture_switch(fixture, &fixture->task[1]);
	context_fixture_step(fixture);
	expect_context_total(fixture, "events after a task with no context has run", context, 3);
	context_fixture_switch(fixture, &fixture->task[0]);
	context_fixture_step(fixture);
	expect_equal(tc, "times that the context was loaded, with no other context in between",
		     fixture->cpu.loads, 1);

	context_fixture_destroy(fixture, context);
	context_fixture_step(fixture);
	expect_events_of_steps(fixture, "events in the context after it was destroyed",
			       context->data[fixture->counter].value, 4);
}

CONTEXT_TEST(total, SCOPE_EACH_CPU, EACH_COUNTER,
	     .rule = "A context's 64-bit total includes every wrap of the hardware counter, "
		     "even one whose interrupt is still pending",
	     .topic = TOPIC_OVERFLOW, .covers = "kind:M1",
	     .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *context = &fixture->context[0];
	const uint64_t edges[] = { BIT(31), BIT(32), tc->pmu->counter[fixture->counter].mask + 1,
				   TOP_BIT };
	bool unmasked;

	context_fixture_count(fixture, context, &fixture->task[0], 0);
	context_fixture_switch(fixture, &fixture->task[0]);
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		if (!edges[i])
			continue;
		case_detail(tc, "the context's 64-bit value passes %#lx", edges[i]);
		context_fixture_write(fixture, context, fixture->counter,
				      edges[i] - fixture->usual / 2);
		context_fixture_steps(fixture, 2);
		expect_context_total(fixture, "events across the wrap", context, 2);
	}

	case_detail(tc, "with interrupts masked");
	/* A PMU that freezes at the wrap would drop the events after it. */
	context_fixture_write(fixture, context, fixture->counter,
			      TOP_BIT - (fixture->freezes ? fixture->usual : fixture->usual / 2));
	unmasked = irq_mask();
	context_fixture_step(fixture);
	if (tc->delivery)
		wait_out_skid(tc);
	expect_context_total(fixture, "events while the wrap is not yet handled", context, 1);
	irq_restore(unmasked);
	context_fixture_step(fixture);
	expect_context_total(fixture, "events after a late handler", context, 2);
	expect_equal(tc, "overflows of the context's 64-bit value", context->overflows, 0);
}

/* One step that ends `past` events beyond a wrap, then a switch with the interrupt held back. */
static void switch_near_wrap(struct context_fixture *fixture, uint64_t wrap, int past,
			     struct context_task *next)
{
	bool unmasked;

	context_fixture_write(fixture, &fixture->context[0], fixture->counter,
			      wrap - fixture->usual + past);
	unmasked = context_fixture_hold_back_wrap(fixture, past);
	context_fixture_step(fixture);
	context_fixture_switch(fixture, next);
	irq_restore(unmasked);
	context_fixture_step(fixture);
	context_fixture_switch(fixture, &fixture->task[0]);
}

static void expect_hardware_wrap(struct context_fixture *fixture, int past,
				 struct context_task *next)
{
	switch_near_wrap(fixture, TOP_BIT, past, next);
	context_fixture_step(fixture);
	expect_context_total(fixture, "events around a switch at the wrap", &fixture->context[0],
			     2);
}

static void expect_period_kept(struct context_fixture *fixture, int past, struct context_task *next)
{
	struct context *context = &fixture->context[0];
	uint64_t before = context->overflows;
	struct data_read read;

	/* The return from an earlier wrap's interrupt may be the event that is still missing. */
	if (past < 0 && fixture->tc->delivery && edge_cost(fixture->tc, EDGE_INTERRUPT).most > 0)
		wait_out_skid(fixture->tc);
	switch_near_wrap(fixture, 0, past, next);
	if (past < 0 && fixture->steady)
		expect_small_miss(fixture->tc, "overflows before the period is over",
				  context->overflows, (struct range){ before, before });
	/* A counter that stands at exactly 0 may overflow only at its next event. */
	if (past <= 0 || !fixture->steady)
		context_fixture_step(fixture);
	context_fixture_await(fixture, "overflows once the period is over", &context->overflows,
			      before + 1);
	read = context_fixture_read(fixture, context, fixture->counter);
	expect_between(fixture->tc, "events counted before the overflow froze the context",
		       read.value - read.last_reset, -read.last_reset,
		       context_fixture_most(fixture, 2));
	context_fixture_restart(fixture, context);
}

CONTEXT_TEST(
	wrap, SCOPE_EACH_CPU, EACH_COUNTER,
	.rule = "A task switch just before, at or after a wrap keeps the count, the rest of the "
		"period and the overflow",
	.topic = TOPIC_OVERFLOW, .covers = "kind:M2", .each_delivery = true,
	.after = CONTEXT_AFTER ",context.life_cycle,context.total")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	const struct context_settings settings = { .notified = &fixture->task[0] };
	uint64_t steps = 0;

	context_fixture_attach(fixture, &fixture->context[0], &fixture->task[0], &settings);
	context_fixture_program(fixture, &fixture->context[0], fixture->counter,
				(struct control_write){ .notify = true }, (struct data_write){ 0 });
	context_fixture_start(fixture, &fixture->context[0]);
	context_fixture_count(fixture, &fixture->context[1], &fixture->task[1], 0);
	context_fixture_switch(fixture, &fixture->task[0]);

	/* Task 1 takes the counter; task 2 has no context, so the state stays in the registers. */
	for (unsigned int next = 1; next <= 2; next++) {
		for (int past = -1; past <= 1; past++) {
			case_detail(tc, "a switch %d events past the wrap, to a task with %s", past,
				    next == 1 ? "the same counter" : "no context");
			expect_hardware_wrap(fixture, past, &fixture->task[next]);
			expect_period_kept(fixture, past, &fixture->task[next]);
			steps += next == 1 ? 2 : 0;
		}
	}
	expect_context_total(fixture, "events of the other task", &fixture->context[1], steps);
	expect_equal(tc, "overflows of the other task", fixture->context[1].overflows, 0);
}

CONTEXT_TEST(
	cpu_wide, SCOPE_EACH_CPU, ONE_COUNTER,
	.rule = "A CPU-wide context counts every task on its CPU, and the idle time unless told "
		"not to",
	.topic = TOPIC_CONTROL, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *context = &fixture->context[0];

	for (unsigned int without_idle = 0; without_idle <= 1; without_idle++) {
		case_detail(tc, without_idle ? "without idle time" : "with idle time");
		context_fixture_attach(fixture, context, NULL,
				       &(struct context_settings){ .cpu_wide = true,
								   .without_idle = without_idle });
		context_fixture_count_on(fixture, context, fixture->counter, 0);
		context_fixture_start(fixture, context);
		for (unsigned int i = 0; i < 2; i++) {
			context_fixture_switch(fixture, &fixture->task[i]);
			context_fixture_step(fixture);
		}
		context_fixture_switch(fixture, NULL);
		context_fixture_step(fixture);
		expect_context_total(fixture, "events of the whole CPU", context, 3 - without_idle);
		context_fixture_destroy(fixture, context);
	}
}

CONTEXT_TEST(inheritance, SCOPE_ONE_CPU, ONE_COUNTER,
	     .rule = "A child's context counts the child alone, from the parent's last reset value",
	     .topic = TOPIC_CONTROL, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *parent = &fixture->context[0], *child = &fixture->context[1];

	context_fixture_attach(fixture, parent, &fixture->task[0],
			       &(struct context_settings){ .inheritance = INHERIT_ONCE });
	context_fixture_count_on(fixture, parent, fixture->counter, BIT(40));
	context_fixture_start(fixture, parent);
	context_fixture_switch(fixture, &fixture->task[0]);
	context_fixture_step(fixture);
	expect_context_ok(fixture, "the error code of a context's inherit call",
			  context_inherit(child, parent, &fixture->task[1]));
	context_fixture_switch(fixture, &fixture->task[1]);
	context_fixture_steps(fixture, 2);
	expect_context_error(fixture, "the error code of inheriting once more",
			     context_inherit(&fixture->context[2], child, &fixture->task[2]),
			     CONTEXT_INVALID);
	expect_context_total(fixture, "events of the parent", parent, 1);
	context_task_exit();
	expect_events_of_steps(fixture, "events in the child's context after its exit",
			       child->data[fixture->counter].value - BIT(40), 2);
}
