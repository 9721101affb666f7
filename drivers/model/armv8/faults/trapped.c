/* Faults of a wrap that comes on an instruction that traps, and of a freeze across a halt. */
#include "drivers/model/armv8/faults/faults.h"

MODEL_FAULT(armv8_call_wrap_lost, "E1", "model.armv8.overflow.trapped",
	    "A wrap in a loop that traps from the kernel sets no flag");

static bool lose_wrap(struct model_unit *unit, struct model_counters *counters, unsigned int n,
		      const struct workload *work)
{
	(void)unit, (void)counters, (void)n;
	return work && work->intercepts && (work->traits & WORK_KERNEL_ONLY);
}

MODEL_FAULT(armv8_halt_ends_freeze, "C7", "model.armv8.cross.freezes_on_overflow",
	    "After a halt, the counters that PMCR.FZO has frozen run");

static void thaw(struct model_unit *unit)
{
	struct pmuv3 *pmu = container_of(model_counters_of(unit->core), struct pmuv3, counters);
	uint64_t frozen = pmu->frozen;

	pmu->frozen = 0;
	pmuv3_configure(pmu, frozen);
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops wrap_ops = { .overflow = lose_wrap };
	static const struct model_unit_ops halt_ops = { .halt = thaw };

	if (fault_on(core, armv8_call_wrap_lost))
		model_attach(core, model_alloc(core, sizeof(struct model_unit)), &wrap_ops);
	if (fault_on(core, armv8_halt_ends_freeze))
		model_attach(core, model_alloc(core, sizeof(struct model_unit)), &halt_ops);
}

MODEL_EXTENSION(armv8, build);
