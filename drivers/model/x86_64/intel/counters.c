/* The Intel model's registers that belong to one counter, at each of their addresses. */
#include "drivers/model/x86_64/intel/layout.h"

/* The addresses from before version 6 have room for only this many general counters. */
#define OLD_GENERAL_LIMIT 10

static const struct address_range ranges[] = {
	{ IA32_PERFEVTSEL0, 1, OLD_GENERAL_LIMIT, 0, 1, SELECT },
	{ IA32_A_PMC0, 1, OLD_GENERAL_LIMIT, 0, 4, WHOLE_COUNTER },
	{ IA32_PMC0, 1, OLD_GENERAL_LIMIT, 0, 1, LEGACY_COUNTER },
	{ IA32_FIXED_CTR0, 1, FIXED_LIMIT, FIXED(0), 2, WHOLE_COUNTER },
	{ RDPMC(0), 1, MODEL_INTEL_GENERAL_LIMIT, 0, 1, COUNTER_BY_RDPMC },
	{ RDPMC(RDPMC_FIXED), 1, FIXED_LIMIT, FIXED(0), 2, COUNTER_BY_RDPMC },
	{ IA32_PMC_GP0_CTR, 4, MODEL_INTEL_GENERAL_LIMIT, 0, 6, WHOLE_COUNTER },
	{ IA32_PMC_GP0_CFG_A, 4, MODEL_INTEL_GENERAL_LIMIT, 0, 6, SELECT },
	{ IA32_PMC_FX0_CTR, 4, FIXED_LIMIT, FIXED(0), 6, WHOLE_COUNTER },
};

const struct address_range *model_intel_decode_address(reg_t reg, unsigned int *n)
{
	for (const struct address_range *range = ranges; range < ranges + ARRAY_SIZE(ranges);
	     range++) {
		uint64_t offset = reg - range->first;

		if (offset < (uint64_t)range->length * range->stride &&
		    offset % range->stride == 0) {
			*n = range->first_counter + (unsigned int)offset / range->stride;
			return range;
		}
	}
	return NULL;
}

const struct address_range *model_intel_find_counter(const struct model_intel *intel, reg_t reg,
						     unsigned int *n)
{
	const struct address_range *range = model_intel_decode_address(reg, n);

	if (!range || intel->version < range->since_version ||
	    !model_counters_has(&intel->counters, *n))
		return NULL;
	return range;
}

enum model_answer model_intel_read_counter(struct model_intel *intel, reg_t reg, uint64_t *value)
{
	unsigned int n;
	const struct address_range *range = model_intel_find_counter(intel, reg, &n);

	if (!range)
		return MODEL_NOT_MINE;
	*value =
		range->role == SELECT ? intel->select[n] : model_counters_read(&intel->counters, n);
	return MODEL_DONE;
}

static enum model_answer write_select(struct model_intel *intel, unsigned int n, uint64_t value)
{
	if (value & ~intel->select_bits)
		return MODEL_PROTECTION;
	intel->select[n] = value;
	model_intel_apply_select(intel, n);
	return MODEL_DONE;
}

static enum model_answer write_whole(struct model_intel *intel, unsigned int n, uint64_t value)
{
	unsigned int width = n < FIXED(0) ? intel->width : intel->fixed_width;

	if (value & ~low_bits(width))
		return MODEL_PROTECTION;
	model_counters_write(&intel->counters, n, value);
	return MODEL_DONE;
}

enum model_answer model_intel_write_counter(struct model_intel *intel, reg_t reg, uint64_t value)
{
	unsigned int n;
	const struct address_range *range = model_intel_find_counter(intel, reg, &n);

	if (!range || range->role == COUNTER_BY_RDPMC)
		return MODEL_NOT_MINE;
	if (range->role == SELECT)
		return write_select(intel, n, value);
	if (range->role == WHOLE_COUNTER)
		return write_whole(intel, n, value);
	/* IA32_PMCx takes the low 32 bits, and extends their sign. */
	model_counters_write(&intel->counters, n, (uint64_t)(int32_t)value);
	return MODEL_DONE;
}
