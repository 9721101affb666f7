/* Who may use which registers: batches, sessions, and what one context can see of another. */
#include "tests/support/context_fixture.h"

#define UNTOUCHED CONTEXT_FAULT /* no entry ever gets this result */

static void expect_refused(struct context_fixture *fixture, const char *what,
			   struct control_write entry)
{
	case_detail(fixture->tc, "%s", what);
	expect_context_error(fixture, "the error code of a bad control write",
			     context_write_controls(&fixture->context[0], &entry, 1),
			     CONTEXT_INVALID);
	expect_context_error(fixture, "the bad entry's result", entry.result, CONTEXT_INVALID);
}

static void expect_bad_controls_refused(struct context_fixture *fixture, uint64_t good)
{
	const struct context_regs *offered = fixture->cpu.offered;
	unsigned int absent = lowest_bit(~(fixture->cpu.counters | fixture->cpu.plain_controls));
	uint64_t no_data = ~(fixture->cpu.counters | fixture->cpu.plain_data);
	unsigned int n = fixture->counter;

	expect_refused(fixture, "a register that is absent, or the driver's own",
		       (struct control_write){ absent, .value = good });
	expect_refused(
		fixture, "a privileged monitor in a task's context",
		(struct control_write){
			n, .value = good | offered->control(fixture->cpu.pmu, n).privileged });
	expect_refused(fixture, "an overflow notification with no task to notify",
		       (struct control_write){ n, good, .notify = true });
	expect_refused(fixture, "a reset set with an absent register",
		       (struct control_write){ n, good, .also_reset = no_data & -no_data });
}

CONTEXT_TEST(batches, SCOPE_ONE_CPU, ONE_COUNTER,
	     .rule = "A batch of register writes to a context is applied in order up to its "
		     "first bad entry, and only that entry is flagged",
	     .topic = TOPIC_REGISTERS, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *context = &fixture->context[0];
	const unsigned int n = fixture->counter;
	struct data_write writes[] = { { n, 1, .result = UNTOUCHED },
				       { n, BIT(60), .result = UNTOUCHED },
				       { CONTEXT_REGISTERS, .result = UNTOUCHED },
				       { n, 3, .result = UNTOUCHED } };

	expect_context_ok(fixture, "the error code of a context's create call",
			  context_create(context, &(struct context_settings){ 0 }));
	expect_context_error(fixture, "the error code of a write before enable",
			     context_write_data(context, writes, 1), CONTEXT_INVALID);
	context_fixture_destroy(fixture, context);

	context_fixture_count(fixture, context, &fixture->task[0], 0);
	context_fixture_switch(fixture, &fixture->task[0]);
	context_fixture_step(fixture);
	expect_context_error(fixture, "the error code of an empty batch",
			     context_write_data(context, writes, 0), CONTEXT_INVALID);
	expect_context_error(fixture, "the error code of a batch with a bad entry",
			     context_write_data(context, writes, ARRAY_SIZE(writes)),
			     CONTEXT_INVALID);
	expect_context_error(fixture, "an earlier entry's result", writes[1].result, CONTEXT_OK);
	expect_context_error(fixture, "the bad entry's result", writes[2].result, CONTEXT_INVALID);
	expect_context_error(fixture, "a later entry's result", writes[3].result, UNTOUCHED);
	expect_bits(tc, "the counter's value after the batch",
		    context_fixture_value(fixture, context, n), BIT(60));
	expect_bad_controls_refused(fixture, context_encode(context, n, &fixture->spec));

	case_detail(tc, "after the refused writes");
	context_fixture_step(fixture);
	expect_context_total(fixture, "events", context, 1);
}

static uint64_t pattern_for(unsigned int n)
{
	return 1 + n % 15;
}

/* Writes the registers that the PMU has besides its counters. */
static void fill_other_registers(struct context_fixture *fixture, struct context *context)
{
	for_each_bit(n, fixture->cpu.plain_data)
		context_fixture_write(fixture, context, n, pattern_for(n));
	for_each_bit(n, fixture->cpu.plain_controls) {
		struct register_rule rule = fixture->cpu.offered->control(fixture->cpu.pmu, n);
		struct control_write write = { .reg = n, .value = rule.initial ^ BIT(3) };

		expect_context_ok(fixture, "the error code of a control write",
				  context_write_controls(context, &write, 1));
	}
}

static void expect_nothing_left(struct context_fixture *fixture)
{
	const struct context_regs *offered = fixture->cpu.offered;
	struct test_case *tc = fixture->tc;
	struct pmu *pmu = tc->pmu;

	for_each_bit(n, fixture->cpu.plain_data) {
		case_detail(tc, "data register %u", n);
		expect_bits(tc, "what the last context left in the register",
			    pmu_read(pmu, offered->data(pmu, n).reg), 0);
	}
	for_each_bit(n, fixture->cpu.plain_controls) {
		struct register_rule rule = offered->control(pmu, n);

		case_detail(tc, "control register %u", n);
		expect_bits(tc, "what the last context left in the register",
			    pmu_read(pmu, rule.reg), rule.initial);
	}
	case_detail(tc, "counter %u", fixture->second);
	expect_equal(tc, "what the last context left in the register",
		     pmu->driver->read(pmu, fixture->second), 0);
}

CONTEXT_TEST(
	leaks, SCOPE_EACH_CPU, ONE_COUNTER,
	.rule = "A context reads only the registers that it uses, and finds nothing of the last "
		"context in any register",
	.topic = TOPIC_REGISTERS, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *first = &fixture->context[0], *next = &fixture->context[1];
	struct data_read unused = { .reg = fixture->second };

	context_fixture_need_second(fixture);
	context_fixture_count(fixture, first, &fixture->task[0], 0);
	context_fixture_count_on(fixture, first, fixture->second, 0);
	context_fixture_count(fixture, next, &fixture->task[1], 0);
	context_fixture_switch(fixture, &fixture->task[0]);
	fill_other_registers(fixture, first);
	context_fixture_steps(fixture, 2);

	context_fixture_switch(fixture, &fixture->task[1]);
	context_fixture_step(fixture);
	expect_context_error(fixture, "the error code of reading an unused counter",
			     context_read_data(next, &unused, 1), CONTEXT_INVALID);
	expect_context_total(fixture, "events of the next context", next, 1);
	expect_nothing_left(fixture);

	context_fixture_switch(fixture, &fixture->task[0]);
	context_fixture_step(fixture);
	expect_events_of_steps(fixture, "events of the counter that only the first context uses",
			       context_fixture_value(fixture, first, fixture->second), 3);
	for_each_bit(n, fixture->cpu.plain_data) {
		case_detail(tc, "data register %u", n);
		expect_bits(tc, "the register after its context was loaded again",
			    context_fixture_value(fixture, first, n), pattern_for(n));
	}
}

CONTEXT_TEST(
	sessions, SCOPE_ONE_CPU, ONE_COUNTER,
	.rule = "Task and CPU-wide sessions exclude each other, and a refusal disturbs no count",
	.topic = TOPIC_CONTROL, .after = CONTEXT_AFTER ",context.life_cycle,context.cpu_wide")
{
	const struct context_settings for_task = { 0 }, for_cpu = { .cpu_wide = true };
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *first = &fixture->context[0], *second = &fixture->context[1];

	context_fixture_count(fixture, first, &fixture->task[0], 0);
	context_fixture_switch(fixture, &fixture->task[0]);
	expect_context_error(fixture,
			     "the error code of a CPU-wide session while a task session exists",
			     context_create(second, &for_cpu), CONTEXT_BUSY);
	expect_context_ok(fixture, "the error code of a second task session",
			  context_create(second, &for_task));
	expect_context_error(fixture, "the error code of a second context for one task",
			     context_attach_task(second, &fixture->task[0]), CONTEXT_BUSY);
	context_fixture_step(fixture);
	context_switch_out();
	expect_context_error(fixture,
			     "the error code of stopping the context of a task that is not stopped",
			     context_stop(first), CONTEXT_BUSY);
	context_task_stop(&fixture->task[0]);
	expect_context_total(fixture, "events of the task", first, 1);
	context_fixture_destroy(fixture, first);
	context_fixture_destroy(fixture, second);

	context_fixture_count(fixture, first, NULL, 0);
	expect_context_error(fixture,
			     "the error code of a task session while a CPU-wide one exists",
			     context_create(second, &for_task), CONTEXT_BUSY);
	expect_context_ok(fixture, "the error code of a second CPU-wide session",
			  context_create(second, &for_cpu));
	expect_context_error(fixture, "the error code of a second context for one CPU",
			     context_attach_cpu(second), CONTEXT_BUSY);
	context_fixture_step(fixture);
	expect_context_total(fixture, "events of the CPU", first, 1);
}

static void expect_debug_values(struct context_fixture *fixture, const char *what, uint64_t written)
{
	const struct context_regs *offered = fixture->cpu.offered;

	for (unsigned int n = 0; n < offered->debug_count; n++) {
		struct register_rule rule = offered->debug(n);

		case_detail(fixture->tc, "debug register %u", n);
		expect_bits(fixture->tc, what, pmu_read(fixture->cpu.pmu, rule.reg),
			    written & ~rule.reserved);
	}
}

static enum context_error fill_debug_registers(struct context_fixture *fixture,
					       struct context *context)
{
	struct debug_write writes[CONTEXT_DEBUG_REGISTERS];

	for (unsigned int n = 0; n < fixture->cpu.offered->debug_count; n++)
		writes[n] = (struct debug_write){ .reg = n, .value = UINT64_MAX };
	return context_write_debug(context, writes, fixture->cpu.offered->debug_count);
}

TEST(context, debug_registers,
     .rule = "The debug registers serve a debugger or a context, never both; a "
	     "context's values enable no breakpoint, and are cleared when it is "
	     "switched out",
     .ground = GROUND_GROSS, .topic = TOPIC_REGISTERS, .pmus = "itanium", .needs = CONTEXT_NEEDS,
     .after = CONTEXT_AFTER)
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *context = &fixture->context[0];
	struct context_task *task = &fixture->task[0];

	context_fixture_attach(fixture, context, task, NULL);
	context_fixture_attach(fixture, &fixture->context[1], &fixture->task[1], NULL);
	context_fixture_switch(fixture, task);
	expect_context_ok(fixture, "the error code of a debugger's claim",
			  context_debugger_claim(task));
	expect_context_error(fixture, "the error code of a context's write under a debugger",
			     fill_debug_registers(fixture, context), CONTEXT_BUSY);
	expect_context_ok(fixture, "the error code of a debugger's release",
			  context_debugger_release(task));
	expect_context_ok(fixture, "the error code of a context's write",
			  fill_debug_registers(fixture, context));
	expect_context_error(fixture,
			     "the error code of a debugger's claim while a context uses the "
			     "registers",
			     context_debugger_claim(task), CONTEXT_BUSY);
	context_fixture_switch(fixture, &fixture->task[1]);
	expect_debug_values(fixture, "what the last context left in the register", 0);
	context_fixture_switch(fixture, task);
	expect_debug_values(fixture, "the register after its context was loaded again", UINT64_MAX);
	context_fixture_destroy(fixture, &fixture->context[1]);
	context_fixture_destroy(fixture, context);

	case_detail(tc, "CPU-wide");
	context_fixture_attach(fixture, context, NULL, NULL);
	expect_context_ok(fixture, "the error code of a debugger's claim",
			  context_debugger_claim(&fixture->task[2]));
	expect_context_error(fixture, "the error code of a context's write under a debugger",
			     fill_debug_registers(fixture, context), CONTEXT_BUSY);
	expect_context_ok(fixture, "the error code of a debugger's release",
			  context_debugger_release(&fixture->task[2]));
	expect_context_ok(fixture, "the error code of a context's write",
			  fill_debug_registers(fixture, context));
	expect_context_error(fixture,
			     "the error code of a debugger's claim while a context uses the "
			     "registers",
			     context_debugger_claim(task), CONTEXT_BUSY);
}
