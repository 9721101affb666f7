/* IBS through contexts. It has no filter and no exact count, so only its samples are checked. */
#include "drivers/pmu/x86_64/ibs/ibs.h"
#include "tests/support/context_fixture.h"

#define PERIOD	   4096
#define ENTRIES	   3
#define MOST_STEPS 2000 /* a fetch may bring many loops */

static void fill_buffer(struct context_fixture *fixture, struct context *context)
{
	for (unsigned int i = 0; i < MOST_STEPS && !context_is_frozen(context); i++) {
		uint64_t value, entries;

		fixture_step(fixture);
		/* By turns, the state leaves the registers and stays in them. */
		fixture_switch(fixture, &fixture->task[1 + i % 2]);
		value = fixture_value(fixture, context, fixture->counter);
		entries = context->settings.buffer->count;
		fixture_step(fixture);
		/* A sample that was on its way still belongs to the first task, and resets it. */
		if (context->settings.buffer->count == entries)
			expect_equal(fixture->tc, "the value while another task runs",
				     fixture_value(fixture, context, fixture->counter), value);
		fixture_switch(fixture, &fixture->task[0]);
	}
}

static void expect_samples(struct context_fixture *fixture)
{
	struct sample_buffer *buffer = task_sample_buffer(fixture->tc->cpu);
	struct context *context = &fixture->context[0];
	struct context_task *task = &fixture->task[0];
	struct test_case *tc = fixture->tc;
	uint64_t notices = task->notices;

	fixture_attach(fixture, context, task,
		       &(struct context_settings){
			       .notified = task, .buffer = buffer, .buffer_entries = ENTRIES });
	fixture_program(fixture, context, fixture->counter,
			(struct control_write){ .notify = true },
			(struct data_write){
				.value = -PERIOD, .short_reset = -PERIOD, .long_reset = -PERIOD });
	fixture_start(fixture, context);
	fixture_count(fixture, &fixture->context[1], &fixture->task[1], 0);
	fixture_switch(fixture, task);
	for (unsigned int round = 1; round <= 2; round++) {
		fill_buffer(fixture, context);
		expect_equal(tc, "entries in the buffer", buffer->count, ENTRIES);
		expect_equal(tc, "notices", task->notices - notices, round);
		fixture_restart(fixture, context);
	}
	fixture_destroy(fixture, context);
	fixture_destroy(fixture, &fixture->context[1]);
	settle(tc);
	expect_equal(tc, "NMIs that no sample explains", unknown_interrupts(tc), 0);
}

TEST(context, samples,
     .rule = "A unit that is switched between tasks fills the sample buffer of each by its own "
	     "work, and leaves no unknown NMI",
     .topic = TOPIC_CONTROL, .covers = "kind:M2", .pmus = "ibs", .needs = CAN_NMI,
     .after = "sample.*,race.restart")
{
	struct context_fixture *fixture = fixture_open(tc, NULL);
	uint64_t units = tc->counters;

	/* Where the op count cannot be read, the rest of a period does not survive a switch. */
	if (!pmu_feature(tc->pmu, "op-count"))
		units &= ~BIT(IBS_OP);
	if (!units)
		skip(tc, "this IBS has no count that can be read");
	for_each_bit(n, units) {
		tc->counter = fixture->counter = n;
		expect_samples(fixture);
	}
}
