/* Each CPU's enable bits act on that CPU alone, also on counters that are already running. */
#include "tests/support/counting.h"

TEST(isolate, stops, .rule = "Stopping the counters of one CPU leaves those of the others running",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL, .covers = "kind:I1",
     .needs = CAN_COUNT | CAN_FILTER, .min_cpus = 2, .scope = SCOPE_TOGETHER,
     .after = "isolate.counts,isolate.registers,count.together")
{
	const struct pmu_driver *driver = tc->pmu->driver;
	const struct job *job = USER_JOB(SHORT_LOOPS);
	uint64_t all = select_all(tc);
	struct range adds[COUNTER_LIMIT];

	for_each_bit(n, all) {
		use_counter(tc, n);
		adds[n] = calibrate_job(tc, job);
	}
	for (unsigned int stopping = 0; stopping < 2; stopping++) {
		bool runs_on = tc->rank % 2 != stopping;

		case_barrier(tc);
		for_each_bit(n, all)
			driver->arm(tc->pmu, n, 0);
		driver->start(tc->pmu, all);
		case_barrier(tc);
		if (!runs_on)
			driver->stop(tc->pmu, all);
		case_barrier(tc);
		do_job(tc, job);
		for_each_bit(n, all) {
			use_counter(tc, n);
			expect_count(tc, "events after half of the CPUs stopped their counters",
				     read_counter(tc), range_times(adds[n], runs_on));
		}
		driver->stop(tc->pmu, all);
	}
}
