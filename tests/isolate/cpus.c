/* One CPU's PMU is its own. */
#include "tests/support/described.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define BUSY_LOOPS 250000

TEST(isolate, counts, .rule = "A counter counts the work of its own CPU, and of no other",
     .topic = TOPIC_EVENTS, .covers = "kind:I1", .needs = CAN_COUNT, .min_cpus = 2,
     .scope = SCOPE_TOGETHER, .stage = STAGE_ISOLATION)
{
	uint64_t counters = pmu_counters_of(run->pmu, EVENT_INSTRUCTIONS) & run->counters;

	if (!counters)
		skip(run, "only retired instructions can show it, and no counter counts them");
	run->event = EVENT_INSTRUCTIONS;
	for_each_bit(n, counters) {
		run->counter = n;
		select_event(run, IN_KERNEL | IN_USER);
	}
	/* Half of the CPUs sleep with their counters on while the others work; then they swap. */
	for (unsigned int working = 0; working < 2; working++) {
		bool watching = run->rank % 2 != working;

		if (watching)
			run->pmu->driver->start(run->pmu, counters);
		run_barrier(run);
		if (!watching)
			do_job(run, KERNEL_JOB(BUSY_LOOPS));
		run_barrier(run);
		run->pmu->driver->stop(run->pmu, counters);
	}
	/* The last CPU to reach a barrier wakes all the others, and that is counted too. */
	for_each_bit(n, counters) {
		run->counter = n;
		expect_at_most(run, "instructions counted while asleep beside a busy CPU",
			       read_counter(run),
			       BUSY_LOOPS * spin_loop.instructions / 2 + 1000 * run->ranks);
	}
}

TEST(isolate, registers,
     .rule = "One CPU's counters and controls are its own, while all CPUs write and count at once",
     .topic = TOPIC_REGISTERS, .covers = "kind:I1", .needs = CAN_COUNT | CAN_STEP | CAN_FILTER,
     .min_cpus = 2, .scope = SCOPE_TOGETHER, .after = "isolate.counts,count.together")
{
	const struct job *job = USER_JOB(20 * SHORT_LOOPS + 100 * (run->rank % 16));
	uint64_t all = select_all(run), controls[REGISTER_LIMIT], values[COUNTER_LIMIT];
	struct span adds[COUNTER_LIMIT];
	/* Neighbours differ in which counters run, so that a shared enable shows. */
	uint64_t running = all & (run->rank % 2 ? 0xaaaaaaaaaaaaaaaa : 0x5555555555555555);

	for (unsigned int round = 0; round < 2; round++, running ^= all) {
		for_each_bit(n, all) {
			use_counter(run, n);
			if (!round)
				adds[n] = calibrate_job(run, job);
		}
		run_barrier(run);
		for_each_bit(n, all) {
			use_counter(run, n);
			values[n] = write_value(run, (uint64_t)(run->rank + 1) << 16 | n);
			turn(run, CONTROL_INTERRUPT, running & BIT(n));
		}
		run->pmu->driver->start(run->pmu, running);
		read_described(run, controls);
		run_barrier(run);
		do_job(run, job);
		run_barrier(run);
		expect_controls_kept(run, controls, "a control, after the other CPUs wrote theirs");
		for_each_bit(n, all) {
			use_counter(run, n);
			expect_count(run, "events added to this CPU's own value",
				     read_value(run) - values[n],
				     span_times(adds[n], running >> n & 1));
		}
		run->pmu->driver->stop(run->pmu, running);
		run_barrier(run);
	}
}

TEST(isolate, interrupts,
     .rule = "An overflow sets a flag and interrupts on its own CPU, and on no other",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:I1",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT, .min_cpus = 2, .scope = SCOPE_TOGETHER,
     .after = "isolate.counts,sample.interrupt,sample.once")
{
	uint64_t all = select_all(run), overflows = 0;

	/* Any two CPUs differ in some bit of their rank; the lowest two keep the work flat. */
	for (unsigned int round = 0; round < 4; round++) {
		run_barrier(run);
		for_each_bit(n, (run->rank >> round / 2 & 1) == round % 2 ? all : 0) {
			struct catcher catcher = { 0 };

			use_counter(run, n);
			arm_caught(run, &catcher, IN_USER, 100);
			start_counter(run);
			work_past(run, 100);
			expect_caught(run, &catcher, 1);
			stop_counter(run);
			run->pmu->counter[n].listener = NULL;
			overflows++;
		}
		run_barrier(run);
		run->counter = NO_COUNTER;
		expect_books_balance(run, overflows);
		expect_bits(run, "overflow flags", overflow_flags(run), 0);
	}
}
