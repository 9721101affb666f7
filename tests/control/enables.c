/* Each enable on its own, and all of them in every order. */
#include "tests/support/sources.h"
#include "tests/support/steps.h"

#define NEEDS (CAN_COUNT | CAN_STEP | CAN_FILTER)

/* The controls that must all be on for user code to be counted. */
static uint64_t gates_of(struct run *run)
{
	uint64_t gates = 0;

	for_each_bit(control, ENABLE_CONTROLS | BIT(CONTROL_USER))
		if (has_control(run, control))
			gates |= BIT(control);
	return gates;
}

static void close_and_reopen(struct run *run, enum control gate, const struct source *source,
			     bool reading)
{
	uint64_t stopped = 0;

	detail(run, "the %s, with %s%s", control_names[gate], source->job.work->name,
	       reading ? "" : " and no read in between");
	write_value(run, 0);
	do_job(run, &source->job);
	turn(run, gate, false);
	if (reading)
		stopped = read_value(run);
	do_job(run, &source->job);
	if (reading) {
		expect_count(run, "events before the stop", stopped, source->adds);
		expect_equal(run, "the count after work while stopped", read_value(run), stopped);
		expect_equal(run, "the count at a second read", read_value(run), stopped);
	}
	turn(run, gate, true);
	do_job(run, &source->job);
	expect_count(run, "events before the stop and after the restart", read_value(run),
		     span_times(source->adds, 2));
	expect_at_least(run, "the count after the restart", read_value(run), stopped + 1);
}

TEST(control, enables,
     .rule = "Any one enable stops a running counter, which keeps its value and goes on when that "
	     "enable is set again",
     .topic = TOPIC_CONTROL, .covers = "kind:C1 peer:C18", .needs = NEEDS,
     .after = "count.branches,count.kernel_filter", .each_counter = true)
{
	struct source sources[SOURCE_LIMIT];
	unsigned int count = find_sources(run, sources);

	start_counter(run);
	for_each_bit(gate, gates_of(run)) {
		for (unsigned int i = 0; i < count; i++) {
			close_and_reopen(run, gate, &sources[i], true);
			close_and_reopen(run, gate, &sources[i], false);
		}
	}
}

/* The k-th order of the set bits. False once k is past the last. */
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
     .topic = TOPIC_CONTROL, .covers = "kind:C2", .needs = NEEDS, .after = "control.enables",
     .each_counter = true)
{
	struct source sources[SOURCE_LIMIT];
	unsigned int count = find_sources(run, sources), gates = count_bits(gates_of(run));
	enum control order[CONTROL_COUNT] = { 0 };

	for_each_bit(gate, gates_of(run))
		turn(run, gate, false);
	for (unsigned int k = 0; permutation(gates_of(run), k, order); k++) {
		for (unsigned int step = 0; step < 2 * gates; step++) {
			enum control changed = order[step < gates ? step : step - gates];
			unsigned int open = step < gates ? step + 1 : 2 * gates - step - 1;

			turn(run, changed, step < gates);
			for (unsigned int i = 0; i < count; i++) {
				uint64_t before = read_value(run);

				do_job(run, &sources[i].job);
				detail(run, "%s, after turning the %s %s; %u of %u enables are on",
				       sources[i].job.work->name, control_names[changed],
				       step < gates ? "on" : "off", open, gates);
				expect_count(run, "events counted", read_value(run) - before,
					     span_times(sources[i].adds, open == gates));
			}
		}
	}
}

TEST(control, stopped,
     .rule = "A stopped counter keeps its value while code runs, whatever its event",
     .topic = TOPIC_CONTROL, .covers = "kind:C1 peer:C18", .needs = CAN_COUNT,
     .after = "control.enables", .each_counter_of = BITS(EVENT_RAW - 1, 0))
{
	const struct workload *work = workload_causing(run->event);
	uint64_t stopped;

	select_event(run, IN_KERNEL | IN_USER);
	do_job(run, JOB(*work, 64, LEVEL_KERNEL));
	expect_equal(run, "the count before any start", read_counter(run), 0);
	stopped = count_job(run, JOB(*work, 64, LEVEL_KERNEL));
	do_job(run, JOB(*work, 64, LEVEL_KERNEL));
	do_job(run, JOB(*work, 64, LEVEL_USER));
	expect_equal(run, "the count after work while stopped", read_counter(run), stopped);
}

TEST(control, windows,
     .rule = "Each enable acts at its own write: a window between two of them counts the same "
	     "events, whichever enable it uses",
     .topic = TOPIC_CONTROL, .covers = "kind:D1 kind:C1 peer:C3", .needs = NEEDS | CAN_GATE,
     .after = "control.enables,count.overhead", .each_counter_of = RETIRED_EVENTS)
{
	uint64_t usual, noise;

	select_event(run, IN_KERNEL | IN_USER);
	usual = least_count(run, KERNEL_JOB(SHORT_LOOPS));
	noise = count_noise(run, usual);
	start_counter(run);
	for_each_bit(control, gates_of(run) & ENABLE_CONTROLS) {
		struct gate gate = knob_gate(run->pmu, knob_of(run, control));
		uint64_t least = UINT64_MAX;

		turn(run, control, false);
		for (unsigned int try = 0; try < 3; try++) {
			uint64_t count;

			write_value(run, 0);
			run->pmu->regs->window(run->pmu->regs, &gate, KERNEL_JOB(SHORT_LOOPS));
			count = read_value(run);
			least = MIN(least, count);
		}
		detail(run, "a window made with the %s", control_names[control]);
		expect_between(run, "events in the window", least, usual - noise, usual + noise);
		turn(run, control, true);
	}
}
