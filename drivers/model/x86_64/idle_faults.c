/* Xen masks the real LVTPC when a guest loses its CPU, and unmasks it only if a counter runs. */
#include "drivers/model/x86_64/platform.h"

#define LVTPC		    APIC(0x340)
#define PREEMPTION_INTERVAL 20 /* writes of LVTPC, on average */

MODEL_FAULT(idle_masks_interrupts, "J7", "model.amd.sample.after_idle",
	    "After a halt or a preemption with all counters stopped, no overflow interrupts until "
	    "LVTPC is written");

struct hidden_mask {
	struct model_unit unit;
	bool is_set;
};

static struct hidden_mask *mask_of(struct model_unit *unit)
{
	return container_of(unit, struct hidden_mask, unit);
}

static void lose_cpu(struct model_unit *unit)
{
	mask_of(unit)->is_set |= !model_counters_of(unit->core)->running;
}

static enum model_answer watch_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	(void)value;
	if (reg != LVTPC)
		return MODEL_NOT_MINE;
	mask_of(unit)->is_set = false;
	if (fault_rarely(unit->core, PREEMPTION_INTERVAL))
		lose_cpu(unit);
	return MODEL_NOT_MINE;
}

static bool flag_only(struct model_unit *unit, struct model_counters *counters, unsigned int n,
		      const struct workload *work)
{
	(void)work;
	if (mask_of(unit)->is_set)
		model_counters_set_flags(counters, BIT(n));
	return mask_of(unit)->is_set;
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops ops = { .write = watch_write,
						   .overflow = flag_only,
						   .halt = lose_cpu };

	if (fault_on(core, idle_masks_interrupts))
		model_attach(core, model_alloc(core, sizeof(struct hidden_mask)), &ops);
}

MODEL_EXTENSION(amd, build);
