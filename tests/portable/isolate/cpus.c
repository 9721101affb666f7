/* Each CPU's PMU is independent of the others. */
#include "tests/support/reg_descs.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define BUSY_LOOPS 250000

TEST(isolate, counts, .rule = "A counter counts the work of its own CPU, and of no other",
     .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .covers = "kind:I1", .needs = CAN_COUNT,
     .min_cpus = 2, .scope = SCOPE_TOGETHER, .stage = STAGE_ISOLATION)
{
	uint64_t counters = pmu_counters_of(tc->pmu, EVENT_INSTRUCTIONS) & tc->counters;
	uint64_t *asleep = case_scratch(tc, COUNTER_LIMIT * sizeof(*asleep));

	if (!counters)
		case_skip(tc, "needs a counter of retired instructions");
	tc->event = EVENT_INSTRUCTIONS;
	for_each_bit(n, counters) {
		tc->counter = n;
		select_event(tc, IN_KERNEL | IN_USER);
	}
	/* Half of the CPUs sleep with their counters on while the others work; then they swap. */
	for (unsigned int working = 0; working < 2; working++) {
		bool watching = tc->rank % 2 != working;

		/* Read on both sides, since a counter that cannot stop counts its own CPU's loop.
		 */
		for_each_bit(n, watching ? counters : 0)
			asleep[n] = tc->pmu->driver->read(tc->pmu, n);
		if (watching)
			tc->pmu->driver->start(tc->pmu, counters);
		case_barrier(tc);
		if (!watching)
			do_job(tc, KERNEL_JOB(BUSY_LOOPS));
		case_barrier(tc);
		tc->pmu->driver->stop(tc->pmu, counters);
		for_each_bit(n, watching ? counters : 0) {
			uint64_t after = tc->pmu->driver->read(tc->pmu, n);

			asleep[n] = after - MIN(asleep[n], after);
		}
	}
	/* The last CPU to reach a barrier wakes all the others, and that is counted too. */
	for_each_bit(n, counters) {
		tc->counter = n;
		expect_at_most(
			tc, "instructions counted on a halted CPU while another CPU ran a loop",
			asleep[n], BUSY_LOOPS * spin_loop.instructions / 2 + 1000 * tc->ranks);
	}
}

TEST(isolate, registers,
     .rule = "Each CPU's counters and control registers are independent of the other "
	     "CPUs', even while all write and count at once",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS, .covers = "kind:I1",
     .needs = CAN_COUNT | CAN_STEP | CAN_FILTER, .min_cpus = 2, .scope = SCOPE_TOGETHER,
     .after = "isolate.counts,count.together")
{
	const struct job *job = USER_JOB(20 * SHORT_LOOPS + 100 * (tc->rank % 16));
	uint64_t all = select_all(tc), values[COUNTER_LIMIT];
	struct reg_snapshot controls;
	struct range adds[COUNTER_LIMIT];
	/* Neighbours differ in which counters run, so that a shared enable shows. */
	uint64_t running = all & (tc->rank % 2 ? 0xaaaaaaaaaaaaaaaa : 0x5555555555555555);

	for (unsigned int pass = 0; pass < 2; pass++, running ^= all) {
		for_each_bit(n, all) {
			use_counter(tc, n);
			if (!pass)
				adds[n] = calibrate_job(tc, job);
		}
		case_barrier(tc);
		for_each_bit(n, all) {
			use_counter(tc, n);
			values[n] = write_value(tc, (uint64_t)(tc->rank + 1) << 16 | n);
			switch_control(tc, CONTROL_INTERRUPT, running & BIT(n));
		}
		tc->pmu->driver->start(tc->pmu, running);
		reg_snapshot_take(tc, &controls);
		case_barrier(tc);
		do_job(tc, job);
		case_barrier(tc);
		case_detail(tc, "after every other CPU has programmed its own PMU and run a loop");
		expect_controls_kept(tc, &controls);
		for_each_bit(n, all) {
			use_counter(tc, n);
			expect_count(tc, "events counted on top of the value that this CPU wrote",
				     read_value(tc) - values[n],
				     range_times(adds[n], running >> n & 1));
		}
		tc->pmu->driver->stop(tc->pmu, running);
		case_barrier(tc);
	}
}

TEST(isolate, interrupts,
     .rule = "An overflow sets a flag and interrupts on its own CPU, and on no other",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:I1",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT, .min_cpus = 2, .scope = SCOPE_TOGETHER,
     .after = "isolate.counts,sample.interrupt,sample.once")
{
	uint64_t all = select_all(tc), overflows = 0;

	/*
	 * The CPUs split by the two lowest bits of their rank only, so the time does not grow with
	 * their number.
	 */
	for (unsigned int pass = 0; pass < 4; pass++) {
		case_barrier(tc);
		for_each_bit(n, (tc->rank >> pass / 2 & 1) == pass % 2 ? all : 0) {
			struct recording_listener listener = { 0 };

			use_counter(tc, n);
			arm_and_record(tc, &listener, IN_USER, 100);
			start_counter(tc);
			work_past(tc, 100);
			expect_recorded_overflows(tc, &listener, 1);
			stop_counter(tc);
			tc->pmu->counter[n].listener = NULL;
			overflows++;
		}
		case_barrier(tc);
		tc->counter = NO_COUNTER;
		expect_no_extra_interrupts(tc, overflows);
		expect_bits(tc, "overflow flags", overflow_flags(tc), 0);
	}
}
