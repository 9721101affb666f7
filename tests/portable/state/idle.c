/* The PMU's state must not change while pmutest leaves it alone. */
#include "arch/timer.h"
#include "tests/support/reg_descs.h"
#include "tests/support/steps.h"

/* Long enough for a host to deschedule the vCPU, and for a core to reach a deep idle state. */
#define IDLE_TIME (10 * MILLISECOND)
#define NEEDS	  (CAN_COUNT | CAN_STEP | CAN_FILTER)

TEST(state, idle,
     .rule = "Running and stopped counters keep their values and settings while the CPU idles, and "
	     "count as before when it wakes",
     .ground = GROUND_GROSS, .topic = TOPIC_CONTROL, .covers = "kind:J7", .needs = NEEDS,
     .after = "count.together,control.keeps_value,state.untouched")
{
	const struct job *job = USER_JOB(SHORT_LOOPS);
	uint64_t all = select_all(tc), running = all & random_next(&tc->random);
	uint64_t values[COUNTER_LIMIT];
	struct reg_snapshot controls;
	struct range adds[COUNTER_LIMIT];

	for_each_bit(n, all) {
		use_counter(tc, n);
		adds[n] = calibrate_job(tc, job);
	}
	for (unsigned int pass = 0; pass < 2; pass++, running ^= all) {
		for_each_bit(n, all) {
			use_counter(tc, n);
			values[n] = write_value(
				tc,
				(random_next(&tc->random) & counter_mask(tc, tc->counter)) >> 2 &
					~BIT(30));
		}
		tc->pmu->driver->start(tc->pmu, running);
		reg_snapshot_take(tc, &controls);
		do_job(tc, job);
		case_sleep(tc, IDLE_TIME, NULL, NULL);
		/*
		 * No PMU access between the sleep and the work, since one might restore lost state.
		 */
		do_job(tc, job);
		for_each_bit(n, all) {
			use_counter(tc, n);
			case_detail(tc, "a counter that was %s",
				    running & BIT(n) ? "running" : "stopped");
			expect_count(tc, "events before and after the idle time",
				     (read_value(tc) - values[n]) & counter_mask(tc, tc->counter),
				     range_times(adds[n], running & BIT(n) ? 2 : 0));
		}
		case_detail(tc, "after the CPU was idle; pmutest wrote no register meanwhile");
		expect_controls_kept(tc, &controls);
		tc->pmu->driver->stop(tc->pmu, running);
	}
}

TEST(state, untouched,
     .rule = "Neither firmware nor a hypervisor programs the PMU: it is clear after "
	     "pmutest resets it, and keeps the settings that pmutest writes",
     .ground = GROUND_GROSS, .topic = TOPIC_CONTROL, .covers = "kind:I6", .needs = NEEDS,
     .after = "register.controls,register.independent")
{
	struct reg_snapshot controls;

	for_each_bit(n, tc->counters) {
		tc->counter = n;
		expect_bits(tc, "the counter's value after pmutest cleared it", read_value(tc), 0);
	}
	tc->counter = NO_COUNTER;
	expect_bits(tc, "the overflow flags after pmutest cleared them", overflow_flags(tc), 0);
	for (unsigned int programmed = 0; programmed < 2; programmed++) {
		if (programmed)
			tc->pmu->driver->start(tc->pmu, select_all(tc));
		reg_snapshot_take(tc, &controls);
		do_job(tc, KERNEL_JOB(200 * SHORT_LOOPS));
		case_detail(tc, "after a long loop; pmutest wrote no register meanwhile");
		expect_controls_kept(tc, &controls);
	}
}
