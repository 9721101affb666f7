/* Who may use which registers: batches, sessions, and what one context can see of another. */
#include "tests/context/bench.h"

#define UNTOUCHED CONTEXT_FAULT /* no entry ever gets this result */

static void expect_refused(struct bench *bench, const char *what, struct control_write entry)
{
	detail(bench->run, "%s", what);
	expect_result(bench, "the error of a bad control write",
		      context_write_controls(&bench->context[0], &entry, 1), CONTEXT_INVALID);
	expect_result(bench, "the bad entry's result", entry.result, CONTEXT_INVALID);
}

static void expect_bad_controls_refused(struct bench *bench, uint64_t good)
{
	const struct pmu_description *description = bench->cpu.description;
	unsigned int absent = lowest_bit(~(bench->cpu.counters | bench->cpu.plain_controls));
	uint64_t no_data = ~(bench->cpu.counters | bench->cpu.plain_data);
	unsigned int n = bench->counter;

	expect_refused(bench, "a register that is absent, or the driver's own",
		       (struct control_write){ absent, .value = good });
	expect_refused(
		bench, "a privileged monitor in a task's context",
		(struct control_write){
			n, .value = good | description->control(bench->cpu.pmu, n).privileged });
	expect_refused(bench, "a notice with nobody to notify",
		       (struct control_write){ n, good, .notify = true });
	expect_refused(bench, "a reset set with an absent register",
		       (struct control_write){ n, good, .also_reset = no_data & -no_data });
}

CONTEXT_TEST(
	batches, SCOPE_ONE_CPU, ONE_COUNTER,
	.rule = "A batch is applied in order up to its first bad entry, which alone is flagged",
	.topic = TOPIC_REGISTERS, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct bench *bench = bench_open(run, NULL);
	struct context *context = &bench->context[0];
	const unsigned int n = bench->counter;
	struct data_write writes[] = { { n, 1, .result = UNTOUCHED },
				       { n, BIT(60), .result = UNTOUCHED },
				       { CONTEXT_REGISTERS, .result = UNTOUCHED },
				       { n, 3, .result = UNTOUCHED } };

	must(bench, "the error of create",
	     context_create(context, &(struct context_settings){ 0 }));
	expect_result(bench, "the error of a write before enable",
		      context_write_data(context, writes, 1), CONTEXT_INVALID);
	bench_destroy(bench, context);

	bench_count(bench, context, &bench->task[0], 0);
	bench_switch(bench, &bench->task[0]);
	bench_step(bench);
	expect_result(bench, "the error of an empty batch", context_write_data(context, writes, 0),
		      CONTEXT_INVALID);
	expect_result(bench, "the error of a batch with a bad entry",
		      context_write_data(context, writes, ARRAY_SIZE(writes)), CONTEXT_INVALID);
	expect_result(bench, "an earlier entry's result", writes[1].result, CONTEXT_OK);
	expect_result(bench, "the bad entry's result", writes[2].result, CONTEXT_INVALID);
	expect_result(bench, "a later entry's result", writes[3].result, UNTOUCHED);
	expect_bits(run, "the value that the batch left", bench_value(bench, context, n), BIT(60));
	expect_bad_controls_refused(bench, context_encode(context, n, &bench->spec));

	detail(run, "after the refused writes");
	bench_step(bench);
	expect_total(bench, "events", context, 1);
}

static uint64_t pattern_for(unsigned int n)
{
	return 1 + n % 15;
}

/* Whatever the PMU has beside counters. */
static void fill_other_registers(struct bench *bench, struct context *context)
{
	for_each_bit(n, bench->cpu.plain_data)
		bench_write(bench, context, n, pattern_for(n));
	for_each_bit(n, bench->cpu.plain_controls) {
		struct register_rule rule = bench->cpu.description->control(bench->cpu.pmu, n);
		struct control_write write = { .reg = n, .value = rule.initial ^ BIT(3) };

		must(bench, "the error of a control write",
		     context_write_controls(context, &write, 1));
	}
}

static void expect_nothing_left(struct bench *bench)
{
	const struct pmu_description *description = bench->cpu.description;
	struct run *run = bench->run;
	struct pmu *pmu = run->pmu;

	for_each_bit(n, bench->cpu.plain_data) {
		detail(run, "data register %u", n);
		expect_bits(run, "what the last context left",
			    pmu_get(pmu, description->data(pmu, n).reg), 0);
	}
	for_each_bit(n, bench->cpu.plain_controls) {
		struct register_rule rule = description->control(pmu, n);

		detail(run, "control register %u", n);
		expect_bits(run, "what the last context left", pmu_get(pmu, rule.reg),
			    rule.initial);
	}
	detail(run, "counter %u", bench->second);
	expect_equal(run, "what the last context left", pmu->driver->read(pmu, bench->second), 0);
}

CONTEXT_TEST(
	leaks, SCOPE_EACH_CPU, ONE_COUNTER,
	.rule = "A context reads only the registers that it uses, and finds nothing of the last "
		"context in any register",
	.topic = TOPIC_REGISTERS, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct bench *bench = bench_open(run, NULL);
	struct context *first = &bench->context[0], *next = &bench->context[1];
	struct data_read unused = { .reg = bench->second };

	bench_need_second(bench);
	bench_count(bench, first, &bench->task[0], 0);
	bench_count_on(bench, first, bench->second, 0);
	bench_count(bench, next, &bench->task[1], 0);
	bench_switch(bench, &bench->task[0]);
	fill_other_registers(bench, first);
	bench_steps(bench, 2);

	bench_switch(bench, &bench->task[1]);
	bench_step(bench);
	expect_result(bench, "the error of reading an unused counter",
		      context_read_data(next, &unused, 1), CONTEXT_INVALID);
	expect_total(bench, "events of the next context", next, 1);
	expect_nothing_left(bench);

	bench_switch(bench, &bench->task[0]);
	bench_step(bench);
	expect_steps(bench, "events of the counter that only the first context uses",
		     bench_value(bench, first, bench->second), 3);
	for_each_bit(n, bench->cpu.plain_data) {
		detail(run, "data register %u", n);
		expect_bits(run, "the value after a reload", bench_value(bench, first, n),
			    pattern_for(n));
	}
}

CONTEXT_TEST(
	sessions, SCOPE_ONE_CPU, ONE_COUNTER,
	.rule = "Task and CPU-wide sessions exclude each other, and a refusal disturbs no count",
	.topic = TOPIC_CONTROL, .after = CONTEXT_AFTER ",context.life_cycle,context.cpu_wide")
{
	const struct context_settings for_task = { 0 }, for_cpu = { .cpu_wide = true };
	struct bench *bench = bench_open(run, NULL);
	struct context *first = &bench->context[0], *second = &bench->context[1];

	bench_count(bench, first, &bench->task[0], 0);
	bench_switch(bench, &bench->task[0]);
	expect_result(bench, "the error of a CPU-wide session beside a task's",
		      context_create(second, &for_cpu), CONTEXT_BUSY);
	must(bench, "the error of a second task session", context_create(second, &for_task));
	expect_result(bench, "the error of a second context for one task",
		      context_attach_task(second, &bench->task[0]), CONTEXT_BUSY);
	bench_step(bench);
	context_switch_out();
	expect_result(bench, "the error of stopping the context of a task that is not stopped",
		      context_stop(first), CONTEXT_BUSY);
	context_task_stop(&bench->task[0]);
	expect_total(bench, "events of the task", first, 1);
	bench_destroy(bench, first);
	bench_destroy(bench, second);

	bench_count(bench, first, NULL, 0);
	expect_result(bench, "the error of a task session beside a CPU-wide one",
		      context_create(second, &for_task), CONTEXT_BUSY);
	must(bench, "the error of a second CPU-wide session", context_create(second, &for_cpu));
	expect_result(bench, "the error of a second context for one CPU",
		      context_attach_cpu(second), CONTEXT_BUSY);
	bench_step(bench);
	expect_total(bench, "events of the CPU", first, 1);
}

static void expect_debug_values(struct bench *bench, const char *what, uint64_t written)
{
	const struct pmu_description *description = bench->cpu.description;

	for (unsigned int n = 0; n < description->debug_count; n++) {
		struct register_rule rule = description->debug(n);

		detail(bench->run, "debug register %u", n);
		expect_bits(bench->run, what, pmu_get(bench->cpu.pmu, rule.reg),
			    written & ~rule.reserved);
	}
}

static enum context_error fill_debug_registers(struct bench *bench, struct context *context)
{
	struct debug_write writes[CONTEXT_DEBUG_REGISTERS];

	for (unsigned int n = 0; n < bench->cpu.description->debug_count; n++)
		writes[n] = (struct debug_write){ .reg = n, .value = UINT64_MAX };
	return context_write_debug(context, writes, bench->cpu.description->debug_count);
}

TEST(context, debug_registers,
     .rule = "The debug registers serve a debugger or a context, never both; a context's values "
	     "enable no breakpoint, and leave with it",
     .topic = TOPIC_REGISTERS, .pmus = "itanium", .needs = CONTEXT_NEEDS, .after = CONTEXT_AFTER)
{
	struct bench *bench = bench_open(run, NULL);
	struct context *context = &bench->context[0];
	struct context_task *task = &bench->task[0];

	bench_attach(bench, context, task, NULL);
	bench_attach(bench, &bench->context[1], &bench->task[1], NULL);
	bench_switch(bench, task);
	must(bench, "the error of a debugger's claim", debugger_claim(task));
	expect_result(bench, "the error of a context's write under a debugger",
		      fill_debug_registers(bench, context), CONTEXT_BUSY);
	must(bench, "the error of a debugger's release", debugger_release(task));
	must(bench, "the error of a context's write", fill_debug_registers(bench, context));
	expect_result(bench, "the error of a debugger's claim beside the context",
		      debugger_claim(task), CONTEXT_BUSY);
	bench_switch(bench, &bench->task[1]);
	expect_debug_values(bench, "what the last context left", 0);
	bench_switch(bench, task);
	expect_debug_values(bench, "the value after a reload", UINT64_MAX);
	bench_destroy(bench, &bench->context[1]);
	bench_destroy(bench, context);

	detail(run, "CPU-wide");
	bench_attach(bench, context, NULL, NULL);
	must(bench, "the error of a debugger's claim", debugger_claim(&bench->task[2]));
	expect_result(bench, "the error of a context's write under a debugger",
		      fill_debug_registers(bench, context), CONTEXT_BUSY);
	must(bench, "the error of a debugger's release", debugger_release(&bench->task[2]));
	must(bench, "the error of a context's write", fill_debug_registers(bench, context));
	expect_result(bench, "the error of a debugger's claim beside the context",
		      debugger_claim(task), CONTEXT_BUSY);
}
