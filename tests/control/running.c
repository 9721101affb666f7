/* One change at a time on a counter that is already running. */
#include "tests/support/sources.h"
#include "tests/support/steps.h"

#define NEEDS (CAN_COUNT | CAN_STEP | CAN_FILTER)

TEST(control, keeps_value,
     .rule = "Starting and stopping a counter keep its value, and it counts on from there",
     .topic = TOPIC_CONTROL, .covers = "kind:C3", .needs = NEEDS, .after = "control.enables",
     .each_counter = true)
{
	const uint64_t mask = counter_mask(run);
	const uint64_t presets[] = { 1,
				     0x7654321,
				     0x7fff0000,
				     0x87654321,
				     0x1234567890,
				     mask / 4 + 5,
				     mask - BIT(29),
				     mask - 1 };
	const struct job *job = USER_JOB(few_loops(run));
	struct span adds = calibrate_job(run, job);

	for (size_t i = 0; i < ARRAY_SIZE(presets); i++) {
		for_each_bit(gate, ENABLE_CONTROLS) {
			uint64_t value;

			if (!has_control(run, gate))
				continue;
			start_counter(run);
			turn(run, gate, false);
			value = write_value(run, presets[i]);
			detail(run, "0x%lx, written with the %s off", value, control_names[gate]);
			do_job(run, job);
			turn(run, gate, true);
			turn(run, gate, false);
			expect_bits(run, "the value after a start and a stop", read_value(run),
				    value);
			turn(run, gate, true);
			do_job(run, job);
			stop_counter(run);
			expect_count(run, "events added to that value",
				     (read_value(run) - value) & mask, adds);
		}
	}
}

enum meddling { MEDDLE_START, MEDDLE_WRITE, MEDDLE_SELECT, MEDDLE_FILTER, MEDDLE_STOP, MEDDLINGS };

static void meddle(struct run *run, unsigned int n, enum meddling how)
{
	unsigned int counter = run->counter;
	enum event_id event = run->event;

	use_counter(run, n);
	if (how == MEDDLE_START)
		start_counter(run);
	else if (how == MEDDLE_WRITE)
		write_value(run, 0x12345);
	else if (how == MEDDLE_SELECT)
		select_event(run, IN_KERNEL);
	else if (how == MEDDLE_FILTER && has_control(run, CONTROL_OWN_ENABLE))
		turn(run, CONTROL_OWN_ENABLE, false);
	else if (how == MEDDLE_STOP)
		stop_counter(run);
	run->counter = counter;
	run->event = event;
}

TEST(control, others,
     .rule = "Starting, stopping, writing or selecting one counter leaves the others alone",
     .topic = TOPIC_CONTROL, .covers = "kind:C4", .needs = NEEDS, .min_counters = 2,
     .after = "control.enables,count.together,register.independent", .each_counter = true)
{
	static const char *const names[] = { "started", "written", "selected", "disabled",
					     "stopped" };
	uint64_t others = select_all(run) & ~BIT(run->counter);
	const struct job *job = USER_JOB(few_loops(run));
	struct span adds = calibrate_job(run, job);

	start_counter(run);
	for_each_bit(n, others) {
		for (enum meddling how = 0; how < MEDDLINGS; how++) {
			uint64_t before = read_value(run);

			do_job(run, job);
			meddle(run, n, how);
			do_job(run, job);
			detail(run, "counter %u was %s in mid-count", n, names[how]);
			expect_count(run, "events counted", read_value(run) - before,
				     span_times(adds, 2));
		}
	}
	/* Nor may it wake a counter that is stopped. */
	stop_counter(run);
	write_value(run, 0);
	for_each_bit(n, others) {
		meddle(run, n, MEDDLE_SELECT);
		meddle(run, n, MEDDLE_START);
		do_job(run, job);
		detail(run, "counter %u was started beside it", n);
		expect_equal(run, "events on a stopped counter", read_value(run), 0);
	}
}

TEST(control, new_event,
     .rule = "A new event applies at once on a running counter, which keeps its value",
     .topic = TOPIC_CONTROL, .covers = "kind:C5", .needs = NEEDS,
     .after = "count.branches,control.enables", .each_counter_of = BIT(EVENT_INSTRUCTIONS))
{
	const struct job *job = JOB(branch_loop, few_loops(run), LEVEL_USER);
	uint64_t events = run->pmu->counter[run->counter].events & STEADY_EVENTS;
	struct span adds[EVENT_COUNT];

	if (!has_control(run, CONTROL_EVENT)) {
		expect_equal(run, "events that a fixed counter offers", count_bits(events), 1);
		return;
	}
	for_each_bit(event, events) {
		run->event = event;
		adds[event] = calibrate_job(run, job);
	}
	start_counter(run);
	/* Every ordered pair, with no read between the two jobs. */
	for_each_bit(first, events) {
		for_each_bit(second, events & RETIRED_EVENTS & ~BIT(first)) {
			struct knob field = knob_of(run, CONTROL_EVENT);
			uint64_t before;

			run->event = second;
			detail(run, "from %s to %s", event_names[first], event_names[second]);
			knob_put(run->pmu, field, run->pmu->code[first]);
			before = read_value(run);
			do_job(run, job);
			if (adds[first].most == UINT64_MAX) {
				expect_at_least(run, "events of the first",
						read_value(run) - before, 1);
				before = read_value(run);
			}
			knob_put(run->pmu, field, run->pmu->code[second]);
			do_job(run, job);
			expect_count(
				run, "events counted", read_value(run) - before,
				adds[first].most == UINT64_MAX
					? adds[second]
					: (struct span){ adds[first].least + adds[second].least,
							 adds[first].most + adds[second].most });
		}
	}
}

TEST(control, new_filter,
     .rule = "A new kernel filter applies at once on a running counter, and so does taking it away",
     .topic = TOPIC_PRIVILEGE, .covers = "kind:C5 kind:H1", .needs = NEEDS,
     .after = "count.kernel_filter,control.enables", .each_counter = true)
{
	const struct job *user = USER_JOB(few_loops(run));
	struct span adds = calibrate_job(run, user);

	start_counter(run);
	for (unsigned int round = 0; round < 2; round++) {
		uint64_t before = read_value(run);

		turn(run, CONTROL_KERNEL, true);
		do_job(run, KERNEL_JOB(SHORT_LOOPS));
		turn(run, CONTROL_KERNEL, false);
		expect_at_least(run, "kernel events while the filter was on",
				read_value(run) - before,
				MAX(SHORT_LOOPS * events_per_loop(run, &spin_loop), 1));
		before = read_value(run);
		do_job(run, KERNEL_JOB(SHORT_LOOPS));
		do_job(run, user);
		expect_count(run, "events after it was taken away", read_value(run) - before, adds);
	}
}

TEST(control, write_running,
     .rule = "A write to a running counter replaces its value, and no earlier event comes back",
     .topic = TOPIC_CONTROL, .covers = "kind:C6 peer:C20", .needs = NEEDS,
     .after = "register.aliases,register.narrow_write,control.enables", .each_counter = true)
{
	static const uint64_t values[] = { 0, 0x1234567, 0, 0x80000000, 0x123456789a, 5 };
	struct source sources[SOURCE_LIMIT];
	struct alias list[ALIAS_LIMIT];
	unsigned int count = find_sources(run, sources);
	unsigned int aliases = aliases_of(run, list);

	start_counter(run);
	for (unsigned int i = 0; i < count * aliases * ARRAY_SIZE(values); i++) {
		const struct source *source = &sources[i / ARRAY_SIZE(values) % count];
		const struct alias *alias = &list[i / ARRAY_SIZE(values) / count];
		uint64_t value;

		if (!alias->write_bits)
			continue;
		do_job(run, &source->job);
		value = write_alias(run, alias, values[i % ARRAY_SIZE(values)]);
		detail(run, "0x%lx written to %s after %s", value, alias->name,
		       source->job.work->name);
		if (i % 2)
			expect_bits(run, "the value just written", read_value(run), value);
		do_job(run, &source->job);
		expect_count(run, "events added to that value",
			     (read_value(run) - value) & counter_mask(run), source->adds);
	}
}
