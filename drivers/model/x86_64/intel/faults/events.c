/* Faults that make a counter count the wrong event. */
#include "drivers/model/x86_64/intel/faults/faults.h"

#define LLC_REFERENCES 0x4f2e
#define LLC_MISSES     0x412e

MODEL_FAULT(intel_unit_mask_ignored, "D3", "model.intel.count.alike",
	    "One counter ignores its unit mask");
MODEL_FAULT(intel_event_bit_ignored, "D3", "model.intel.count.no_event",
	    "One counter ignores bit 0 of its event code");
MODEL_FAULT(intel_cache_mask_ignored, "D3", "model.intel.count.alike",
	    "One counter counts cache references when it is set to count misses");

static enum model_event general_event(const struct model_intel *intel, unsigned int n)
{
	uint64_t code = field_get(SELECT_CODE, intel->select[n]);

	if (fault_strikes(&intel->counters, n, intel_unit_mask_ignored))
		code &= SELECT_EVENT;
	if (fault_strikes(&intel->counters, n, intel_event_bit_ignored))
		code &= ~BIT(0);
	if (fault_strikes(&intel->counters, n, intel_cache_mask_ignored) && code == LLC_MISSES)
		code = LLC_REFERENCES;
	return model_intel_decode_event(intel, code);
}

MODEL_FAULT(intel_fixed0_counts_cycles, "D2", "model.intel.count.fixed_twins",
	    "The fixed counter of instructions counts cycles");
MODEL_FAULT(intel_fixed1_counts_reference, "D2", "model.intel.count.fixed_twins",
	    "The fixed counter of core cycles counts reference cycles");
MODEL_FAULT(intel_fixed2_counts_instructions, "D2", "model.intel.count.reference_clocks",
	    "The fixed counter of reference cycles counts instructions");
MODEL_FAULT(intel_fixed3_counts_cycles, "D2", "model.intel.count.fixed_twins",
	    "The fixed counter of slots counts cycles");

static enum model_event event_of(const struct model_intel *intel, unsigned int n)
{
	if (n < FIXED(0))
		return general_event(intel, n);
	if ((n == FIXED(0) && has_fault(intel, intel_fixed0_counts_cycles)) ||
	    (n == FIXED(3) && has_fault(intel, intel_fixed3_counts_cycles)))
		return MODEL_CYCLES;
	if (n == FIXED(1) && has_fault(intel, intel_fixed1_counts_reference))
		return MODEL_REFERENCE_CYCLES;
	if (n == FIXED(2) && has_fault(intel, intel_fixed2_counts_instructions))
		return MODEL_INSTRUCTIONS;
	return model_intel_event_of(intel, n);
}

void model_intel_add_event_faults(struct model_intel *intel)
{
	intel->event_of = event_of;
}
