/* IBS through contexts. It has no filter and no exact count, so only its samples are checked. */
#include "drivers/pmu/x86_64/ibs.h"
#include "tests/context/bench.h"

#define PERIOD	   4096
#define ENTRIES	   3
#define MOST_STEPS 2000 /* a fetch may bring many loops */

static void fill_buffer(struct bench *bench, struct context *context)
{
	for (unsigned int i = 0; i < MOST_STEPS && !context_is_frozen(context); i++) {
		uint64_t value, entries;

		bench_step(bench);
		/* By turns, the state leaves the registers and stays in them. */
		bench_switch(bench, &bench->task[1 + i % 2]);
		value = bench_value(bench, context, bench->counter);
		entries = context->settings.buffer->count;
		bench_step(bench);
		/* A sample that was on its way still belongs to the first task, and resets it. */
		if (context->settings.buffer->count == entries)
			expect_equal(bench->run, "the value while another task runs",
				     bench_value(bench, context, bench->counter), value);
		bench_switch(bench, &bench->task[0]);
	}
}

static void expect_samples(struct bench *bench)
{
	struct sample_buffer *buffer = task_sample_buffer(bench->run->cpu);
	struct context *context = &bench->context[0];
	struct context_task *task = &bench->task[0];
	struct run *run = bench->run;
	uint64_t notices = task->notices;

	bench_attach(bench, context, task,
		     &(struct context_settings){
			     .notified = task, .buffer = buffer, .buffer_entries = ENTRIES });
	bench_program(bench, context, bench->counter, (struct control_write){ .notify = true },
		      (struct data_write){
			      .value = -PERIOD, .short_reset = -PERIOD, .long_reset = -PERIOD });
	bench_start(bench, context);
	bench_count(bench, &bench->context[1], &bench->task[1], 0);
	bench_switch(bench, task);
	for (unsigned int round = 1; round <= 2; round++) {
		fill_buffer(bench, context);
		expect_equal(run, "entries in the buffer", buffer->count, ENTRIES);
		expect_equal(run, "notices", task->notices - notices, round);
		bench_restart(bench, context);
	}
	bench_destroy(bench, context);
	bench_destroy(bench, &bench->context[1]);
	settle(run);
	expect_equal(run, "NMIs that no sample explains", unknown_interrupts(run), 0);
}

TEST(context, samples,
     .rule = "A unit that is switched between tasks fills the sample buffer of each by its own "
	     "work, and leaves no unknown NMI",
     .topic = TOPIC_CONTROL, .covers = "kind:M2", .pmus = "ibs", .needs = CAN_NMI,
     .after = "sample.*,race.restart")
{
	struct bench *bench = bench_open(run, NULL);
	uint64_t units = run->counters;

	/* Where the op count cannot be read, the rest of a period does not survive a switch. */
	if (!pmu_feature(run->pmu, "op-count"))
		units &= ~BIT(IBS_OP);
	if (!units)
		skip(run, "this IBS has no count that can be read");
	for_each_bit(n, units) {
		run->counter = bench->counter = n;
		expect_samples(bench);
	}
}
