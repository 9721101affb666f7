/* Faults of a wrap that comes on an instruction that traps, and of what a halt does. */
#include "drivers/model/armv8/faults/faults.h"

static struct pmuv3 *pmu_under(struct model_unit *unit)
{
	return container_of(model_counters_of(unit->core), struct pmuv3, counters);
}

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
	struct pmuv3 *pmu = pmu_under(unit);
	uint64_t frozen = pmu->frozen;

	pmu->frozen = 0;
	pmuv3_configure(pmu, frozen);
}

MODEL_FAULT(armv8_halt_ends_user_access, "H3",
	    "model.armv8.cross.settings,model.armv8.cross.user_read", "A halt clears PMUSERENR");

static void end_user_access(struct model_unit *unit)
{
	pmu_under(unit)->pmuserenr = 0;
}

MODEL_FAULT(armv8_halt_lengthens_counters, "E6", "model.armv8.cross.short_overflow",
	    "After a halt, every counter overflows at 64 bits until it is programmed again");

static void lengthen(struct model_unit *unit)
{
	struct model_counters *counters = &pmu_under(unit)->counters;

	for_each_bit(n, counters->present)
		counters->counter[n].setting.overflow_width = 0;
}

static void build(struct model_core *core)
{
	static const struct {
		const char *fault;
		struct model_unit_ops ops;
	} units[] = {
		{ armv8_call_wrap_lost, { .overflow = lose_wrap } },
		{ armv8_halt_ends_freeze, { .halt = thaw } },
		{ armv8_halt_ends_user_access, { .halt = end_user_access } },
		{ armv8_halt_lengthens_counters, { .halt = lengthen } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (fault_on(core, units[i].fault))
			model_attach(core, model_alloc(core, sizeof(struct model_unit)),
				     &units[i].ops);
}

MODEL_EXTENSION(armv8, build);
