/*
 * PEBS for the Intel model. A record is written at the overflow itself, and gives the workload's
 * first instruction as its address. Of the other fields, only the counters and the LBR are filled.
 */
#include <string.h>

#include "drivers/model/x86_64/intel/layout.h"
#include "drivers/model/x86_64/lbr.h"

#define SELECT_ADAPTIVE	      BIT(34)
#define FIXED_ADAPTIVE(n)     BIT(32 + 4 * (n))
#define PEBS_ENABLE	      MSR(0x3f1)
#define PEBS_GROUPS	      MSR(0x3f2)
#define GROUP_KINDS	      BITS(3, 0)
#define GROUP_BRANCHES	      BIT(3)
#define GROUP_BRANCHES_LESS_1 BITS(31, 24)
#define STORE_ADDRESS	      MSR(0x600)
#define MORE_FEATURES	      CPUID_EDX(1)
#define MORE_FEATURES_STORE   BIT(21)
#define CAPABLE_OF_FORMAT     BITS(11, 8)
#define CAPABLE_OF_ADAPTIVE   BIT(14)
#define HEADER_BYTES	      BITS(63, 48)
#define PRECISE_BRANCHES      0x04c4

/* Words of the debug store. */
enum { STORE_INDEX = 5, STORE_END, STORE_THRESHOLD, STORE_RELOAD };

/* Words of a record: from format 4, and before it. */
enum {
	WORD_HEADER,
	WORD_ADDRESS,
	WORD_COUNTERS,
	WORD_OLD_COUNTERS = 0x90 / 8,
	WORD_EXACT_ADDRESS = 0xb0 / 8
};

MODEL_FAULT(pebs_writes_nothing, "L2", "model.intel.pebs.periods",
	    "One counter writes no PEBS record");
MODEL_FAULT(pebs_extra_record, "L2", "model.intel.pebs.periods",
	    "With an odd period, one counter writes each PEBS record twice");
MODEL_FAULT(pebs_never_reloads, "L2", "model.intel.pebs.periods",
	    "A PEBS record does not reload one counter");
MODEL_FAULT(pebs_overruns, "L2", "model.intel.pebs.bounds",
	    "PEBS writes one record past its buffer");
MODEL_FAULT(pebs_interrupts_late, "L2", "model.intel.pebs.threshold",
	    "The PEBS interrupt waits for the record after the threshold");
MODEL_FAULT(pebs_misses_exits, "L2", "model.intel.pebs.presets",
	    "A wrap in a loop of intercepted instructions writes no PEBS record");
MODEL_FAULT(pebs_one_at_a_time, "L2", "model.intel.pebs.together",
	    "Of several counters with PEBS on, only the first writes records");
MODEL_FAULT(pebs_stays_on, "L2", "model.intel.pebs.switched_off",
	    "PEBS cannot be turned off while its counter runs");
MODEL_FAULT(pebs_wrong_counter, "L1", "model.intel.pebs.records",
	    "One counter's PEBS records name its neighbour");
MODEL_FAULT(pebs_always_adaptive, "L1", "model.intel.pebs.groups",
	    "One counter writes adaptive records without its adaptive bit");
MODEL_FAULT(pebs_drops_group, "L1", "model.intel.pebs.groups", "Adaptive records lack one group");
MODEL_FAULT(pebs_shows_host, "L1", "model.intel.pebs.groups",
	    "The LBR group of a PEBS record holds the host's branches");

struct pebs {
	struct model_unit unit;
	struct model_intel *intel;
	unsigned int format;
	uint64_t able; /* counters */
	uint64_t enabled, groups, store;
	const struct workload *work; /* of the overflow that is being served */
};

static struct pebs *pebs_of(struct model_unit *unit)
{
	return container_of(unit, struct pebs, unit);
}

static uint64_t groups_of(const struct pebs *pebs, unsigned int n)
{
	const struct model_intel *intel = pebs->intel;
	bool adaptive = n < FIXED(0) ? intel->select[n] & SELECT_ADAPTIVE
				     : intel->fixed_control & FIXED_ADAPTIVE(n - FIXED(0));

	if (!adaptive && !fault_strikes(&pebs->intel->bank, n, pebs_always_adaptive))
		return 0;
	return pebs->groups & ~(has_fault(intel, pebs_drops_group) ? fault_bit(GROUP_KINDS) : 0);
}

static size_t branches_in(uint64_t groups)
{
	return groups & GROUP_BRANCHES ? field_get(GROUP_BRANCHES_LESS_1, groups) + 1 : 0;
}

static size_t bytes_in(const struct pebs *pebs, uint64_t groups)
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
	size_t bytes = bytes_in(pebs, groups);
	uint64_t counters =
		fault_strikes(&pebs->intel->bank, n, pebs_wrong_counter) ? BIT(n ^ 1) : BIT(n);
	uint64_t *branches = record + bytes / 8 - 3 * branches_in(groups);

	memset(record, 0, bytes);
	record[WORD_ADDRESS] = pebs->work ? (uintptr_t)pebs->work->plain : 0;
	if (pebs->format >= 4) {
		record[WORD_HEADER] = field_put(HEADER_BYTES, bytes) | groups;
		record[WORD_COUNTERS] = counters;
	} else if (pebs->format) {
		record[WORD_OLD_COUNTERS] = counters;
		if (pebs->format >= 2)
			record[WORD_EXACT_ADDRESS] = record[WORD_ADDRESS];
	}
	for (size_t age = 0; age < branches_in(groups); age++) {
		struct model_branch branch = model_lbr_entry(pebs->unit.core, age);

		branches[3 * age] = has_fault(pebs->intel, pebs_shows_host) ? ~age : branch.from;
		branches[3 * age + 1] = branch.to;
	}
}

static void write_record(struct pebs *pebs, uint64_t *store, unsigned int n)
{
	struct model_intel *intel = pebs->intel;
	uint64_t groups = groups_of(pebs, n), bytes = bytes_in(pebs, groups);
	uint64_t at = store[STORE_INDEX];

	if (at + bytes <= store[STORE_END] || has_fault(intel, pebs_overruns))
		fill(pebs, (uint64_t *)at, groups, n);
	if (at + bytes <= store[STORE_END])
		store[STORE_INDEX] += bytes;
	if (store[STORE_INDEX] >= store[STORE_THRESHOLD] + has_fault(intel, pebs_interrupts_late)) {
		model_bank_set_flags(&intel->bank, STATUS_BUFFER);
		model_intel_interrupt(intel);
	}
}

static bool loses_record(const struct pebs *pebs, unsigned int n)
{
	return fault_strikes(&pebs->intel->bank, n, pebs_writes_nothing) ||
	       (has_fault(pebs->intel, pebs_one_at_a_time) && n != lowest_bit(pebs->enabled)) ||
	       (has_fault(pebs->intel, pebs_misses_exits) && pebs->work && pebs->work->intercepts);
}

static bool pebs_overflow(struct model_unit *unit, struct model_bank *bank, unsigned int n,
			  const struct workload *work)
{
	struct pebs *pebs = pebs_of(unit);
	uint64_t *store = (uint64_t *)pebs->store;
	uint64_t reload;

	if (!(pebs->enabled & BIT(n)) || !store)
		return false;
	pebs->work = work;
	reload = store[STORE_RELOAD + (n >= FIXED(0) && pebs->format == 4 ? n - FIXED(0) + 8 : n)];
	if (!loses_record(pebs, n))
		write_record(pebs, store, n);
	if (fault_strikes(&pebs->intel->bank, n, pebs_extra_record) && reload % 2)
		write_record(pebs, store, n);
	if (!fault_strikes(&pebs->intel->bank, n, pebs_never_reloads))
		model_bank_write(bank, n, reload);
	return true;
}

/* NULL if it is none of ours. `bits` are those that a write may set. */
static uint64_t *register_at(struct pebs *pebs, reg_t reg, uint64_t *bits)
{
	if (reg == PEBS_ENABLE) {
		*bits = pebs->able;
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
		model_bank_configure(&pebs->intel->bank, reg - IA32_PERFEVTSEL0, &setting);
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
	if (reg == PEBS_ENABLE && has_fault(pebs->intel, pebs_stays_on))
		value |= pebs->enabled & pebs->intel->global_control;
	*ours = value;
	return MODEL_DONE;
}

static void pebs_build(struct model_core *core)
{
	static const struct model_unit_ops ops = { .read = pebs_read,
						   .write = pebs_write,
						   .overflow = pebs_overflow };
	/* By the version of the PMU. */
	static const uint8_t formats[] = { [2] = 0, [3] = 1, [4] = 3, [5] = 4, [6] = 5 };
	struct model_intel *intel = model_intel_of(core);
	struct pebs *pebs;

	if (intel->version < 2 || intel->version >= ARRAY_SIZE(formats))
		return;
	pebs = model_alloc(core, sizeof(*pebs));
	model_attach(core, &pebs->unit, &ops);
	pebs->intel = intel;
	pebs->format = formats[intel->version];
	pebs->able = intel->bank.present & (pebs->format >= 4 ? UINT64_MAX
					    : pebs->format    ? 0xf
							      : 0x1);
	model_x86_set_cpuid(intel->x86, MORE_FEATURES, MORE_FEATURES_STORE, 1);
	intel->misc_enable &= ~MISC_NO_PEBS;
	intel->capabilities |= field_put(CAPABLE_OF_FORMAT, pebs->format);
	if (pebs->format < 4)
		return;
	intel->capabilities |= CAPABLE_OF_ADAPTIVE;
	intel->select_bits |= SELECT_ADAPTIVE;
	for_each_bit(n, field_get(FIXED_COUNTERS, intel->bank.present))
		intel->fixed_control_bits |= FIXED_ADAPTIVE(n);
}

MODEL_EXTENSION(intel, pebs_build);
