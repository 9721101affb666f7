/* Faults of PEBS. Most functions wrap the healthy operation of the same name. */
#include "drivers/model/x86_64/intel/pebs.h"

#include "drivers/model/x86_64/intel/faults/faults.h"

MODEL_FAULT(pebs_always_adaptive, "L1", "model.intel.pebs.groups",
	    "One counter writes adaptive records without its adaptive bit");
MODEL_FAULT(pebs_drops_group, "L1", "model.intel.pebs.groups",
	    "Adaptive PEBS records lack one of the groups that were asked for");

static uint64_t groups_of(const struct pebs *pebs, unsigned int n)
{
	uint64_t groups = model_intel_pebs_healthy.groups_of(pebs, n);

	if (fault_strikes(&pebs->intel->counters, n, pebs_always_adaptive))
		groups = pebs->groups;
	if (has_fault(pebs->intel, pebs_drops_group))
		groups &= ~fault_bit(GROUP_KINDS);
	return groups;
}

MODEL_FAULT(pebs_wrong_counter, "L1", "model.intel.pebs.records",
	    "One counter's PEBS records have the bit of the neighbouring counter");
MODEL_FAULT(pebs_shows_host, "L1", "model.intel.pebs.groups",
	    "The LBR group of a PEBS record holds the hypervisor's branches");

static void fill(const struct pebs *pebs, uint64_t *record, uint64_t groups, unsigned int n)
{
	uint64_t *branches =
		record + model_intel_pebs_record_size(pebs, groups) / 8 - 3 * branches_in(groups);

	if (fault_strikes(&pebs->intel->counters, n, pebs_wrong_counter))
		n ^= 1;
	model_intel_pebs_healthy.fill(pebs, record, groups, n);
	if (has_fault(pebs->intel, pebs_shows_host))
		for (size_t age = 0; age < branches_in(groups); age++)
			branches[3 * age] = ~age;
}

MODEL_FAULT(pebs_writes_nothing, "L2", "model.intel.pebs.periods",
	    "One counter writes no PEBS record");
MODEL_FAULT(pebs_one_at_a_time, "L2", "model.intel.pebs.together",
	    "Of several counters with PEBS on, only the first writes records");
MODEL_FAULT(pebs_misses_exits, "L2", "model.intel.pebs.presets",
	    "An overflow in a loop of intercepted instructions writes no PEBS record");

static bool loses_record(const struct pebs *pebs, unsigned int n)
{
	return fault_strikes(&pebs->intel->counters, n, pebs_writes_nothing) ||
	       (has_fault(pebs->intel, pebs_one_at_a_time) && n != lowest_bit(pebs->enabled)) ||
	       (has_fault(pebs->intel, pebs_misses_exits) && pebs->work && pebs->work->intercepts);
}

MODEL_FAULT(pebs_overruns, "L2", "model.intel.pebs.bounds",
	    "PEBS writes one record past its buffer");
MODEL_FAULT(pebs_interrupts_late, "L2", "model.intel.pebs.threshold",
	    "The PEBS interrupt waits for the record after the threshold");
MODEL_FAULT(pebs_extra_record, "L2", "model.intel.pebs.periods",
	    "With an odd period, one counter writes each PEBS record twice");

static void write_record(struct pebs *pebs, uint64_t *store, unsigned int n)
{
	bool late = has_fault(pebs->intel, pebs_interrupts_late);

	if (loses_record(pebs, n))
		return;
	if (has_fault(pebs->intel, pebs_overruns))
		fill(pebs, (uint64_t *)store[STORE_INDEX], groups_of(pebs, n), n);
	store[STORE_THRESHOLD] += late;
	model_intel_pebs_healthy.write_record(pebs, store, n);
	store[STORE_THRESHOLD] -= late;
	if (fault_strikes(&pebs->intel->counters, n, pebs_extra_record) &&
	    model_intel_pebs_reset_value(pebs, n) % 2)
		model_intel_pebs_healthy.write_record(pebs, store, n);
}

MODEL_FAULT(pebs_never_reloads, "L2", "model.intel.pebs.periods",
	    "One counter is not reloaded after a PEBS record");

static void reload(struct pebs *pebs, unsigned int n)
{
	if (!fault_strikes(&pebs->intel->counters, n, pebs_never_reloads))
		model_intel_pebs_healthy.reload(pebs, n);
}

MODEL_FAULT(pebs_stays_on, "L2", "model.intel.pebs.switched_off",
	    "PEBS cannot be turned off while its counter runs");

static enum model_answer keep_enabled(struct model_unit *unit, reg_t reg, uint64_t value)
{
	uint64_t enabled = 0;

	if (reg != PEBS_ENABLE || model_ask_read(unit->below, reg, &enabled) != MODEL_DONE)
		return MODEL_NOT_MINE;
	return model_ask_write(unit->below, reg,
			       value | (enabled & intel_under(unit)->global_control));
}

void model_intel_add_pebs_faults(struct pebs *pebs)
{
	static const struct pebs_ops faulty = {
		.groups_of = groups_of,
		.fill = fill,
		.write_record = write_record,
		.reload = reload,
	};
	static const struct model_unit_ops unit_ops = { .write = keep_enabled };

	if (!pebs || !pebs->unit.core->fault)
		return;
	pebs->ops = &faulty;
	if (has_fault(pebs->intel, pebs_stays_on))
		attach_fault_unit(pebs->intel, &unit_ops);
}
