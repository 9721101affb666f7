/* The AMD model's registers that belong to one counter, at each of their addresses. */
#include "drivers/model/x86_64/amd/layout.h"

#define LEGACY_SELECT0	MSR(0xc0010000)
#define LEGACY_COUNTER0 MSR(0xc0010004)
#define CORE_SELECT0	MSR(0xc0010200) /* each counter follows its select */

bool model_amd_find_counter(const struct amd *amd, reg_t reg, struct place *place)
{
	if (reg - CORE_SELECT0 < 2 * (uint64_t)CORE_COUNTERS &&
	    amd->design->counters > LEGACY_COUNTERS)
		*place = (struct place){ (reg - CORE_SELECT0) / 2, (reg - CORE_SELECT0) % 2 == 0,
					 false };
	else if (reg - LEGACY_SELECT0 < LEGACY_COUNTERS)
		*place = (struct place){ reg - LEGACY_SELECT0, true, true };
	else if (reg - LEGACY_COUNTER0 < LEGACY_COUNTERS)
		*place = (struct place){ reg - LEGACY_COUNTER0, false, true };
	else
		return false;
	return true;
}

enum model_answer model_amd_read_counter(struct amd *amd, reg_t reg, uint64_t *value)
{
	struct place place;

	if (model_counters_has(&amd->counters, reg - RDPMC(0)))
		*value = model_counters_read(&amd->counters, reg - RDPMC(0));
	else if (model_amd_find_counter(amd, reg, &place))
		*value = place.is_select ? amd->select[place.n]
					 : model_counters_read(&amd->counters, place.n);
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

enum model_answer model_amd_write_counter(struct amd *amd, reg_t reg, uint64_t value)
{
	struct place place;

	if (!model_amd_find_counter(amd, reg, &place))
		return MODEL_NOT_MINE;
	/* Reserved bits are ignored. */
	if (place.is_select) {
		amd->select[place.n] = value & SELECT_BITS;
		model_amd_apply_select(amd, place.n);
	} else {
		model_counters_write(&amd->counters, place.n, value);
	}
	return MODEL_DONE;
}
