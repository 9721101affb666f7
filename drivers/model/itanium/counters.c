/* The Itanium model's four counters, and the freeze at their overflow. */
#include "drivers/model/itanium/itanium.h"

#define FREEZE_DELAY 8 /* instructions */

enum {
	CODE_INSTRUCTIONS = 0x08,
	CODE_FIRST_BRANCHES = 0x10,
	CODE_CYCLES = 0x12,
	CODE_SECOND_BRANCHES = 0x5b
};

static enum model_event event_of(const struct itanium_model *model, unsigned int n)
{
	uint64_t code = field_get(PMC_ES, model->pmc[n]);

	if (model->pmc[n] & PMC_ISM_NO_ITANIUM)
		return MODEL_NOTHING;
	if (code == CODE_CYCLES)
		return MODEL_CYCLES;
	if (code == CODE_INSTRUCTIONS && (model->is_itanium2 || n < 6))
		return MODEL_INSTRUCTIONS;
	return code == (model->is_itanium2 ? CODE_SECOND_BRANCHES : CODE_FIRST_BRANCHES)
		       ? MODEL_BRANCHES
		       : MODEL_NOTHING;
}

uint64_t itanium_model_open_gates(const struct itanium_model *model)
{
	uint64_t gates = 0;

	for_each_bit(n, COUNTERS)
		if (!model->frozen && (model->psr & itanium_model_psr_bit(model, n)))
			gates |= BIT(n);
	return gates;
}

void itanium_model_apply_gates(struct itanium_model *model)
{
	model_counters_set_gates(&model->counters, model->impl.open_gates(model));
}

struct model_setting itanium_model_setting_of(const struct itanium_model *model, unsigned int n)
{
	uint64_t control = model->pmc[n];
	uint64_t threshold = field_get(PMC_THRESHOLD, control);

	return (struct model_setting){
		.event = event_of(model, n),
		.levels = (control & PMC_PLM0 ? BIT(LEVEL_KERNEL) : 0) |
			  (control & PMC_PLM3 ? BIT(LEVEL_USER) : 0),
		.enabled = true,
		.interrupts = control & PMC_OI,
		/* It counts the cycles that have more events than the threshold. */
		.threshold = threshold ? (uint8_t)(threshold + 1) : 0,
	};
}

static void apply_control(struct itanium_model *model, unsigned int n)
{
	const struct model_setting setting = model->impl.setting_of(model, n);

	model_counters_configure(&model->counters, n, &setting);
	itanium_model_apply_gates(model);
	model_counters_set_master(&model->counters,
				  !model->is_itanium2 || (model->pmc[4] & PMC4_ENABLE));
}

static void freeze(struct model_core *core, void *argument)
{
	struct itanium_model *model = argument;

	(void)core;
	if (model_counters_due(&model->counters)) {
		model->frozen = true;
		itanium_model_apply_gates(model);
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

void itanium_model_request_interrupt(struct itanium_model *model, unsigned int n)
{
	struct model_core *core = model->counters.unit.core;
	uint64_t latency = model_latency(core);

	(void)n;
	/* The freeze comes with the interrupt, but never sooner than FREEZE_DELAY after the wrap.
	 */
	model_after(core, latency, latency < FREEZE_DELAY ? interrupt : freeze_and_interrupt,
		    model);
	if (latency < FREEZE_DELAY)
		model_after(core, FREEZE_DELAY, freeze, model);
}

static void overflowed(struct model_counters *counters, unsigned int n, bool interrupts)
{
	struct itanium_model *model = container_of(counters, struct itanium_model, counters);

	if (interrupts)
		model->impl.request_interrupt(model, n);
}

uint64_t itanium_model_read_status(const struct itanium_model *model)
{
	return model->counters.flags | (model->frozen ? PMC0_FR : 0);
}

void itanium_model_write_status(struct itanium_model *model, uint64_t value)
{
	bool freezes = (value & PMC0_FR) && !model->frozen;

	model_counters_clear_flags(&model->counters, ~value & COUNTERS);
	model_counters_set_flags(&model->counters, value & COUNTERS);
	model->frozen = value & PMC0_FR;
	itanium_model_apply_gates(model);
	if (freezes && model->is_itanium2)
		interrupt(model->counters.unit.core, model);
}

void itanium_model_write_control(struct itanium_model *model, unsigned int n, uint64_t value)
{
	uint64_t bits =
		model->is_itanium2 ? PMC_BITS | (n == 4 ? PMC4_ENABLE : 0) : PMC_BITS & ~BIT(15);

	model->pmc[n] = value & bits;
	apply_control(model, n);
}

uint64_t itanium_model_read_counter(struct itanium_model *model, unsigned int n)
{
	return model_counters_read(&model->counters, n) |
	       ~low_bits(model->counters.counter[n].width);
}

void itanium_model_attach_counters(struct model_core *core, struct itanium_model *model)
{
	static const struct model_counters_ops counters_ops = { .overflowed = overflowed };

	model->frozen = true;
	model->pmc[4] = model->is_itanium2 ? PMC4_ENABLE : 0;
	model_counters_attach(core, &model->counters, &counters_ops);
	model_counters_add(&model->counters, COUNTERS, model->is_itanium2 ? 47 : 32, true);
	for_each_bit(n, COUNTERS)
		apply_control(model, n);
}
