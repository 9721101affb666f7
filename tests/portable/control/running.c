/* One change at a time on a counter that is already running. */
#include "tests/support/pause.h"
#include "tests/support/sources.h"
#include "tests/support/steps.h"

#define NEEDS (CAN_COUNT | CAN_STEP | CAN_FILTER)
/* Twice 1 ms. */
#define IDLE_TIMES 4

TEST(control, keeps_value,
     .rule = "Starting and stopping a counter keep its value, and it counts on from there",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL, .covers = "kind:C3", .needs = NEEDS,
     .after = "control.enables,overflow.wrap", .each_counter = true)
{
	const uint64_t mask = counter_mask(tc, tc->counter);
	const uint64_t presets[] = { 1,
				     0x7654321,
				     0x7fff0000,
				     0x87654321,
				     0x1234567890,
				     mask / 4 + 5,
				     mask - BIT(29),
				     mask - 1 };
	const struct job *job = USER_JOB(few_loops(tc));
	struct range adds = calibrate_job(tc, job);

	for (size_t i = 0; i < ARRAY_SIZE(presets); i++) {
		for_each_bit(gate, ENABLE_CONTROLS) {
			uint64_t value;

			if (!has_control(tc, gate))
				continue;
			start_counter(tc);
			switch_control(tc, gate, false);
			value = write_value(tc, presets[i]);
			case_detail(tc, "0x%lx was written to the counter with the %s off", value,
				    reg_control_names[gate]);
			do_job(tc, job);
			switch_control(tc, gate, true);
			switch_control(tc, gate, false);
			expect_bits(tc,
				    "the counter's value after a start and a stop with no "
				    "work between",
				    read_value(tc), value);
			switch_control(tc, gate, true);
			do_job(tc, job);
			stop_counter(tc);
			expect_count(tc, "events counted on top of the value written",
				     (read_value(tc) - value) & mask, adds);
		}
	}
}

enum other_action {
	OTHER_START,
	OTHER_WRITE,
	OTHER_SELECT,
	OTHER_DISABLE,
	OTHER_STOP,
	OTHER_ACTION_COUNT
};

static void act_on_other(struct test_case *tc, unsigned int n, enum other_action how)
{
	unsigned int counter = tc->counter;
	enum event_id event = tc->event;

	use_counter(tc, n);
	if (how == OTHER_START)
		start_counter(tc);
	else if (how == OTHER_WRITE)
		write_value(tc, 0x12345);
	else if (how == OTHER_SELECT)
		select_event(tc, IN_KERNEL);
	else if (how == OTHER_DISABLE && has_control(tc, CONTROL_OWN_ENABLE))
		switch_control(tc, CONTROL_OWN_ENABLE, false);
	else if (how == OTHER_STOP)
		stop_counter(tc);
	tc->counter = counter;
	tc->event = event;
}

TEST(control, others,
     .rule = "Starting, stopping, writing or selecting one counter leaves the others alone",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL, .covers = "kind:C4", .needs = NEEDS,
     .min_counters = 2, .after = "control.enables,count.together,register.independent,state.idle",
     .each_counter = true)
{
	static const char *const names[] = { "started", "written", "selected", "disabled",
					     "stopped" };
	uint64_t others = select_all(tc) & ~BIT(tc->counter);
	const struct job *job = USER_JOB(few_loops(tc));
	struct range adds = calibrate_job(tc, job);

	if (!others)
		case_skip(tc, "needs a second counter that works");
	start_counter(tc);
	for_each_bit(n, others) {
		for (enum other_action how = 0; how < OTHER_ACTION_COUNT; how++) {
			/* A hypervisor may take one stop for the stop of all, and restore none. */
			bool idles = how == OTHER_DISABLE && n == lowest_bit(others);
			uint64_t before = read_value(tc);

			do_job(tc, job);
			act_on_other(tc, n, how);
			absence_pass(tc, idles ? ABSENT_IDLE : ABSENT_NOT, IDLE_TIMES);
			do_job(tc, job);
			case_detail(tc, "counter %u was %s while this counter was running%s", n,
				    names[how], idles ? ", and then the CPU idled" : "");
			expect_count(tc, "events in two loops, with the change between them",
				     read_value(tc) - before, range_times(adds, 2));
		}
	}
	/* Starting another counter must not start this one. */
	stop_counter(tc);
	write_value(tc, 0);
	for_each_bit(n, others) {
		act_on_other(tc, n, OTHER_SELECT);
		act_on_other(tc, n, OTHER_START);
		do_job(tc, job);
		case_detail(tc, "counter %u was started while this counter was stopped", n);
		expect_equal(tc, "events on a stopped counter", read_value(tc), 0);
	}
}

/* EVENT_RAW gives a case to each counter that has an event select. */
TEST(control, new_event,
     .rule = "A new event applies at once on a running counter, which keeps its value",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL, .covers = "kind:C5", .needs = NEEDS,
     .after = "count.branches", .each_counter_of = BIT(EVENT_RAW))
{
	const struct job *job = JOB(branch_loop, few_loops(tc), LEVEL_USER);
	uint64_t events = tc->pmu->counter[tc->counter].events & STEADY_EVENTS;
	struct range adds[EVENT_COUNT];

	if (!(events & RETIRED_EVENTS) || count_bits(events) < 2)
		case_skip(tc,
			  "needs a counter with two events, one of them instructions or branches");
	for_each_bit(event, events) {
		tc->event = event;
		adds[event] = calibrate_job(tc, job);
	}
	start_counter(tc);
	/* Every ordered pair, with no read between the two jobs. */
	for_each_bit(first, events) {
		for_each_bit(second, events & RETIRED_EVENTS & ~BIT(first)) {
			uint64_t before;

			tc->event = second;
			case_detail(tc, "the event select was changed from %s to %s",
				    event_names[first], event_names[second]);
			switch_event(tc, first);
			before = read_value(tc);
			do_job(tc, job);
			if (adds[first].most == UINT64_MAX) {
				expect_at_least(tc, "events before the event select was changed",
						read_value(tc) - before, 1);
				before = read_value(tc);
			}
			switch_event(tc, second);
			do_job(tc, job);
			expect_count(
				tc, "events in two loops, with the change between them",
				read_value(tc) - before,
				adds[first].most == UINT64_MAX
					? adds[second]
					: (struct range){ adds[first].least + adds[second].least,
							  adds[first].most + adds[second].most });
		}
	}
}

TEST(control, new_filter,
     .rule = "Setting or clearing the bit that counts kernel mode applies at once on a "
	     "running counter",
     .ground = GROUND_MANUAL, .topic = TOPIC_PRIVILEGE, .covers = "kind:C5 kind:H1", .needs = NEEDS,
     .after = "control.new_event,count.kernel_filter", .each_counter = true)
{
	const struct job *user = USER_JOB(few_loops(tc));
	struct range adds = calibrate_job(tc, user);

	start_counter(tc);
	for (unsigned int pass = 0; pass < 2; pass++) {
		uint64_t before = read_value(tc);

		switch_control(tc, CONTROL_KERNEL, true);
		do_job(tc, KERNEL_JOB(SHORT_LOOPS));
		switch_control(tc, CONTROL_KERNEL, false);
		expect_at_least(tc, "events in a kernel loop while kernel mode was counted",
				read_value(tc) - before,
				MAX(SHORT_LOOPS * events_per_loop(tc, &spin_loop), 1));
		before = read_value(tc);
		do_job(tc, KERNEL_JOB(SHORT_LOOPS));
		do_job(tc, user);
		expect_count(tc,
			     "events in a kernel loop and a user loop, after kernel counting "
			     "was turned off",
			     read_value(tc) - before, adds);
	}
}

TEST(control, write_running,
     .rule = "A write to a running counter replaces its value, and events from before the "
	     "write are not added later",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL, .covers = "kind:C6 peer:C20", .needs = NEEDS,
     .after = "isolate.stops,register.aliases,register.narrow_write", .each_counter = true)
{
	static const uint64_t values[] = { 0, 0x1234567, 0, 0x80000000, 0x123456789a, 5 };
	struct event_source sources[SOURCE_LIMIT];
	struct alias list[ALIAS_LIMIT];
	unsigned int count = find_event_sources(tc, sources);
	unsigned int aliases = counter_aliases(tc, list);

	start_counter(tc);
	for (unsigned int i = 0; i < count * aliases * ARRAY_SIZE(values); i++) {
		const struct event_source *source = &sources[i / ARRAY_SIZE(values) % count];
		const struct alias *alias = &list[i / ARRAY_SIZE(values) / count];
		uint64_t value;

		if (!alias->write_bits)
			continue;
		do_job(tc, &source->job);
		value = write_alias(tc, alias, values[i % ARRAY_SIZE(values)]);
		case_detail(tc, "0x%lx written to %s after %s", value, alias->name,
			    source->job.work->name);
		if (i % 2)
			expect_bits(tc, "the value just written", read_value(tc), value);
		do_job(tc, &source->job);
		expect_count(tc, "events counted on top of the value written",
			     (read_value(tc) - value) & counter_mask(tc, tc->counter),
			     source->adds);
	}
}
