/* One CPU's PMU is its own. */
#include "tests/support/sampling.h"

#define BUSY_LOOPS 250000

TEST(isolate, counts,
     .rule = "A counter counts the work of its own CPU, and of no other",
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
