/*
 * Cortex-A53 erratum 855827 puts no bound on its overcount, so no test could place an overflow by
 * INST_RETIRED. The event is withdrawn where the overcount shows, and kept where it does not.
 */
#include "drivers/pmu/armv8/armv8.h"
#include "drivers/pmu/errata.h"

#define TRIAL_LOOPS UINT64_C(200)
#define TRIALS	    3

/* The least of a few runs, since a disturbance only adds. */
static uint64_t least_instructions(struct pmu *pmu, unsigned int n, const struct job *job)
{
	uint64_t least = UINT64_MAX;

	for (unsigned int trial = 0; trial < TRIALS; trial++) {
		pmu_write(pmu, PMEVCNTR_EL0(n), 0);
		pmu_write(pmu, PMCNTENSET_EL0, BIT(n));
		pmu->io->window(pmu->io, NULL, job);
		pmu_write(pmu, PMCNTENCLR_EL0, BIT(n));

		uint64_t count = pmu_read(pmu, PMEVCNTR_EL0(n));

		least = MIN(least, count);
	}
	return least;
}

uint64_t armv8_instructions_added(struct pmu *pmu, unsigned int n, const struct workload *work,
				  uint64_t loops)
{
	pmu_write(pmu, PMEVTYPER_EL0(n), armv8_filter(pmu, IN_KERNEL) | ARMV8_INST_RETIRED);

	uint64_t once = least_instructions(pmu, n, &(struct job){ work, loops, LEVEL_KERNEL });
	uint64_t twice = least_instructions(pmu, n, &(struct job){ work, 2 * loops, LEVEL_KERNEL });

	return twice - MIN(once, twice);
}

static bool overcounts(struct pmu *pmu, unsigned int n, const struct workload *work)
{
	return armv8_instructions_added(pmu, n, work, TRIAL_LOOPS) >
	       TRIAL_LOOPS * work->instructions;
}

void armv8_withdraw_overcounted(struct pmu *pmu)
{
	unsigned int first = lowest_bit(pmu->present & ~pmu->held);

	if (!has_erratum(pmu, ERRATUM_A53_INSTRUCTIONS) || first >= CYCLE_COUNTER ||
	    !armv8_has_event(pmu, ARMV8_INST_RETIRED))
		return;
	pmu->driver->reset(pmu);
	if (!overcounts(pmu, first, &spin_loop) && !overcounts(pmu, first, &branch_loop))
		return;
	for_each_bit(n, pmu->present)
		pmu->counter[n].events &= ~BIT(EVENT_INSTRUCTIONS);
	if (!pmu->why_not)
		pmu->why_not = "INST_RETIRED counts too many (erratum a53-instructions), so only "
			       "events.overcount uses it";
}
