/* The Itanium model's four counters, and the freeze at their overflow. */
#include "drivers/model/itanium/itanium.h"

#define STATUS_FREEZE BIT(0)

#define CONTROL_LEVEL0	   BIT(0)
#define CONTROL_LEVEL3	   BIT(3)
#define CONTROL_OI	   BIT(5)
#define CONTROL_PM	   BIT(6)
#define CONTROL_CODE	   BITS(15, 8)
#define CONTROL_THRESHOLD  BITS(22, 20)
#define CONTROL_POWER	   BIT(23) /* of PMC4 */
#define CONTROL_NOT_NATIVE BIT(25) /* leave out Itanium instructions, which all work here is */
#define CONTROL_BITS	   (BITS(6, 0) | BITS(22, 8) | BITS(25, 24))

#define FREEZE_DELAY 8 /* instructions */

enum {
	CODE_INSTRUCTIONS = 0x08,
	CODE_FIRST_BRANCHES = 0x10,
	CODE_CYCLES = 0x12,
	CODE_SECOND_BRANCHES = 0x5b
};

MODEL_FAULT(itanium_wrap_drops_event, "M1", "model.itanium.context.total",
	    "A counter loses one event at a wrap whose interrupt is still waiting when it is read");
MODEL_FAULT(itanium_stop_drops_overflow, "M2", "model.itanium.context.wrap",
	    "Stopping a counter right at its wrap wipes the overflow whose interrupt is waiting");
MODEL_FAULT(itanium_resume_forgets_period, "M2", "model.itanium.context.wrap",
	    "A counter that is stopped and started in mid-period does not interrupt at its end");
MODEL_FAULT(itanium_start_rarely_drops_event, "M2", "model.itanium.*",
	    "Every 50th reload and start of an interrupting counter takes an event off it");
MODEL_FAULT(itanium_freeze_leaks, "C7", "model.itanium.overflow.freeze",
	    "One counter counts on while PMC0 is frozen");
MODEL_FAULT(itanium_interrupt_bit_stops, "D9", "model.itanium.*",
	    "No counter counts while its interrupt bit is set");
MODEL_FAULT(itanium_pp_opens_all, "C2", "model.itanium.control.monitors",
	    "psr.pp lets one counter count even as a user monitor");
static enum model_event event_of(const struct itanium_model *model, unsigned int n)
{
	uint64_t code = field_get(CONTROL_CODE, model->pmc[n]);

	if (model->pmc[n] & CONTROL_NOT_NATIVE)
		return MODEL_NOTHING;
	if (code == CODE_CYCLES)
		return MODEL_CYCLES;
	if (code == CODE_INSTRUCTIONS && (model->is_second || n < 6))
		return MODEL_INSTRUCTIONS;
	return code == (model->is_second ? CODE_SECOND_BRANCHES : CODE_FIRST_BRANCHES)
		       ? MODEL_BRANCHES
		       : MODEL_NOTHING;
}

/* psr.pp gates the privileged monitors, and psr.up the others. */
void itanium_apply_gates(struct itanium_model *model)
{
	uint64_t gates = 0;

	for_each_bit(n, COUNTERS) {
		uint64_t enables = model->pmc[n] & CONTROL_PM ? PSR_PP : PSR_UP;

		if (fault_strikes(&model->bank, n, itanium_pp_opens_all))
			enables |= PSR_PP;
		if ((model->psr & enables) &&
		    (!model->frozen || fault_strikes(&model->bank, n, itanium_freeze_leaks)))
			gates |= BIT(n);
	}
	model_bank_set_gates(&model->bank, gates);
}

static void apply_control(struct itanium_model *model, unsigned int n)
{
	uint64_t control = model->pmc[n];
	uint64_t threshold = field_get(CONTROL_THRESHOLD, control);
	const struct model_setting setting = {
		.event = event_of(model, n),
		.levels = (control & CONTROL_LEVEL0 ? BIT(LEVEL_KERNEL) : 0) |
			  (control & CONTROL_LEVEL3 ? BIT(LEVEL_USER) : 0),
		.enabled = !(control & CONTROL_OI) ||
			   !fault_on(model->bank.unit.core, itanium_interrupt_bit_stops),
		.interrupts = control & CONTROL_OI,
		/* The cycles that have more events than the threshold. */
		.threshold = threshold ? (uint8_t)(threshold + 1) : 0,
	};

	model_bank_configure(&model->bank, n, &setting);
	itanium_apply_gates(model);
	model_bank_set_master(&model->bank, !model->is_second || (model->pmc[4] & CONTROL_POWER));
}

static void freeze(struct model_core *core, void *argument)
{
	struct itanium_model *model = argument;

	(void)core;
	if (model_bank_due(&model->bank)) {
		model->frozen = true;
		itanium_apply_gates(model);
	}
}

static void interrupt(struct model_core *core, void *argument)
{
	const struct itanium_model *model = argument;

	if (!(model->pmv & PMV_MASKED))
		model_interrupt(core, IRQ_PMU);
}

static void freeze_and_interrupt(struct model_core *core, void *argument)
{
	freeze(core, argument);
	interrupt(core, argument);
}

static void overflowed(struct model_bank *bank, unsigned int n, bool interrupts)
{
	struct itanium_model *model = container_of(bank, struct itanium_model, bank);
	struct model_core *core = model->bank.unit.core;
	uint64_t latency;

	if (!interrupts || (model->silenced & BIT(n)))
		return;
	/* A few more events are counted after the wrap: up to the interrupt, or a little longer. */
	latency = model_latency(core);
	model_after(core, latency, latency < FREEZE_DELAY ? interrupt : freeze_and_interrupt,
		    model);
	if (latency < FREEZE_DELAY)
		model_after(core, FREEZE_DELAY, freeze, model);
}

uint64_t itanium_read_status(const struct itanium_model *model)
{
	return model->bank.flags | (model->frozen ? STATUS_FREEZE : 0);
}

void itanium_write_status(struct itanium_model *model, uint64_t value)
{
	bool freezes = (value & STATUS_FREEZE) && !model->frozen;

	model_bank_clear_flags(&model->bank, ~value & COUNTERS);
	model_bank_set_flags(&model->bank, value & COUNTERS);
	model->frozen = value & STATUS_FREEZE;
	itanium_apply_gates(model);
	if (freezes && model->is_second)
		interrupt(model->bank.unit.core, model);
}

static void take_event_off(struct itanium_model *model, unsigned int n)
{
	model_bank_write(&model->bank, n, model_bank_read(&model->bank, n) - 1);
}

static void inject_switch_faults(struct itanium_model *model, unsigned int n, bool starts)
{
	bool reloaded = model->reloaded & BIT(n);

	if (!starts) {
		if (fault_strikes(&model->bank, n, itanium_stop_drops_overflow) && model->frozen &&
		    !(model->pmv & PMV_MASKED) && !model_bank_read(&model->bank, n))
			model_bank_clear_flags(&model->bank, BIT(n));
		return;
	}
	model->reloaded &= ~BIT(n);
	if (!reloaded && fault_strikes(&model->bank, n, itanium_resume_forgets_period))
		model->silenced |= BIT(n);
	if (reloaded && (model->pmc[n] & CONTROL_OI) &&
	    fault_on(model->bank.unit.core, itanium_start_rarely_drops_event) &&
	    ++model->reloads % 50 == 0)
		take_event_off(model, n);
}

void itanium_write_control(struct itanium_model *model, unsigned int n, uint64_t value)
{
	uint64_t bits = model->is_second ? CONTROL_BITS | (n == 4 ? CONTROL_POWER : 0)
					 : CONTROL_BITS & ~BIT(15);

	if ((model->pmc[n] ^ value) & CONTROL_PM)
		inject_switch_faults(model, n, !(value & CONTROL_PM));
	if (!(value & CONTROL_OI) && (model->pmc[n] & CONTROL_OI))
		model->reloads = 0;
	model->pmc[n] = value & bits;
	apply_control(model, n);
}

uint64_t itanium_read_counter(struct itanium_model *model, unsigned int n)
{
	if (fault_strikes(&model->bank, n, itanium_wrap_drops_event) && model->frozen &&
	    (model->bank.flags & ~model->robbed & BIT(n))) {
		model->robbed |= BIT(n);
		take_event_off(model, n);
	}
	return model_bank_read(&model->bank, n) | ~low_bits(model->bank.counter[n].width);
}

void itanium_write_counter(struct itanium_model *model, unsigned int n, uint64_t value)
{
	model_bank_write(&model->bank, n, value);
	model->reloaded |= BIT(n);
	model->silenced &= ~BIT(n);
	model->robbed &= ~BIT(n);
}

void itanium_attach_counters(struct model_core *core, struct itanium_model *model)
{
	static const struct model_bank_ops bank_ops = { .overflowed = overflowed };

	model->frozen = true;
	model->pmc[4] = model->is_second ? CONTROL_POWER : 0;
	model_bank_attach(core, &model->bank, &bank_ops);
	model_bank_add_counters(&model->bank, COUNTERS, model->is_second ? 47 : 32, true);
	for_each_bit(n, COUNTERS)
		apply_control(model, n);
}
