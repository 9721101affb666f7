/* What the Intel model's event selects and fixed controls mean. */
#include "drivers/model/x86_64/intel/layout.h"

/* The unit mask is the high byte. */
struct event_code {
	uint16_t code;
	enum model_event event;
};

/* In the order of their bits in CPUID. */
static const struct event_code architectural[] = {
	{ 0x003c, MODEL_CYCLES },
	{ 0x00c0, MODEL_INSTRUCTIONS },
	{ 0x013c, MODEL_REFERENCE_CYCLES },
	{ 0x4f2e, MODEL_CACHE_REFERENCES },
	{ 0x412e, MODEL_CACHE_MISSES },
	{ 0x00c4, MODEL_BRANCHES },
	{ 0x00c5, MODEL_MISPREDICTS },
	{ 0x01a4, MODEL_SLOTS },
	{ 0x02a4, MODEL_BACKEND_BOUND_SLOTS },
	{ 0x0073, MODEL_WASTED_SLOTS },
	{ 0x019c, MODEL_FRONTEND_BOUND_SLOTS },
	{ 0x02c2, MODEL_INSTRUCTIONS }, /* retiring slots: one for each instruction here */
};

static const enum model_event fixed_events[FIXED_LIMIT] = {
	MODEL_INSTRUCTIONS, MODEL_CYCLES,	MODEL_REFERENCE_CYCLES,
	MODEL_SLOTS,	    MODEL_WASTED_SLOTS, MODEL_FRONTEND_BOUND_SLOTS,
	MODEL_INSTRUCTIONS, MODEL_CACHE_MISSES, /* the last is no counter of any real CPU */
};

/* The codes that go by the CPU's model. The version stands for its generation. */
static enum model_event specific_event(const struct model_intel *intel, uint64_t code)
{
	uint64_t conditional = intel->small_core ? 0x7ec4 : intel->version >= 5 ? 0x11c4 : 0x01c4;
	bool nehalem = intel->version == 3;

	if (intel->version < 3)
		return MODEL_NOTHING;
	if (code == conditional)
		return MODEL_CONDITIONAL_BRANCHES;
	if (code == (nehalem ? 0x010b : 0x81d0))
		return MODEL_LOADS;
	if (code == (nehalem ? 0x020b : 0x82d0))
		return MODEL_STORES;
	return !nehalem && code == 0x83d0 ? MODEL_LOADS_AND_STORES : MODEL_NOTHING;
}

static enum model_event event_of(const struct model_intel *intel, uint64_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectural); i++)
		if (architectural[i].code == code && (intel->events & BIT(i)))
			return architectural[i].event;
	return specific_event(intel, code);
}

MODEL_FAULT(intel_unit_mask_ignored, "D3", "model.intel.count.alike",
	    "One counter ignores its unit mask");
MODEL_FAULT(intel_event_bit_ignored, "D3", "model.intel.count.no_event",
	    "One counter ignores bit 0 of its event code");
MODEL_FAULT(intel_cache_mask_ignored, "D3", "model.intel.count.alike",
	    "One counter of cache misses counts references");

static uint64_t code_of(const struct model_intel *intel, unsigned int n)
{
	uint64_t code = field_get(SELECT_CODE, intel->select[n]);

	if (fault_strikes(&intel->bank, n, intel_unit_mask_ignored))
		return code & SELECT_EVENT;
	if (fault_strikes(&intel->bank, n, intel_event_bit_ignored))
		return code & ~BIT(0);
	if (fault_strikes(&intel->bank, n, intel_cache_mask_ignored) && code == 0x412e)
		return 0x4f2e;
	return code;
}

void intel_apply_select(struct model_intel *intel, unsigned int n)
{
	struct model_setting setting =
		model_x86_setting(intel->select[n], event_of(intel, code_of(intel, n)));

	model_bank_configure(&intel->bank, n, &setting);
}

MODEL_FAULT(intel_fixed0_counts_cycles, "D2", "model.intel.count.fixed_twins",
	    "The fixed counter of instructions counts cycles");
MODEL_FAULT(intel_fixed1_counts_reference, "D2", "model.intel.count.fixed_twins",
	    "The fixed counter of core cycles counts reference cycles");
MODEL_FAULT(intel_fixed2_counts_instructions, "D2", "model.intel.count.reference_clocks",
	    "The fixed counter of reference cycles counts instructions");
MODEL_FAULT(intel_fixed3_counts_cycles, "D2", "model.intel.count.fixed_twins",
	    "The fixed counter of slots counts cycles");

static enum model_event fixed_event(const struct model_intel *intel, unsigned int n)
{
	if ((n == 0 && has_fault(intel, intel_fixed0_counts_cycles)) ||
	    (n == 3 && has_fault(intel, intel_fixed3_counts_cycles)))
		return MODEL_CYCLES;
	if (n == 1 && has_fault(intel, intel_fixed1_counts_reference))
		return MODEL_REFERENCE_CYCLES;
	if (n == 2 && has_fault(intel, intel_fixed2_counts_instructions))
		return MODEL_INSTRUCTIONS;
	return fixed_events[n];
}

void intel_apply_fixed_control(struct model_intel *intel, unsigned int n)
{
	uint64_t control = field_get(FIXED_CONTROL(n), intel->fixed_control);
	struct model_setting setting = {
		.event = fixed_event(intel, n),
		.levels = (control & FIXED_KERNEL ? BIT(LEVEL_KERNEL) : 0) |
			  (control & FIXED_USER ? BIT(LEVEL_USER) : 0),
		.enabled = control & (FIXED_KERNEL | FIXED_USER),
		.interrupts = control & FIXED_INTERRUPT,
	};

	model_bank_configure(&intel->bank, FIXED(n), &setting);
}
