/* Faults of the Knights Corner model: a unit above the healthy one, which sees each access first.
 */
#include "drivers/model/core/fault.h"
#include "drivers/model/x86_64/knc/knc.h"

#define STICKY_ACKNOWLEDGES 150
#define JUST_BEFORE	    6 /* instructions */

struct knc_faults {
	struct model_unit unit;
	struct knc *knc;
	uint64_t acknowledges; /* of the status bit that sticks */
	uint64_t overflow_time[COUNTERS];

	/* Each has a bit for each counter. */
	uint64_t acknowledged; /* by the latest acknowledge, until the status is read */
	uint64_t served;       /* acknowledged since its global enable bit was last set */
	uint64_t ungated;      /* ignores its global enable bit */
	uint64_t wedged;       /* never counts again */
};

static struct knc_faults *faults_of(struct model_unit *unit)
{
	return container_of(unit, struct knc_faults, unit);
}

static void override_global_control(struct knc_faults *faults)
{
	struct knc *knc = faults->knc;

	if (faults->ungated | faults->wedged)
		model_counters_set_gates(&knc->counters,
					 (knc->global_control | faults->ungated) & ~faults->wedged);
}

MODEL_FAULT(knc_short_period_wedges, "F7", "model.knc.loop.shortest_periods",
	    "A counter stops for good once it is loaded with a period under 4");

static void write_counter(struct knc_faults *faults, unsigned int n, uint64_t value)
{
	struct model_counters *counters = &faults->knc->counters;

	model_ask_write(faults->unit.below, COUNTER0 + n, value);
	if (fault_strikes(counters, n, knc_short_period_wedges) && (counters->enabled & BIT(n)) &&
	    (~value & low_bits(WIDTH)) < 3) {
		faults->wedged = BIT(n);
		override_global_control(faults);
	}
}

MODEL_FAULT(knc_phantom_status, "E2", "model.knc.loop.empty_status",
	    "Clearing the global enable bit of a running counter sets its status bit");
MODEL_FAULT(knc_stop_loses_overflow, "F8", "model.knc.loop.overflow_in_handler",
	    "If both counters have overflowed, a global stop just after the second loses its bit");
MODEL_FAULT(
	knc_global_write_enables, "F10",
	"model.knc.loop.throttled,model.knc.loop.hundred_and_one_passes,model.knc.loop.never_clears",
	"Once a counter's status bit is cleared, setting its global enable bit also sets EN");

static void write_global_control(struct knc_faults *faults, uint64_t value)
{
	const struct model_core *core = faults->unit.core;
	struct knc *knc = faults->knc;
	unsigned int n = knc->counters.victim;
	uint64_t enabled = value & ~knc->global_control;
	uint64_t stopped = ~value & knc->counters.running & BIT(n);

	if (fault_on(core, knc_phantom_status))
		model_counters_set_flags(&knc->counters, stopped);
	if (fault_on(core, knc_stop_loses_overflow) &&
	    knc->counters.flags == knc->counters.present &&
	    faults->overflow_time[n] > faults->overflow_time[!n] &&
	    core->now - faults->overflow_time[n] < JUST_BEFORE)
		model_counters_clear_flags(&knc->counters, stopped);
	if (fault_on(core, knc_global_write_enables))
		for_each_bit(served, enabled & faults->served)
			model_ask_write(faults->unit.below, SELECT0 + served,
					knc->select[served] | SELECT_ENABLE);
	faults->served &= ~enabled;
	model_ask_write(faults->unit.below, GLOBAL_CONTROL, value);
	override_global_control(faults);
}

MODEL_FAULT(knc_status_sticks, "F6", "model.knc.loop.one_counter,model.knc.loop.hundred_passes",
	    "One counter's status bit clears only on the 150th attempt");
MODEL_FAULT(knc_status_needs_enable, "E3", "model.knc.loop.inactive_counter",
	    "The status bit of a disabled counter cannot be cleared");
MODEL_FAULT(
	knc_acknowledge_enables, "C2", "model.knc.loop.globally_off",
	"Once its status bit is cleared, a counter ignores the global control until reprogrammed");

/* To acknowledge is to clear status bits by a write to the overflow control register. */
static void acknowledge(struct knc_faults *faults, uint64_t value)
{
	const struct model_core *core = faults->unit.core;
	const struct model_counters *counters = &faults->knc->counters;
	uint64_t victim = BIT(counters->victim);

	value &= counters->present;
	if (fault_on(core, knc_status_sticks) && (value & counters->flags & victim) &&
	    ++faults->acknowledges % STICKY_ACKNOWLEDGES)
		value &= ~victim;
	faults->acknowledged = value & counters->flags;
	faults->served |= faults->acknowledged;
	if (fault_on(core, knc_status_needs_enable) && value != counters->present)
		value &= counters->enabled;
	if (fault_on(core, knc_acknowledge_enables))
		faults->ungated |= value & counters->flags;
	model_ask_write(faults->unit.below, OVERFLOW_CONTROL, value);
}

static enum model_answer faulty_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct knc_faults *faults = faults_of(unit);

	if (!model_x86_allows(faults->knc->x86, reg))
		return MODEL_NOT_MINE;
	if (reg - SELECT0 < COUNTERS)
		faults->ungated &= ~BIT(reg - SELECT0);
	if (reg - COUNTER0 < COUNTERS)
		write_counter(faults, reg - COUNTER0, value);
	else if (reg == OVERFLOW_CONTROL)
		acknowledge(faults, value);
	else if (reg == GLOBAL_CONTROL)
		write_global_control(faults, value);
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

static enum model_answer faulty_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	if (reg == STATUS)
		faults_of(unit)->acknowledged = 0;
	return model_ask_read(unit->below, reg, value);
}

static const struct model_unit_ops faulty_ops = { .read = faulty_read, .write = faulty_write };

MODEL_FAULT(knc_one_status_bit, "E3", "model.knc.loop.both_counters",
	    "An overflow clears the other counter's status bit");
MODEL_FAULT(knc_acknowledge_lingers, "F8",
	    "model.knc.loop.second_pass,model.knc.loop.every_boundary",
	    "After a status bit is cleared, no overflow sets one until the status is next read");

static void after_overflow(struct knc *knc, unsigned int n)
{
	struct model_core *core = knc->unit.core;
	struct knc_faults *faults = faults_of(model_find_unit(core, &faulty_ops));

	faults->overflow_time[n] = core->now;
	if (fault_on(core, knc_one_status_bit))
		model_counters_clear_flags(&knc->counters, ~BIT(n));
	if (fault_on(core, knc_acknowledge_lingers) && faults->acknowledged)
		model_counters_clear_flags(&knc->counters, BIT(n));
}

void model_knc_add_faults(struct knc *knc)
{
	struct model_core *core = knc->unit.core;
	struct knc_faults *faults;

	if (!core->fault)
		return;
	faults = model_alloc(core, sizeof(*faults));
	faults->knc = knc;
	model_attach(core, &faults->unit, &faulty_ops);
	knc->after_overflow = after_overflow;
}
