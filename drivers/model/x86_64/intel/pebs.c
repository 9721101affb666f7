/*
 * PEBS for the Intel model. A record is written at the overflow itself, and gives the workload's
 * first instruction as its address. Of the other fields, only the counters and the LBR are filled.
 */
#include "drivers/model/x86_64/intel/pebs.h"

#include <string.h>

#include "drivers/model/x86_64/lbr/lbr.h"

static struct pebs *pebs_of(struct model_unit *unit)
{
	return container_of(unit, struct pebs, unit);
}

static uint64_t groups_of(const struct pebs *pebs, unsigned int n)
{
	const struct model_intel *intel = pebs->intel;
	bool adaptive = n < FIXED(0) ? intel->select[n] & SELECT_ADAPTIVE
				     : intel->fixed_control & FIXED_ADAPTIVE(n - FIXED(0));

	return adaptive ? pebs->groups : 0;
}

size_t model_intel_pebs_record_size(const struct pebs *pebs, uint64_t groups)
{
	static const uint16_t whole[] = { 144, 176, 192, 200, 32, 32 };
	static const uint16_t group[] = { 32, 144, 256, 0 };
	size_t bytes = whole[pebs->format] + 24 * branches_in(groups);

	for_each_bit(kind, groups & GROUP_KINDS)
		bytes += group[kind];
	return bytes;
}

static void fill(const struct pebs *pebs, uint64_t *record, uint64_t groups, unsigned int n)
{
	size_t bytes = model_intel_pebs_record_size(pebs, groups);
	uint64_t *branches = record + bytes / 8 - 3 * branches_in(groups);

	memset(record, 0, bytes);
	record[WORD_ADDRESS] = pebs->work ? (uintptr_t)pebs->work->plain : 0;
	if (pebs->format >= 4) {
		record[WORD_HEADER] = field_put(HEADER_BYTES, bytes) | groups;
		record[WORD_COUNTERS] = BIT(n);
	} else if (pebs->format) {
		record[WORD_OLD_COUNTERS] = BIT(n);
		if (pebs->format >= 2)
			record[WORD_EXACT_ADDRESS] = record[WORD_ADDRESS];
	}
	for (size_t age = 0; age < branches_in(groups); age++) {
		struct model_branch branch = model_lbr_entry(pebs->intel->lbr, age);

		branches[3 * age] = branch.from;
		branches[3 * age + 1] = branch.to;
	}
}

static void write_record(struct pebs *pebs, uint64_t *store, unsigned int n)
{
	struct model_intel *intel = pebs->intel;
	uint64_t groups = pebs->ops->groups_of(pebs, n),
		 bytes = model_intel_pebs_record_size(pebs, groups);
	uint64_t at = store[STORE_INDEX];

	if (at + bytes <= store[STORE_END]) {
		pebs->ops->fill(pebs, (uint64_t *)at, groups, n);
		store[STORE_INDEX] += bytes;
	}
	if ((pebs->interrupts_late ? at : store[STORE_INDEX]) >= store[STORE_THRESHOLD]) {
		model_counters_set_flags(&intel->counters, STATUS_BUFFER);
		intel->request_pmi(intel);
	}
}

uint64_t model_intel_pebs_reset_value(const struct pebs *pebs, unsigned int n)
{
	const uint64_t *store = (const uint64_t *)pebs->store;

	return store[STORE_RELOAD + (n >= FIXED(0) && pebs->format == 4 ? n - FIXED(0) + 8 : n)];
}

static void reload(struct pebs *pebs, unsigned int n)
{
	model_counters_write(&pebs->intel->counters, n, model_intel_pebs_reset_value(pebs, n));
}

const struct pebs_ops model_intel_pebs_healthy = {
	.groups_of = groups_of,
	.fill = fill,
	.write_record = write_record,
	.reload = reload,
};

static bool pebs_overflow(struct model_unit *unit, struct model_counters *counters, unsigned int n,
			  const struct workload *work)
{
	struct pebs *pebs = pebs_of(unit);

	(void)counters;
	if (!(pebs->enabled & BIT(n)) || !pebs->store)
		return false;
	pebs->work = work;
	pebs->ops->write_record(pebs, (uint64_t *)pebs->store, n);
	pebs->ops->reload(pebs, n);
	return true;
}

/* NULL unless `reg` is a PEBS register. `bits` are those that a write may set. */
static uint64_t *register_at(struct pebs *pebs, reg_t reg, uint64_t *bits)
{
	if (reg == PEBS_ENABLE) {
		*bits = pebs->capable;
		return &pebs->enabled;
	}
	if (reg == PEBS_GROUPS && pebs->format >= 4) {
		*bits = GROUP_KINDS | GROUP_BRANCHES_LESS_1;
		return &pebs->groups;
	}
	*bits = UINT64_MAX;
	return reg == STORE_ADDRESS ? &pebs->store : NULL;
}

static enum model_answer pebs_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct pebs *pebs = pebs_of(unit);
	uint64_t bits;
	const uint64_t *ours = register_at(pebs, reg, &bits);

	if (!ours || !model_x86_allows(pebs->intel->x86, reg))
		return MODEL_NOT_MINE;
	*value = *ours;
	return MODEL_DONE;
}

/* Before format 4, branches have a code of their own for PEBS. */
static enum model_answer write_precise_select(struct pebs *pebs, reg_t reg, uint64_t value)
{
	enum model_answer answer = model_ask_write(pebs->unit.below, reg, value);
	struct model_setting setting = model_x86_setting(value, MODEL_BRANCHES);

	if (answer == MODEL_DONE)
		model_counters_configure(&pebs->intel->counters, reg - IA32_PERFEVTSEL0, &setting);
	return answer;
}

static enum model_answer pebs_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct pebs *pebs = pebs_of(unit);
	uint64_t bits;
	uint64_t *ours = register_at(pebs, reg, &bits);

	if (reg - IA32_PERFEVTSEL0 < 4 && (value & SELECT_CODE) == PRECISE_BRANCHES &&
	    pebs->format && pebs->format < 4)
		return write_precise_select(pebs, reg, value);
	if (!ours || !model_x86_allows(pebs->intel->x86, reg))
		return MODEL_NOT_MINE;
	if (value & ~bits)
		return MODEL_PROTECTION;
	*ours = value;
	return MODEL_DONE;
}

struct pebs *model_intel_attach_pebs(struct model_intel *intel)
{
	static const struct model_unit_ops ops = { .read = pebs_read,
						   .write = pebs_write,
						   .overflow = pebs_overflow };
	/* By the version of the PMU. */
	static const uint8_t formats[] = { [2] = 0, [3] = 1, [4] = 3, [5] = 4, [6] = 5 };
	struct model_core *core = intel->unit.core;
	struct pebs *pebs;

	if (intel->version < 2 || intel->version >= ARRAY_SIZE(formats))
		return NULL;
	pebs = model_alloc(core, sizeof(*pebs));
	model_attach(core, &pebs->unit, &ops);
	pebs->intel = intel;
	pebs->ops = &model_intel_pebs_healthy;
	pebs->format = formats[intel->version];
	pebs->capable = intel->counters.present & (pebs->format >= 4 ? UINT64_MAX
						   : pebs->format    ? 0xf
								     : 0x1);
	model_x86_set_cpuid(intel->x86, MORE_FEATURES, MORE_FEATURES_STORE, 1);
	intel->misc_enable &= ~MISC_NO_PEBS;
	intel->capabilities |= field_put(CAPABLE_OF_FORMAT, pebs->format);
	if (pebs->format < 4)
		return pebs;
	intel->capabilities |= CAPABLE_OF_ADAPTIVE;
	intel->select_bits |= SELECT_ADAPTIVE;
	for_each_bit(n, field_get(FIXED_COUNTERS, intel->counters.present))
		intel->fixed_control_bits |= FIXED_ADAPTIVE(n);
	return pebs;
}
