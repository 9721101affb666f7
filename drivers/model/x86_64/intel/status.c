/* The Intel model's global control, its PMI, and the freeze on a PMI. */
#include "drivers/model/x86_64/intel/layout.h"

void model_intel_set_global_control(struct model_intel *intel, uint64_t value)
{
	intel->global_control = value;
	model_counters_set_gates(&intel->counters, value);
}

void model_intel_request_pmi(struct model_intel *intel)
{
	bool freeze_counters = intel->debug_control & DEBUG_FREEZE_COUNTERS;
	bool freeze_lbr = intel->debug_control & DEBUG_FREEZE_LBR;

	if (intel->version >= 4) {
		model_counters_set_flags(&intel->counters,
					 (freeze_counters ? STATUS_COUNTERS_FROZEN : 0) |
						 (freeze_lbr ? STATUS_LBR_FROZEN : 0));
	} else {
		if (freeze_counters)
			model_intel_set_global_control(intel, 0);
		if (freeze_lbr)
			intel->debug_control &= ~DEBUG_LBR;
	}
	model_lvt_raise(intel->unit.core, &intel->x86->lvtpc);
}

static void overflowed(struct model_counters *counters, unsigned int n, bool interrupts)
{
	struct model_intel *intel = container_of(counters, struct model_intel, counters);

	if (!interrupts)
		return;
	if (intel->before_overflow_pmi)
		intel->before_overflow_pmi(intel, n);
	intel->request_pmi(intel);
}

static void status_changed(struct model_counters *counters)
{
	bool frozen = counters->flags & STATUS_COUNTERS_FROZEN;

	if (counters->master == frozen)
		model_counters_set_master(counters, !frozen);
}

const struct model_counters_ops model_intel_counter_ops = { .overflowed = overflowed,
							    .changed = status_changed };
