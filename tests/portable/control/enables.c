/* Each enable on its own, and all of them in every order. */
#include "tests/support/sources.h"
#include "tests/support/steps.h"

#define NEEDS (CAN_COUNT | CAN_STEP | CAN_FILTER)

/* The controls that must all be on for user code to be counted. */
static uint64_t gates_of(struct test_case *tc)
{
	uint64_t gates = 0;

	for_each_bit(control, ENABLE_CONTROLS | BIT(CONTROL_USER))
		if (has_control(tc, control))
			gates |= BIT(control);
	return gates;
}

static void close_and_reopen(struct test_case *tc, enum control gate,
			     const struct event_source *source, bool reading)
{
	uint64_t stopped = 0;

	case_detail(tc, "the %s was cleared and set again between runs of %s%s",
		    reg_control_names[gate], source->job.work->name,
		    reading ? "" : " with no read of the counter in between");
	write_value(tc, 0);
	do_job(tc, &source->job);
	switch_control(tc, gate, false);
	if (reading)
		stopped = read_value(tc);
	do_job(tc, &source->job);
	if (reading) {
		expect_count(tc, "events before the stop", stopped, source->adds);
		expect_equal(tc, "the counter's value after a loop ran while it was stopped",
			     read_value(tc), stopped);
		expect_equal(tc, "the stopped counter's value at a second read", read_value(tc),
			     stopped);
	}
	switch_control(tc, gate, true);
	do_job(tc, &source->job);
	expect_count(tc, "events before the stop and after the restart", read_value(tc),
		     range_times(source->adds, 2));
	expect_at_least(tc, "the count after the restart", read_value(tc), stopped + 1);
}

TEST(control, enables,
     .rule = "Clearing any one of its enable bits stops a running counter, which keeps its "
	     "value and resumes when that bit is set again",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL, .covers = "kind:C1 peer:C18", .needs = NEEDS,
     .after = "control.truth_table,control.new_*,control.write_running", .each_counter = true)
{
	struct event_source sources[SOURCE_LIMIT];
	unsigned int count = find_event_sources(tc, sources);

	start_counter(tc);
	for_each_bit(gate, gates_of(tc)) {
		for (unsigned int i = 0; i < count; i++) {
			close_and_reopen(tc, gate, &sources[i], true);
			close_and_reopen(tc, gate, &sources[i], false);
		}
	}
}

/* Gives the k-th permutation of the set bits. Returns false once k is past the last. */
static bool permutation(uint64_t bits, unsigned int k, enum control *order)
{
	for (unsigned int left = count_bits(bits); left; k /= left--) {
		uint64_t rest = bits;

		for (unsigned int skipped = k % left; skipped; skipped--)
			rest &= rest - 1;
		*order++ = lowest_bit(rest);
		bits &= ~(rest & -rest);
	}
	return !k;
}

TEST(control, truth_table,
     .rule = "A counter runs exactly when all of its enables are set, in whatever order they were "
	     "written",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL, .covers = "kind:C2", .needs = NEEDS,
     .after = "count.branches,count.kernel_filter,count.both_filters,control.new_filter",
     .each_counter = true)
{
	struct event_source sources[SOURCE_LIMIT];
	unsigned int count = find_event_sources(tc, sources), gates = count_bits(gates_of(tc));
	enum control order[CONTROL_COUNT] = { 0 };

	for_each_bit(gate, gates_of(tc))
		switch_control(tc, gate, false);
	for (unsigned int k = 0; permutation(gates_of(tc), k, order); k++) {
		for (unsigned int step = 0; step < 2 * gates; step++) {
			enum control changed = order[step < gates ? step : step - gates];
			unsigned int open = step < gates ? step + 1 : 2 * gates - step - 1;

			switch_control(tc, changed, step < gates);
			for (unsigned int i = 0; i < count; i++) {
				uint64_t before = read_value(tc);

				do_job(tc, &sources[i].job);
				case_detail(tc,
					    "%s, after turning the %s %s; %u of %u enables are on",
					    sources[i].job.work->name, reg_control_names[changed],
					    step < gates ? "on" : "off", open, gates);
				expect_count(
					tc, "events counted (none, unless every enable bit is set)",
					read_value(tc) - before,
					range_times(sources[i].adds, open == gates));
			}
		}
	}
}

TEST(control, stopped,
     .rule = "A stopped counter keeps its value while code runs, whatever its event",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL, .covers = "kind:C1 peer:C18",
     .needs = CAN_COUNT, .after = "control.enables", .each_counter_of = BITS(EVENT_RAW - 1, 0))
{
	const struct workload *work = workload_causing(tc->event);
	uint64_t stopped;

	select_event(tc, IN_KERNEL | IN_USER);
	do_job(tc, JOB(*work, 64, LEVEL_KERNEL));
	expect_equal(tc, "the count before any start", read_counter(tc), 0);
	stopped = count_job(tc, JOB(*work, 64, LEVEL_KERNEL));
	do_job(tc, JOB(*work, 64, LEVEL_KERNEL));
	do_job(tc, JOB(*work, 64, LEVEL_USER));
	expect_equal(tc, "the counter's value after a loop ran while it was stopped",
		     read_counter(tc), stopped);
}

TEST(control, windows,
     .rule = "Each enable bit takes effect at the write that changes it: a loop between "
	     "two such writes counts the same, whichever enable bit is used",
     .ground = GROUND_PEER, .peer = "KVM selftests, pmu_counters_test.c", .topic = TOPIC_CONTROL,
     .covers = "kind:D1 kind:C1 peer:C3", .needs = NEEDS | CAN_GATE,
     .after = "control.enables,count.overhead", .each_counter_of = RETIRED_EVENTS)
{
	const uint64_t work = SHORT_LOOPS * events_per_loop(tc, &spin_loop);
	const uint64_t usual = job_events(tc, KERNEL_JOB(SHORT_LOOPS)).least;

	select_event(tc, IN_KERNEL | IN_USER);
	start_counter(tc);
	for_each_bit(control, gates_of(tc) & ENABLE_CONTROLS) {
		struct gate gate = reg_field_gate(tc->pmu, control_field(tc, control));
		uint64_t least = UINT64_MAX;

		switch_control(tc, control, false);
		for (unsigned int try = 0; try < 5 && least > usual; try++) {
			uint64_t count;

			write_value(tc, 0);
			tc->pmu->io->window(tc->pmu->io, &gate, KERNEL_JOB(SHORT_LOOPS));
			count = read_value(tc);
			least = MIN(least, count);
		}
		case_detail(tc, "the loop was started and stopped with the %s",
			    reg_control_names[control]);
		expect_with_edge(tc,
				 "events in the loop, against the count with the usual enable bit",
				 least, work, EDGE_WINDOW);
		switch_control(tc, control, true);
	}
}
