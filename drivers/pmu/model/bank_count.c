/* How a bank counts and overflows. */
#include "drivers/pmu/model/bank.h"

static struct model_bank *bank_of(struct model_unit *unit)
{
	return container_of(unit, struct model_bank, unit);
}

static void overflow(struct model_bank *bank, unsigned int n)
{
	for (struct model_unit *unit = bank->unit.core->top; unit; unit = unit->below)
		if (unit->ops->overflow && unit->ops->overflow(unit, bank, n))
			return;
	model_bank_set_flags(bank, BIT(n));
	if (bank->ops->overflowed)
		bank->ops->overflowed(bank, n, bank->counter[n].setting.interrupts);
}

void model_bank_overflow(struct model_bank *bank, unsigned int n)
{
	bank->counter[n].value = 0;
	overflow(bank, n);
}

/* What the counter can gain without overflowing. */
static uint64_t room(const struct model_counter *counter)
{
	unsigned int width = counter->setting.overflow_width;

	return ~counter->value & low_bits(width ? width : counter->width);
}

/* Returns whether it overflowed. */
static bool gain(struct model_counter *counter, uint64_t events)
{
	bool overflowed;

	if (counter->setting.divisor) {
		events += counter->undivided;
		counter->undivided = (uint8_t)(events % counter->setting.divisor);
		events /= counter->setting.divisor;
	}
	overflowed = events > room(counter);
	counter->value = (counter->value + events) & low_bits(counter->width);
	return overflowed;
}

void model_bank_count(struct model_bank *bank, unsigned int n, enum level level, uint64_t events)
{
	struct model_counter *counter = &bank->counter[n];

	if ((bank->running & BIT(n)) && (counter->setting.levels & BIT(level)) &&
	    gain(counter, events))
		overflow(bank, n);
}

uint64_t model_bank_rate(struct model_bank *bank, unsigned int n,
			 const struct model_stretch *stretch)
{
	const struct model_setting *setting = &bank->counter[n].setting;

	if (!(setting->levels & BIT(stretch->level)))
		return 0;
	if (setting->threshold || setting->edge)
		return model_cycles_with(stretch->mix, setting->event, setting->threshold,
					 setting->invert, setting->edge);
	return stretch->mix->per_round[setting->event];
}

static uint64_t bank_horizon(struct model_unit *unit, const struct model_stretch *stretch,
			     uint64_t limit)
{
	struct model_bank *bank = bank_of(unit);

	for_each_bit(n, bank->running) {
		const struct model_counter *counter = &bank->counter[n];
		uint64_t events = MIN(room(counter), BIT(55)) + 1;

		if (counter->setting.divisor)
			events = events * counter->setting.divisor - counter->undivided;
		limit = model_instructions_until(stretch, model_bank_rate(bank, n, stretch), events,
						 limit);
	}
	return limit;
}

static void bank_retire(struct model_unit *unit, const struct model_stretch *stretch,
			uint64_t instructions)
{
	struct model_bank *bank = bank_of(unit);
	uint64_t overflowed = 0;

	for_each_bit(n, bank->running) {
		uint64_t rate = model_bank_rate(bank, n, stretch);

		if (rate && gain(&bank->counter[n], model_events_in(stretch, rate, instructions)))
			overflowed |= BIT(n);
	}
	/* Only now, so that a freeze finds all counters at the same instruction. */
	for_each_bit(n, overflowed)
		overflow(bank, n);
}

static const struct model_unit_ops bank_unit_ops = {
	.horizon = bank_horizon,
	.retire = bank_retire,
};

void model_bank_attach(struct model_core *core, struct model_bank *bank,
		       const struct model_bank_ops *ops)
{
	model_attach(core, &bank->unit, &bank_unit_ops);
	bank->ops = ops;
	bank->gates = UINT64_MAX;
	bank->master = true;
}

struct model_bank *model_bank_of(struct model_core *core)
{
	struct model_unit *unit = model_find_unit(core, &bank_unit_ops);

	return unit ? bank_of(unit) : NULL;
}
