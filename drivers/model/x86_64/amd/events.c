/* What the AMD model's event selects mean. */
#include "drivers/model/x86_64/amd/layout.h"

#define EFER_SVME BIT(12)

static enum model_event zen_event(const struct amd *amd, uint64_t event, uint64_t unit_mask)
{
	static const enum model_event dispatched[] = { MODEL_NOTHING, MODEL_LOADS, MODEL_STORES,
						       MODEL_LOADS_AND_STORES };

	switch (event) {
	case 0x29: /* no workload has an op that both loads and stores */
		return dispatched[unit_mask % ARRAY_SIZE(dispatched)];
	case 0x60:
		return unit_mask ? MODEL_CACHE_REFERENCES : MODEL_NOTHING;
	case 0x64:
		return unit_mask & BIT(3) ? MODEL_CACHE_MISSES : MODEL_NOTHING;
	case 0xd1:
		return MODEL_CONDITIONAL_BRANCHES;
	case 0x120:
		return amd->design->has_global_registers && (unit_mask & BIT(0))
			       ? MODEL_REFERENCE_CYCLES
			       : MODEL_NOTHING;
	default:
		return MODEL_NOTHING;
	}
}

static enum model_event event_of(const struct amd *amd, unsigned int n, uint64_t select)
{
	uint64_t event =
		field_get(SELECT_EVENT_HIGH, select) * 0x100 + field_get(SELECT_EVENT, select);

	switch (event) {
	case 0x76:
		return amd->design->family == FAMILY_BULLDOZER && n > 2 ? MODEL_NOTHING
									: MODEL_CYCLES;
	case 0xc0:
	case 0xc1: /* ops: one for each instruction here */
		return MODEL_INSTRUCTIONS;
	case 0xc2:
		return MODEL_BRANCHES;
	case 0xc3:
		return MODEL_MISPREDICTS;
	default:
		return amd->design->family < FAMILY_ZEN
			       ? MODEL_NOTHING
			       : zen_event(amd, event, field_get(SELECT_UNIT_MASK, select));
	}
}

/* The HostGuestOnly bits. The model runs no guest, and is a host only while EFER.SVME is set. */
static bool counts_here(const struct amd *amd, uint64_t select)
{
	bool is_host = amd->x86->efer & EFER_SVME;

	if (!(select & (SELECT_GUEST_ONLY | SELECT_HOST_ONLY)))
		return true;
	return is_host && (select & SELECT_HOST_ONLY);
}

void model_amd_apply_select(struct amd *amd, unsigned int n)
{
	uint64_t select = amd->alter_select ? amd->alter_select(amd, n) : amd->select[n];
	struct model_setting setting = model_x86_setting(select, event_of(amd, n, select));

	if (!counts_here(amd, select))
		setting.levels = 0;
	model_counters_configure(&amd->counters, n, &setting);
}
