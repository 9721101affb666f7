/* The Knights Corner model: two 40-bit counters behind three global registers. */
#include "drivers/model/x86_64/knc/knc.h"

#include "drivers/model/core/shape.h"

MODEL_SHAPE(knc_masks_lvt, "Knights Corner masks LVTPC on delivery, which no source rules out");

static struct knc *knc_of(struct model_unit *unit)
{
	return container_of(unit, struct knc, unit);
}

static enum model_event event_of(uint64_t select)
{
	switch (select & SELECT_CODE) {
	case 0x00:
		return MODEL_LOADS;
	case 0x01:
		return MODEL_STORES;
	case 0x12:
		return MODEL_BRANCHES;
	case 0x16:
		return MODEL_INSTRUCTIONS;
	case 0x28:
		return MODEL_LOADS_AND_STORES;
	case 0x29:
		return MODEL_CACHE_MISSES;
	case 0x2a:
		return MODEL_CYCLES;
	case 0x2b:
		return MODEL_MISPREDICTS;
	default:
		return MODEL_NOTHING;
	}
}

static void write_select(struct knc *knc, unsigned int n, uint64_t value)
{
	struct model_setting setting = model_x86_setting(value, event_of(value));

	knc->select[n] = value & SELECT_BITS;
	model_counters_configure(&knc->counters, n, &setting);
}

static void write_global_control(struct knc *knc, uint64_t value)
{
	knc->global_control = value & knc->counters.present;
	model_counters_set_gates(&knc->counters, knc->global_control);
}

static enum model_answer knc_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct knc *knc = knc_of(unit);

	if (!model_x86_allows(knc->x86, reg))
		return MODEL_NOT_MINE;
	if (reg - RDPMC(0) < COUNTERS)
		*value = model_counters_read(&knc->counters, reg - RDPMC(0));
	else if (reg - COUNTER0 < COUNTERS)
		*value = model_counters_read(&knc->counters, reg - COUNTER0);
	else if (reg - SELECT0 < COUNTERS)
		*value = knc->select[reg - SELECT0];
	else if (reg == FILTER_CONTROL)
		*value = knc->filter_control;
	else if (reg == STATUS)
		*value = knc->counters.flags;
	else if (reg == GLOBAL_CONTROL)
		*value = knc->global_control;
	else if (reg != OVERFLOW_CONTROL)
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

/* No source says what reserved bits or a write to the status do. Here they do nothing. */
static enum model_answer knc_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct knc *knc = knc_of(unit);

	if (!model_x86_allows(knc->x86, reg))
		return MODEL_NOT_MINE;
	if (reg - COUNTER0 < COUNTERS)
		model_counters_write(&knc->counters, reg - COUNTER0, value);
	else if (reg - SELECT0 < COUNTERS)
		write_select(knc, reg - SELECT0, value);
	else if (reg == FILTER_CONTROL)
		knc->filter_control = value;
	else if (reg == OVERFLOW_CONTROL)
		model_counters_clear_flags(&knc->counters, value & knc->counters.present);
	else if (reg == GLOBAL_CONTROL)
		write_global_control(knc, value);
	else if (reg != STATUS)
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

static void overflowed(struct model_counters *counters, unsigned int n, bool interrupts)
{
	struct knc *knc = container_of(counters, struct knc, counters);

	if (knc->after_overflow)
		knc->after_overflow(knc, n);
	if (interrupts)
		model_lvt_raise(knc->unit.core, &knc->x86->lvtpc);
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops unit_ops = { .read = knc_read, .write = knc_write };
	static const struct model_counters_ops counter_ops = { .overflowed = overflowed };
	static const struct model_x86_identity identity = {
		.vendor = "GenuineIntel",
		.family = 0xb,
		.model = 1,
		.last_leaf = 4,
		.last_extended_leaf = 0x80000008,
	};
	struct knc *knc = model_alloc(core, sizeof(*knc));

	knc->x86 = model_x86_attach(core, &identity);
	model_x86_add_faults(knc->x86);
	knc->x86->lvtpc.masks_itself = shape_chosen(knc_masks_lvt);
	model_counters_attach(core, &knc->counters, &counter_ops);
	model_counters_add(&knc->counters, low_bits(COUNTERS), WIDTH, true);
	write_global_control(knc, 0);
	model_attach(core, &knc->unit, &unit_ops);
	model_knc_add_faults(knc);
}

MODEL(knc, build, MODEL_X86_SPACES);
