/* Faults in what happens on a PMI. */
#include "drivers/model/x86_64/intel/faults/faults.h"

MODEL_FAULT(intel_freeze_ignored, "C7", "model.intel.control.freeze",
	    "IA32_DEBUGCTL accepts freeze on PMI, but the counters never freeze");
MODEL_FAULT(intel_freezes_unasked, "C7", "model.intel.control.freeze",
	    "Once enabled, freeze on PMI cannot be disabled");

/* Requests a PMI as if the freeze bit of IA32_DEBUGCTL were as in `freeze`. */
static void request_pmi_with(struct model_intel *intel, uint64_t freeze)
{
	uint64_t wrong = (intel->debug_control ^ freeze) & DEBUG_FREEZE_COUNTERS;

	intel->debug_control ^= wrong;
	model_intel_request_pmi(intel);
	intel->debug_control ^= wrong;
}

static void never_freeze(struct model_intel *intel)
{
	request_pmi_with(intel, 0);
}

static void always_freeze(struct model_intel *intel)
{
	request_pmi_with(intel, DEBUG_FREEZE_COUNTERS);
}

static void freeze_for_good_once_asked(struct model_intel *intel)
{
	if (intel->debug_control & DEBUG_FREEZE_COUNTERS)
		intel->request_pmi = always_freeze;
	model_intel_request_pmi(intel);
}

MODEL_FAULT(intel_masked_overflow_unflagged, "F8", "model.intel.overflow.flag",
	    "While LVTPC is masked, an overflow that should interrupt sets no flag");

static void clear_flag_if_masked(struct model_intel *intel, unsigned int n)
{
	if (model_lvt_masked(&intel->x86->lvtpc))
		model_counters_clear_flags(&intel->counters, BIT(n));
}

void model_intel_add_pmi_faults(struct model_intel *intel)
{
	if (has_fault(intel, intel_freeze_ignored))
		intel->request_pmi = never_freeze;
	if (has_fault(intel, intel_freezes_unasked))
		intel->request_pmi = freeze_for_good_once_asked;
	if (has_fault(intel, intel_masked_overflow_unflagged))
		intel->before_overflow_pmi = clear_flag_if_masked;
}
