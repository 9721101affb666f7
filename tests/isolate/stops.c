/* One CPU's enables are its own, also on counters that are already running. */
#include "tests/support/counting.h"

TEST(isolate, stops, .rule = "Stopping the counters of one CPU leaves those of the others running",
     .topic = TOPIC_CONTROL, .covers = "kind:I1", .needs = CAN_COUNT | CAN_FILTER, .min_cpus = 2,
     .scope = SCOPE_TOGETHER, .after = "isolate.counts,isolate.registers,count.together")
{
	const struct pmu_driver *driver = run->pmu->driver;
	const struct job *job = USER_JOB(SHORT_LOOPS);
	uint64_t all = select_all(run);
	struct span adds[COUNTER_LIMIT];

	for_each_bit(n, all) {
		use_counter(run, n);
		adds[n] = calibrate_job(run, job);
	}
	for (unsigned int stopping = 0; stopping < 2; stopping++) {
		bool runs_on = run->rank % 2 != stopping;

		run_barrier(run);
		for_each_bit(n, all)
			driver->arm(run->pmu, n, 0);
		driver->start(run->pmu, all);
		run_barrier(run);
		if (!runs_on)
			driver->stop(run->pmu, all);
		run_barrier(run);
		do_job(run, job);
		for_each_bit(n, all) {
			use_counter(run, n);
			expect_count(run, "events after half of the CPUs stopped their counters",
				     read_counter(run), span_times(adds[n], runs_on));
		}
		driver->stop(run->pmu, all);
	}
}
