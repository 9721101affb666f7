/* Faults of a single event, which no built-in test selects. Only an event list shows them. */
#include "drivers/model/x86_64/intel/faults/faults.h"

#define FAULTY_CODE  0x83d0
#define FAULTY_EVENT MODEL_LOADS_AND_STORES

MODEL_FAULT(event_low_on_counter, "D3", "model.intel.event.same_on_counters",
	    "One counter misses a fifth of one event");
MODEL_FAULT(event_low_on_cpu, "D3", "model.intel.event.same_on_cpus",
	    "Every counter of one CPU misses a twentieth of one event");
MODEL_FAULT(event_noisy_and_low, "D3", "model.intel.event.same_on_counters",
	    "One event varies from run to run, and one counter sees a fifth of it");

static bool counts_faulty_event(const struct model_counters *counters, unsigned int n)
{
	return counters->counter[n].setting.event == FAULTY_EVENT;
}

static uint64_t faulty_rate(struct model_counters *counters, unsigned int n,
			    const struct model_stream *stream)
{
	uint64_t rate = model_counters_healthy.rate(counters, n, stream);

	if (!counts_faulty_event(counters, n))
		return rate;
	if (fault_strikes(counters, n, event_low_on_counter))
		return rate - rate / 5;
	if (fault_on(counters->unit.core, event_low_on_cpu))
		return rate - rate / 20;
	return fault_strikes(counters, n, event_noisy_and_low) ? rate / 5 : rate;
}

static uint64_t noisy_read(struct model_counters *counters, unsigned int n)
{
	/* Only a count that has moved varies, and only once, so a stopped one stands still. */
	if (counts_faulty_event(counters, n) && counters->history.touched &&
	    counters->counter[n].value)
		counters->counter[n].value += random_below(&counters->unit.core->random, 64);
	counters->history.touched = false;
	return model_counters_healthy.read(counters, n);
}

static void noisy_write(struct model_counters *counters, unsigned int n, uint64_t value)
{
	model_counters_healthy.write(counters, n, value);
	counters->history.touched = true;
}

MODEL_FAULT(event_ignores_filter, "D3", "model.intel.event.filters",
	    "One event counts at every privilege level, on one counter");
MODEL_FAULT(event_never_interrupts, "D3", "model.intel.event.samples",
	    "A wrap on one event raises no interrupt, on one counter");

static void faulty_configure(struct model_counters *counters, unsigned int n,
			     const struct model_setting *setting)
{
	struct model_setting changed = *setting;

	if (setting->event == FAULTY_EVENT && fault_strikes(counters, n, event_never_interrupts))
		changed.interrupts = false;
	if (setting->event == FAULTY_EVENT && fault_strikes(counters, n, event_ignores_filter))
		changed.levels = BIT(LEVEL_USER) | BIT(LEVEL_KERNEL);
	model_counters_healthy.configure(counters, n, &changed);
}

MODEL_FAULT(event_never_stops, "D3", "model.intel.event.counts",
	    "One event ignores the global enable, on one counter");

static void faulty_update_running(struct model_counters *counters, enum model_gate changed)
{
	model_counters_healthy.update_running(counters, changed);
	if (counts_faulty_event(counters, counters->victim))
		counters->running |= counters->enabled & BIT(counters->victim);
	counters->unit.asleep = !counters->running;
}

MODEL_FAULT(event_sets_no_flag, "D3", "model.intel.event.samples",
	    "A wrap on one event sets no flag unless it interrupts, on one counter");

static void faulty_signal_overflow(struct model_counters *counters, unsigned int n,
				   const struct workload *work)
{
	if (n != counters->victim || !counts_faulty_event(counters, n) ||
	    counters->counter[n].setting.interrupts)
		model_counters_healthy.signal_overflow(counters, n, work);
}

MODEL_FAULT(event_code_altered, "B1", "model.intel.event.read_back",
	    "The select register loses a bit of one event's unit mask when it is read");

static enum model_answer faulty_select_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	enum model_answer answer = model_ask_read(unit->below, reg, value);

	if (answer == MODEL_DONE && reg == MSR(0x186) &&
	    field_get(SELECT_CODE, *value) == FAULTY_CODE)
		*value &= ~BIT(8);
	return answer;
}

static void add_faults(struct model_core *core)
{
	static const struct model_unit_ops select_ops = { .read = faulty_select_read };
	struct model_counters_impl *impl = &model_counters_of(core)->impl;

	if (fault_on(core, event_low_on_counter) || fault_on(core, event_low_on_cpu) ||
	    fault_on(core, event_noisy_and_low))
		impl->rate = faulty_rate;
	if (fault_on(core, event_noisy_and_low)) {
		impl->read = noisy_read;
		impl->write = noisy_write;
	}
	if (fault_on(core, event_ignores_filter) || fault_on(core, event_never_interrupts))
		impl->configure = faulty_configure;
	if (fault_on(core, event_never_stops))
		impl->update_running = faulty_update_running;
	if (fault_on(core, event_sets_no_flag))
		impl->signal_overflow = faulty_signal_overflow;
	if (fault_on(core, event_code_altered))
		model_attach(core, model_alloc(core, sizeof(struct model_unit)), &select_ops);
}

MODEL_EXTENSION(intel, add_faults);
