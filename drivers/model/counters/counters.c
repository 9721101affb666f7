/* Healthy counters: how they are read, written and gated, and how they count and overflow. */
#include "drivers/model/counters/counters.h"

static struct model_counters *counters_of(struct model_unit *unit)
{
	return container_of(unit, struct model_counters, unit);
}

/* How many more increments the counter can take without overflowing. */
static uint64_t room(const struct model_counter *counter)
{
	unsigned int width = counter->setting.overflow_width;

	return ~(counter->value + counter->skew) & low_bits(width ? width : counter->width);
}

/* Adds events to the counter. Returns whether it overflowed. */
static bool gain(struct model_counter *counter, uint64_t events)
{
	bool overflowed;

	if (counter->setting.divisor) {
		events += counter->undivided;
		counter->undivided = (uint8_t)(events % counter->setting.divisor);
		events /= counter->setting.divisor;
	}
	overflowed = events > room(counter);
	model_counter_set(counter, counter->value + events);
	return overflowed;
}

static void announce_change(struct model_counters *counters)
{
	if (counters->ops->changed)
		counters->ops->changed(counters);
}

static void add(struct model_counters *counters, uint64_t mask, unsigned int width, bool general)
{
	counters->present |= mask;
	if (general)
		counters->general |= mask;
	for_each_bit(n, mask)
		counters->counter[n].width = (uint8_t)width;
}

static uint64_t read_value(struct model_counters *counters, unsigned int n)
{
	return counters->counter[n].value;
}

static void write_value(struct model_counters *counters, unsigned int n, uint64_t value)
{
	model_counter_set(&counters->counter[n], value);
}

static void update_running(struct model_counters *counters, enum model_gate changed)
{
	(void)changed;
	counters->running = counters->master ? counters->enabled & counters->gates : 0;
	counters->unit.asleep = !counters->running;
}

static void configure(struct model_counters *counters, unsigned int n,
		      const struct model_setting *setting)
{
	bool interrupted = counters->counter[n].setting.interrupts;

	counters->counter[n].setting = *setting;
	counters->enabled = with_bit(counters->enabled, n, setting->enabled);
	counters->impl.update_running(counters, MODEL_OWN_GATE);
	if (interrupted != setting->interrupts)
		announce_change(counters);
}

static void set_gates(struct model_counters *counters, uint64_t gates)
{
	counters->gates = gates;
	counters->impl.update_running(counters, MODEL_SHARED_GATE);
}

void model_counters_set_master(struct model_counters *counters, bool open)
{
	counters->master = open;
	counters->impl.update_running(counters, MODEL_MASTER_GATE);
}

void model_counters_set_flags(struct model_counters *counters, uint64_t flags)
{
	counters->flags |= flags;
	announce_change(counters);
}

static void clear_flags(struct model_counters *counters, uint64_t flags)
{
	counters->flags &= ~flags;
	announce_change(counters);
}

uint64_t model_counters_due(struct model_counters *counters)
{
	uint64_t due = 0;

	for_each_bit(n, counters->flags & counters->present)
		if (counters->counter[n].setting.interrupts)
			due |= BIT(n);
	return due;
}

static void signal_overflow(struct model_counters *counters, unsigned int n,
			    const struct workload *work)
{
	bool interrupts = counters->counter[n].setting.interrupts;

	(void)work;
	model_counters_set_flags(counters, BIT(n));
	if (counters->ops->overflowed)
		counters->ops->overflowed(counters, n, interrupts);
}

void model_counters_wrapped(struct model_counters *counters, unsigned int n,
			    const struct workload *work)
{
	for (struct model_unit *unit = counters->unit.core->top; unit; unit = unit->below)
		if (unit->ops->overflow && unit->ops->overflow(unit, counters, n, work))
			return;
	counters->impl.signal_overflow(counters, n, work);
}

void model_counters_overflow(struct model_counters *counters, unsigned int n)
{
	counters->counter[n].value = 0;
	model_counters_wrapped(counters, n, NULL);
}

void model_counters_count(struct model_counters *counters, unsigned int n, enum level level,
			  uint64_t events)
{
	struct model_counter *counter = &counters->counter[n];

	if ((counters->running & BIT(n)) && (counter->setting.levels & BIT(level)) &&
	    gain(counter, events))
		model_counters_wrapped(counters, n, NULL);
}

static uint64_t rate_of(struct model_counters *counters, unsigned int n,
			const struct model_stream *stream)
{
	const struct model_setting *setting = &counters->counter[n].setting;

	if (!(setting->levels & BIT(stream->level)))
		return 0;
	if (setting->threshold || setting->edge)
		return model_cycles_with(stream->mix, setting->event, setting->threshold,
					 setting->invert, setting->edge);
	return stream->mix->per_block[setting->event];
}

static uint64_t events_in(struct model_counters *counters, unsigned int n,
			  const struct model_stream *stream, uint64_t instructions)
{
	uint64_t rate = counters->impl.rate(counters, n, stream);

	return rate ? model_events_in(stream, rate, instructions) : 0;
}

static uint64_t advance(struct model_counters *counters, const struct model_stream *stream,
			uint64_t instructions)
{
	uint64_t wrapped = 0;

	for_each_bit(n, counters->running)
		if (gain(&counters->counter[n],
			 counters->impl.events_in(counters, n, stream, instructions)))
			wrapped |= BIT(n);
	return wrapped;
}

static void retire(struct model_counters *counters, const struct model_stream *stream,
		   uint64_t instructions)
{
	/* Advance all counters first, so that a freeze stops them at the same instruction. */
	uint64_t wrapped = counters->impl.advance(counters, stream, instructions);

	for_each_bit(n, wrapped)
		model_counters_wrapped(counters, n, stream->work);
}

const struct model_counters_impl model_counters_healthy = {
	.add = add,
	.read = read_value,
	.write = write_value,
	.configure = configure,
	.set_gates = set_gates,
	.clear_flags = clear_flags,
	.update_running = update_running,
	.rate = rate_of,
	.events_in = events_in,
	.advance = advance,
	.retire = retire,
	.signal_overflow = signal_overflow,
};

/* A step ends at the first instruction that overflows a counter. */
static uint64_t unit_max_step(struct model_unit *unit, const struct model_stream *stream,
			      uint64_t limit)
{
	struct model_counters *counters = counters_of(unit);

	for_each_bit(n, counters->running) {
		const struct model_counter *counter = &counters->counter[n];
		uint64_t events = MIN(room(counter), BIT(55)) + 1;

		if (counter->setting.divisor)
			events = events * counter->setting.divisor - counter->undivided;
		limit = model_instructions_until(stream, counters->impl.rate(counters, n, stream),
						 events, limit);
	}
	return limit;
}

static void unit_retire(struct model_unit *unit, const struct model_stream *stream,
			uint64_t instructions)
{
	struct model_counters *counters = counters_of(unit);

	counters->impl.retire(counters, stream, instructions);
}

static void unit_halt(struct model_unit *unit)
{
	struct model_counters *counters = counters_of(unit);

	if (counters->impl.halt)
		counters->impl.halt(counters);
}

static const struct model_unit_ops unit_ops = {
	.max_step = unit_max_step,
	.retire = unit_retire,
	.halt = unit_halt,
};

void model_counters_attach(struct model_core *core, struct model_counters *counters,
			   const struct model_counters_ops *ops)
{
	model_attach(core, &counters->unit, &unit_ops);
	counters->ops = ops;
	counters->gates = UINT64_MAX;
	counters->master = true;
	counters->impl = model_counters_healthy;
	for_each_registered(wrapper, model_counters_wrappers)
		wrapper->install(counters);
}

struct model_counters *model_counters_of(struct model_core *core)
{
	struct model_unit *unit = model_find_unit(core, &unit_ops);

	return unit ? counters_of(unit) : NULL;
}
