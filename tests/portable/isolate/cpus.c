/* One CPU's PMU is its own. */
#include "tests/support/reg_descs.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define BUSY_LOOPS 250000

TEST(isolate, counts, .rule = "A counter counts the work of its own CPU, and of no other",
     .topic = TOPIC_EVENTS, .covers = "kind:I1", .needs = CAN_COUNT, .min_cpus = 2,
     .scope = SCOPE_TOGETHER, .stage = STAGE_ISOLATION)
{
	uint64_t counters = pmu_counters_of(tc->pmu, EVENT_INSTRUCTIONS) & tc->counters;

	if (!counters)
		skip(tc, "only retired instructions can show it, and no counter counts them");
	tc->event = EVENT_INSTRUCTIONS;
	for_each_bit(n, counters) {
		tc->counter = n;
		select_event(tc, IN_KERNEL | IN_USER);
	}
	/* Half of the CPUs sleep with their counters on while the others work; then they swap. */
	for (unsigned int working = 0; working < 2; working++) {
		bool watching = tc->rank % 2 != working;

		if (watching)
			tc->pmu->driver->start(tc->pmu, counters);
		case_barrier(tc);
		if (!watching)
			do_job(tc, KERNEL_JOB(BUSY_LOOPS));
		case_barrier(tc);
		tc->pmu->driver->stop(tc->pmu, counters);
	}
	/* The last CPU to reach a barrier wakes all the others, and that is counted too. */
	for_each_bit(n, counters) {
		tc->counter = n;
		expect_at_most(tc, "instructions counted while asleep beside a busy CPU",
			       read_counter(tc),
			       BUSY_LOOPS * spin_loop.instructions / 2 + 1000 * tc->ranks);
	}
}

TEST(isolate, registers,
     .rule = "One CPU's counters and controls are its own, while all CPUs write and count at once",
     .topic = TOPIC_REGISTERS, .covers = "kind:I1", .needs = CAN_COUNT | CAN_STEP | CAN_FILTER,
     .min_cpus = 2, .scope = SCOPE_TOGETHER, .after = "isolate.counts,count.together")
{
	const struct job *job = USER_JOB(20 * SHORT_LOOPS + 100 * (tc->rank % 16));
	uint64_t all = select_all(tc), controls[REGISTER_LIMIT], values[COUNTER_LIMIT];
	struct range adds[COUNTER_LIMIT];
	/* Neighbours differ in which counters run, so that a shared enable shows. */
	uint64_t running = all & (tc->rank % 2 ? 0xaaaaaaaaaaaaaaaa : 0x5555555555555555);

	for (unsigned int round = 0; round < 2; round++, running ^= all) {
		for_each_bit(n, all) {
			use_counter(tc, n);
			if (!round)
				adds[n] = calibrate_job(tc, job);
		}
		case_barrier(tc);
		for_each_bit(n, all) {
			use_counter(tc, n);
			values[n] = write_value(tc, (uint64_t)(tc->rank + 1) << 16 | n);
			switch_control(tc, CONTROL_INTERRUPT, running & BIT(n));
		}
		tc->pmu->driver->start(tc->pmu, running);
		read_reg_desc(tc, controls);
		case_barrier(tc);
		do_job(tc, job);
		case_barrier(tc);
		expect_controls_kept(tc, controls, "a control, after the other CPUs wrote theirs");
		for_each_bit(n, all) {
			use_counter(tc, n);
			expect_count(tc, "events added to this CPU's own value",
				     read_value(tc) - values[n],
				     range_times(adds[n], running >> n & 1));
		}
		tc->pmu->driver->stop(tc->pmu, running);
		case_barrier(tc);
	}
}

TEST(isolate, interrupts,
     .rule = "An overflow sets a flag and interrupts on its own CPU, and on no other",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:I1",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT, .min_cpus = 2, .scope = SCOPE_TOGETHER,
     .after = "isolate.counts,sample.interrupt,sample.once")
{
	uint64_t all = select_all(tc), overflows = 0;

	/* Any two CPUs differ in some bit of their rank; the lowest two keep the work flat. */
	for (unsigned int round = 0; round < 4; round++) {
		case_barrier(tc);
		for_each_bit(n, (tc->rank >> round / 2 & 1) == round % 2 ? all : 0) {
			struct catcher catcher = { 0 };

			use_counter(tc, n);
			arm_caught(tc, &catcher, IN_USER, 100);
			start_counter(tc);
			work_past(tc, 100);
			expect_caught(tc, &catcher, 1);
			stop_counter(tc);
			tc->pmu->counter[n].listener = NULL;
			overflows++;
		}
		case_barrier(tc);
		tc->counter = NO_COUNTER;
		expect_books_balance(tc, overflows);
		expect_bits(tc, "overflow flags", overflow_flags(tc), 0);
	}
}
