/* How a bank counts. */
#include "drivers/model/counters/inside.h"

static struct model_bank *bank_of(struct model_unit *unit)
{
	return container_of(unit, struct model_bank, unit);
}

/* What the counter can gain without overflowing. */
static uint64_t room(const struct model_counter *counter)
{
	unsigned int width = counter->setting.overflow_width;

	return ~(counter->value + counter->skew) & low_bits(width ? width : counter->width);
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
	set_value(counter, counter->value + events);
	return overflowed;
}

void model_bank_count(struct model_bank *bank, unsigned int n, enum level level, uint64_t events)
{
	struct model_counter *counter = &bank->counter[n];

	if ((bank->running & BIT(n)) && (counter->setting.levels & BIT(level)) &&
	    gain(counter, events))
		bank_overflow(bank, n, NULL);
}

/* What counter `n` gains in one round of the stretch. */
static uint64_t rate_of(struct model_bank *bank, unsigned int n,
			const struct model_stretch *stretch)
{
	uint64_t rate = bank_rate(&bank->counter[n].setting, stretch);

	return is_faulty(bank) ? bank_miscounted_rate(bank, n, stretch, rate) : rate;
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
		limit = model_instructions_until(stretch, rate_of(bank, n, stretch), events, limit);
	}
	return limit;
}

MODEL_FAULT(simultaneous_overflow_lost, "F8", "model.*.sample.together",
	    "A counter that wraps at the same event as another does not overflow");

static void bank_retire(struct model_unit *unit, const struct model_stretch *stretch,
			uint64_t instructions)
{
	struct model_bank *bank = bank_of(unit);
	uint64_t overflowed = 0;

	for_each_bit(n, bank->running) {
		uint64_t rate = rate_of(bank, n, stretch);
		uint64_t events = rate ? model_events_in(stretch, rate, instructions) : 0;

		if (is_faulty(bank))
			events = bank_miscounted_step(bank, n, stretch, instructions, events);
		if (gain(&bank->counter[n], events))
			overflowed |= BIT(n);
	}
	if (has_fault(bank, simultaneous_overflow_lost) && count_bits(overflowed) > 1)
		overflowed &= ~BIT(bank->victim);
	/* Only now, so that a freeze finds all counters at the same instruction. */
	for_each_bit(n, overflowed)
		bank_overflow(bank, n, stretch->work);
	if (unit->core->fault_elsewhere)
		bank_leak_work(bank, stretch, instructions);
}

static const struct model_unit_ops bank_unit_ops = {
	.horizon = bank_horizon,
	.retire = bank_retire,
	.halt = bank_halt,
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
