/* The Knights Corner model: two 40-bit counters behind three global registers. */
#include "drivers/model/core/fault.h"
#include "drivers/model/core/shape.h"
#include "drivers/model/x86_64/platform.h"
#include "drivers/model/x86_64/select.h"

#define COUNTER0	 MSR(0x20)
#define SELECT0		 MSR(0x28)
#define FILTER_CONTROL	 MSR(0x2c)
#define STATUS		 MSR(0x2d)
#define OVERFLOW_CONTROL MSR(0x2e)
#define GLOBAL_CONTROL	 MSR(0x2f)

#define SELECT_BITS (BITS(18, 0) | BITS(31, 20))

#define COUNTERS 2
#define WIDTH	 40

MODEL_SHAPE(knc_masks_lvt, "Knights Corner masks LVTPC on delivery, which no source rules out");

MODEL_FAULT(knc_status_sticks, "F6", "model.knc.loop.one_counter,model.knc.loop.hundred_passes",
	    "One counter's status bit outlasts 150 acknowledges");
MODEL_FAULT(knc_acknowledge_lingers, "F8",
	    "model.knc.loop.second_pass,model.knc.loop.every_boundary",
	    "From an acknowledge to the next read of the status, no overflow sets its bit");
MODEL_FAULT(knc_one_status_bit, "E3", "model.knc.loop.both_counters",
	    "An overflow clears the other counter's status bit");
MODEL_FAULT(knc_phantom_status, "E2", "model.knc.loop.empty_status",
	    "Clearing the global control of a running counter sets its status bit");
MODEL_FAULT(knc_status_needs_enable, "E3", "model.knc.loop.inactive_counter",
	    "The status bit of a disabled counter cannot be acknowledged");
MODEL_FAULT(
	knc_global_write_enables, "F10",
	"model.knc.loop.throttled,model.knc.loop.hundred_and_one_passes,model.knc.loop.never_clears",
	"After an acknowledge, setting a counter's global bit sets its own enable bit too");
MODEL_FAULT(knc_acknowledge_enables, "C2", "model.knc.loop.globally_off",
	    "From an acknowledge to a write of its select, a counter ignores the global control");
MODEL_FAULT(knc_short_period_wedges, "F7", "model.knc.loop.shortest_periods",
	    "A counter stops for good once it is loaded with a period under 4");
MODEL_FAULT(knc_stop_loses_overflow, "F8", "model.knc.loop.overflow_in_handler",
	    "Clearing the global control drops a status bit that rose just before, beside another");

struct knc {
	struct model_unit unit;
	struct model_x86 *x86;
	struct model_bank bank;
	uint64_t select[COUNTERS];
	uint64_t global_control, filter_control;

	/* For the faults. */
	uint64_t acknowledges, acknowledged, served, ungated, wedged;
	uint64_t overflow_time[COUNTERS];
};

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

	knc->ungated &= ~BIT(n);
	knc->select[n] = value & SELECT_BITS;
	model_bank_configure(&knc->bank, n, &setting);
}

static void set_gates(struct knc *knc, uint64_t value)
{
	knc->global_control = value & knc->bank.present;
	model_bank_set_gates(&knc->bank, (knc->global_control | knc->ungated) & ~knc->wedged);
}

static void write_counter(struct knc *knc, unsigned int n, uint64_t value)
{
	model_bank_write(&knc->bank, n, value);
	if (fault_strikes(&knc->bank, n, knc_short_period_wedges) && (knc->bank.enabled & BIT(n)) &&
	    (~value & low_bits(WIDTH)) < 3) {
		knc->wedged = BIT(n);
		set_gates(knc, knc->global_control);
	}
}

static void write_global_control(struct knc *knc, uint64_t value)
{
	const struct model_core *core = knc->unit.core;
	const uint64_t just_now = 6;
	unsigned int n = knc->bank.victim;
	uint64_t opened = value & ~knc->global_control;
	uint64_t closed = ~value & knc->bank.running & BIT(n);

	if (fault_on(core, knc_phantom_status))
		model_bank_set_flags(&knc->bank, closed);
	if (fault_on(core, knc_stop_loses_overflow) && knc->bank.flags == knc->bank.present &&
	    knc->overflow_time[n] > knc->overflow_time[!n] &&
	    core->now - knc->overflow_time[n] < just_now)
		model_bank_clear_flags(&knc->bank, closed);
	if (fault_on(core, knc_global_write_enables))
		for_each_bit(served, opened & knc->served)
			write_select(knc, served, knc->select[served] | SELECT_ENABLE);
	knc->served &= ~opened;
	set_gates(knc, value);
}

static void acknowledge(struct knc *knc, uint64_t value)
{
	const struct model_core *core = knc->unit.core;
	const uint64_t stubbornness = 150;
	uint64_t victim = BIT(knc->bank.victim);

	value &= knc->bank.present;
	if (fault_on(core, knc_status_sticks) && (value & knc->bank.flags & victim) &&
	    ++knc->acknowledges % stubbornness)
		value &= ~victim;
	knc->acknowledged = value & knc->bank.flags;
	knc->served |= knc->acknowledged;
	if (fault_on(core, knc_status_needs_enable) && value != knc->bank.present)
		value &= knc->bank.enabled;
	if (fault_on(core, knc_acknowledge_enables))
		knc->ungated |= value & knc->bank.flags;
	model_bank_clear_flags(&knc->bank, value);
}

static uint64_t read_status(struct knc *knc)
{
	knc->acknowledged = 0;
	return knc->bank.flags;
}

static enum model_answer knc_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct knc *knc = knc_of(unit);

	if (!model_x86_allows(knc->x86, reg))
		return MODEL_NOT_MINE;
	if (reg - RDPMC(0) < COUNTERS)
		*value = model_bank_read(&knc->bank, reg - RDPMC(0));
	else if (reg - COUNTER0 < COUNTERS)
		*value = model_bank_read(&knc->bank, reg - COUNTER0);
	else if (reg - SELECT0 < COUNTERS)
		*value = knc->select[reg - SELECT0];
	else if (reg == FILTER_CONTROL)
		*value = knc->filter_control;
	else if (reg == STATUS)
		*value = read_status(knc);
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
		write_counter(knc, reg - COUNTER0, value);
	else if (reg - SELECT0 < COUNTERS)
		write_select(knc, reg - SELECT0, value);
	else if (reg == FILTER_CONTROL)
		knc->filter_control = value;
	else if (reg == OVERFLOW_CONTROL)
		acknowledge(knc, value);
	else if (reg == GLOBAL_CONTROL)
		write_global_control(knc, value);
	else if (reg != STATUS)
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

static void overflowed(struct model_bank *bank, unsigned int n, bool interrupts)
{
	struct knc *knc = container_of(bank, struct knc, bank);

	knc->overflow_time[n] = knc->unit.core->now;
	if (fault_on(knc->unit.core, knc_one_status_bit))
		model_bank_clear_flags(bank, ~BIT(n));
	if (fault_on(knc->unit.core, knc_acknowledge_lingers) && knc->acknowledged)
		model_bank_clear_flags(bank, BIT(n));
	if (interrupts)
		model_lvt_raise(knc->x86, &knc->x86->lvtpc);
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops unit_ops = { .read = knc_read, .write = knc_write };
	static const struct model_bank_ops bank_ops = { .overflowed = overflowed };
	static const struct model_x86_identity identity = {
		.vendor = "GenuineIntel",
		.family = 0xb,
		.model = 1,
		.last_leaf = 4,
		.last_extended_leaf = 0x80000008,
	};
	struct knc *knc = model_alloc(core, sizeof(*knc));

	knc->x86 = model_x86_attach(core, &identity);
	knc->x86->lvtpc.masks_itself = shape_chosen(knc_masks_lvt);
	model_bank_attach(core, &knc->bank, &bank_ops);
	model_bank_add_counters(&knc->bank, low_bits(COUNTERS), WIDTH, true);
	set_gates(knc, 0);
	model_attach(core, &knc->unit, &unit_ops);
}

MODEL(knc, build, MODEL_X86_SPACES);
