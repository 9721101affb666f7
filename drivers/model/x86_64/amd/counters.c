/* The AMD model's registers that belong to one counter, at each of their addresses. */
#include "drivers/model/x86_64/amd/layout.h"

#define LEGACY_SELECT0	MSR(0xc0010000)
#define LEGACY_COUNTER0 MSR(0xc0010004)
#define CORE_SELECT0	MSR(0xc0010200) /* each counter follows its select */

/* A register of one counter. */
struct place {
	unsigned int n;
	bool is_select, is_legacy;
};

static bool find_counter(const struct amd *amd, reg_t reg, struct place *place)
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

MODEL_FAULT(amd_select_bit_reads_zero, "B1", "model.amd.register.controls",
	    "One bit of one event select works, and reads 0");
MODEL_FAULT(amd_legacy_reads_neighbour, "B3", "model.amd.register.aliases",
	    "One legacy counter address reads the next counter");
MODEL_FAULT(amd_legacy_select_reads_zero, "B3", "model.amd.register.select_aliases",
	    "One legacy select address reads 0");

static uint64_t read_place(struct amd *amd, const struct place *place)
{
	unsigned int n = place->n;
	bool odd_alias = place->is_legacy && n == fault_counter(low_bits(LEGACY_COUNTERS));

	if (!place->is_select)
		return model_bank_read(
			&amd->bank,
			odd_alias && has_fault(amd, amd_legacy_reads_neighbour) ? n ^ 1 : n);
	if (fault_strikes(&amd->bank, n, amd_select_bit_reads_zero))
		return amd->select[n] & ~fault_bit(SELECT_BITS & BITS(35, 0));
	return odd_alias && has_fault(amd, amd_legacy_select_reads_zero) ? 0 : amd->select[n];
}

MODEL_FAULT(amd_rdpmc_lacks_extension, "B3", "model.amd.register.aliases",
	    "RDPMC reaches only the first four counters");
MODEL_FAULT(amd_rdpmc_truncated, "B3", "model.amd.register.aliases",
	    "RDPMC of one counter gives its low 32 bits");

static enum model_answer read_by_rdpmc(struct amd *amd, unsigned int n, uint64_t *value)
{
	if (n >= LEGACY_COUNTERS && has_fault(amd, amd_rdpmc_lacks_extension))
		return MODEL_PROTECTION;
	*value = model_bank_read(&amd->bank, n);
	if (fault_strikes(&amd->bank, n, amd_rdpmc_truncated))
		*value &= UINT32_MAX;
	return MODEL_DONE;
}

enum model_answer amd_read_counter(struct amd *amd, reg_t reg, uint64_t *value)
{
	struct place place;

	if (model_bank_has(&amd->bank, reg - RDPMC(0)))
		return read_by_rdpmc(amd, reg - RDPMC(0), value);
	if (!find_counter(amd, reg, &place))
		return MODEL_NOT_MINE;
	*value = read_place(amd, &place);
	return MODEL_DONE;
}

MODEL_FAULT(amd_host_only_refused, "B5", "model.amd.register.ignored_select",
	    "Setting the host-only bit of a select faults");
MODEL_FAULT(amd_reserved_bit_refused, "B5", "model.amd.register.ignored_select",
	    "Setting one reserved bit of a select faults");
MODEL_FAULT(amd_legacy_select_inert, "B3", "model.amd.control.select_aliases",
	    "A select written at its legacy address reads back, and does nothing");

static enum model_answer write_select(struct amd *amd, const struct place *place, uint64_t value)
{
	if ((has_fault(amd, amd_host_only_refused) && (value & SELECT_HOST_ONLY)) ||
	    (has_fault(amd, amd_reserved_bit_refused) && (value & fault_bit(~SELECT_BITS))))
		return MODEL_PROTECTION;
	amd->select[place->n] = value & SELECT_BITS;
	if (!place->is_legacy || !has_fault(amd, amd_legacy_select_inert))
		amd_apply_select(amd, place->n);
	return MODEL_DONE;
}

MODEL_FAULT(amd_write_extends_sign, "B4", "model.amd.register.width",
	    "A write to one counter extends bit 31");
MODEL_FAULT(amd_legacy_write_truncated, "B4", "model.amd.register.aliases",
	    "A write at a legacy address keeps 32 bits");

MODEL_FAULT(amd_wide_write_refused, "B5", "model.amd.register.ignored_count",
	    "A write with bits past a counter's width faults");

static enum model_answer write_value(struct amd *amd, const struct place *place, uint64_t value)
{
	if (fault_strikes(&amd->bank, place->n, amd_wide_write_refused) && value >> WIDTH)
		return MODEL_PROTECTION;
	if (fault_strikes(&amd->bank, place->n, amd_write_extends_sign))
		value = (uint64_t)(int32_t)value;
	if (place->is_legacy && has_fault(amd, amd_legacy_write_truncated))
		value &= UINT32_MAX;
	model_bank_write(&amd->bank, place->n, value);
	return MODEL_DONE;
}

enum model_answer amd_write_counter(struct amd *amd, reg_t reg, uint64_t value)
{
	struct place place;

	if (!find_counter(amd, reg, &place))
		return MODEL_NOT_MINE;
	return place.is_select ? write_select(amd, &place, value) : write_value(amd, &place, value);
}
