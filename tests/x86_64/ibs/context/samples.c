/* IBS in perfmon contexts. It has no ring filter or exact count, so only samples are checked. */
#include "drivers/pmu/x86_64/ibs/ibs.h"
#include "tests/support/context_fixture.h"

#define PERIOD	   4096
#define ENTRIES	   3
#define MOST_STEPS 2000 /* one fetch may cover many iterations */

static void fill_buffer(struct context_fixture *fixture, struct context *context)
{
	for (unsigned int i = 0; i < MOST_STEPS && !context_is_frozen(context); i++) {
		uint64_t value, entries;

		context_fixture_step(fixture);
		/*
		 * Alternate between a task with its own context, which evicts ours, and one
		 * without.
		 */
		context_fixture_switch(fixture, &fixture->task[1 + i % 2]);
		value = context_fixture_value(fixture, context, fixture->counter);
		entries = context->settings.buffer->count;
		context_fixture_step(fixture);
		/* A sample that was pending belongs to the first task, and reloads its count. */
		if (context->settings.buffer->count == entries)
			expect_equal(fixture->tc, "the IBS count of a task while another task runs",
				     context_fixture_value(fixture, context, fixture->counter),
				     value);
		context_fixture_switch(fixture, &fixture->task[0]);
	}
}

static void expect_samples(struct context_fixture *fixture)
{
	struct sample_buffer *buffer = task_sample_buffer(fixture->tc->cpu);
	struct context *context = &fixture->context[0];
	struct context_task *task = &fixture->task[0];
	struct test_case *tc = fixture->tc;
	uint64_t notices = task->notices;

	context_fixture_attach(fixture, context, task,
			       &(struct context_settings){ .notified = task,
							   .buffer = buffer,
							   .buffer_entries = ENTRIES });
	context_fixture_program(
		fixture, context, fixture->counter, (struct control_write){ .notify = true },
		(struct data_write){
			.value = -PERIOD, .short_reset = -PERIOD, .long_reset = -PERIOD });
	context_fixture_start(fixture, context);
	context_fixture_count(fixture, &fixture->context[1], &fixture->task[1], 0);
	context_fixture_switch(fixture, task);
	for (unsigned int fills = 1; fills <= 2; fills++) {
		fill_buffer(fixture, context);
		expect_equal(tc, "entries in the buffer", buffer->count, ENTRIES);
		expect_equal(tc, "buffer-full notifications", task->notices - notices, fills);
		context_fixture_restart(fixture, context);
	}
	context_fixture_destroy(fixture, context);
	context_fixture_destroy(fixture, &fixture->context[1]);
	wait_out_skid(tc);
	expect_equal(tc, "NMIs that no IBS sample explains", unknown_interrupts(tc), 0);
}

TEST(context, samples, .ground = GROUND_GROSS,
     .rule = "An IBS unit that is switched between tasks fills a task's sample buffer "
	     "only while that task runs, and causes no unexplained NMI",
     .topic = TOPIC_CONTROL, .covers = "kind:M2", .pmus = "ibs", .needs = CAN_NMI,
     .after = "sample.*,race.restart")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	uint64_t units = tc->counters;

	/* Where the op count cannot be read, the rest of a period does not survive a switch. */
	if (!pmu_feature(tc->pmu, "op-count"))
		units &= ~BIT(IBS_OP);
	if (!units)
		case_skip(tc, "no usable IBS unit has a readable current count");
	for_each_bit(n, units) {
		tc->counter = fixture->counter = n;
		expect_samples(fixture);
	}
}
