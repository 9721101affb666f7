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
	MODEL_INSTRUCTIONS, MODEL_CACHE_MISSES, /* no real CPU has the last */
};

/* Model-specific events. The PMU's version stands for the CPU's generation. */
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

enum model_event model_intel_decode_event(const struct model_intel *intel, uint64_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectural); i++)
		if (architectural[i].code == code && (intel->events & BIT(i)))
			return architectural[i].event;
	return specific_event(intel, code);
}

enum model_event model_intel_event_of(const struct model_intel *intel, unsigned int n)
{
	return n >= FIXED(0)
		       ? fixed_events[n - FIXED(0)]
		       : model_intel_decode_event(intel, field_get(SELECT_CODE, intel->select[n]));
}

void model_intel_apply_select(struct model_intel *intel, unsigned int n)
{
	struct model_setting setting =
		model_x86_setting(intel->select[n], intel->event_of(intel, n));

	model_counters_configure(&intel->counters, n, &setting);
}

void model_intel_apply_fixed_control(struct model_intel *intel, unsigned int n)
{
	uint64_t control = field_get(FIXED_CONTROL(n), intel->fixed_control);
	struct model_setting setting = {
		.event = intel->event_of(intel, FIXED(n)),
		.levels = (control & FIXED_KERNEL ? BIT(LEVEL_KERNEL) : 0) |
			  (control & FIXED_USER ? BIT(LEVEL_USER) : 0),
		.enabled = control & (FIXED_KERNEL | FIXED_USER),
		.interrupts = control & FIXED_INTERRUPT,
	};

	model_counters_configure(&intel->counters, FIXED(n), &setting);
}
