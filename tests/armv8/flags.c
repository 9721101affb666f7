/* Every bit of PMOVSSET_EL0 needs a cause. */
#include "tests/support/armv8/sources.h"

#define QUIET_LOOPS 4

ARMV8_TEST(flags, caused,
	   .rule = "No bit of PMOVSSET_EL0 is set without an overflow: not by any instruction, and "
		   "for a counter that does not exist, not during any earlier test",
	   .topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL, .covers = "kind:E1 kind:E2",
	   .stage = STAGE_LAST, .after = "overflow.flag,masks.missing_counters,entry.masks")
{
	/* Half of the counters run, and then the other half. */
	const uint64_t half = random_next(&tc->random);

	for (unsigned int pass = 0; pass < 2; pass++) {
		for_each_bit(n, tc->counters) {
			pmu_write(tc->pmu, PMEVTYPER_EL0(n),
				  armv8_kernel_type_for(tc, n, BY_CYCLES));
			write_value_of(tc, n, 0);
		}
		pmu_write(tc->pmu, PMCNTENSET_EL0, tc->counters & (pass ? ~half : half));
		for_each_registered(work, workloads) {
			if (!workload_available(work))
				continue;
			case_detail(tc, "after %s, with every counter far from its limit",
				    work->name);
			do_job(tc, JOB(*work, QUIET_LOOPS, LEVEL_KERNEL));
			expect_bits(tc, "all 64 bits of PMOVSSET_EL0", overflow_flags(tc), 0);
		}
		pmu_write(tc->pmu, PMCNTENCLR_EL0, tc->counters);
	}
	/* The earlier tests used every counter, so a suspect one may be the cause. */
	if (tc->counters != tc->pmu->usable)
		return;
	case_detail(tc, "at the end of an earlier test");
	expect_bits(tc, "flags of counters that do not exist", armv8_of(tc->pmu)->stray_flags, 0);
}
