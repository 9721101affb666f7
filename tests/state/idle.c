/* What stays as it was while pmutest does nothing to it. */
#include "arch/timer.h"
#include "tests/support/described.h"
#include "tests/support/steps.h"

/* Long enough for a host to deschedule the vCPU, and for a core to reach a deep idle state. */
#define IDLE_TIME (10 * MILLISECOND)
#define NEEDS	  (CAN_COUNT | CAN_STEP | CAN_FILTER)

TEST(state, idle,
     .rule = "Running and stopped counters keep their values and settings while the CPU idles, and "
	     "count as before when it wakes",
     .topic = TOPIC_CONTROL, .covers = "kind:J7", .needs = NEEDS,
     .after = "count.together,control.keeps_value,state.untouched")
{
	const struct job *job = USER_JOB(SHORT_LOOPS);
	uint64_t all = select_all(run), running = all & random_next(&run->random);
	uint64_t values[COUNTER_LIMIT], controls[REGISTER_LIMIT];
	struct span adds[COUNTER_LIMIT];

	for_each_bit(n, all) {
		use_counter(run, n);
		adds[n] = calibrate_job(run, job);
	}
	for (unsigned int round = 0; round < 2; round++, running ^= all) {
		for_each_bit(n, all) {
			use_counter(run, n);
			values[n] = write_value(
				run,
				(random_next(&run->random) & counter_mask(run)) >> 2 & ~BIT(30));
		}
		run->pmu->driver->start(run->pmu, running);
		read_described(run, controls);
		do_job(run, job);
		run_sleep(run, IDLE_TIME, NULL, NULL);
		/* No access between the sleep and the work: any would bring lost state back. */
		do_job(run, job);
		for_each_bit(n, all) {
			use_counter(run, n);
			detail(run, "a counter that was %s",
			       running & BIT(n) ? "running" : "stopped");
			expect_count(run, "events before and after the idle time",
				     (read_value(run) - values[n]) & counter_mask(run),
				     span_times(adds[n], running & BIT(n) ? 2 : 0));
		}
		expect_controls_kept(run, controls, "a control after the idle time");
		run->pmu->driver->stop(run->pmu, running);
	}
}

TEST(state, untouched,
     .rule = "Nobody else programs the PMU: it is clean after a reset, and stays as it was set",
     .topic = TOPIC_CONTROL, .covers = "kind:I6", .needs = NEEDS,
     .after = "register.controls,register.independent")
{
	uint64_t controls[REGISTER_LIMIT];

	for_each_bit(n, run->counters) {
		run->counter = n;
		expect_bits(run, "a counter after a reset", read_value(run), 0);
	}
	run->counter = NO_COUNTER;
	expect_bits(run, "overflow flags after a reset", overflow_flags(run), 0);
	for (unsigned int programmed = 0; programmed < 2; programmed++) {
		if (programmed)
			run->pmu->driver->start(run->pmu, select_all(run));
		read_described(run, controls);
		do_job(run, KERNEL_JOB(200 * SHORT_LOOPS));
		expect_controls_kept(run, controls, "a control that pmutest did not write");
	}
}
