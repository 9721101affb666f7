/* Faults in a counter's value: its width, reads, writes, and what a halt does to it. */
#include "drivers/model/counters/faults/faults.h"

MODEL_FAULT(counter_narrow, "A3", "model.*.register.width", "One counter lacks its top bit");
MODEL_FAULT(counter_wide, "A3", "model.*.overflow.wrap",
	    "One counter has a bit more than is advertised");
MODEL_FAULT(fixed_counter_narrow, "A3", "model.*.register.width",
	    "One fixed counter lacks its top eight bits");

static void faulty_add(struct model_counters *counters, uint64_t mask, unsigned int width,
		       bool general)
{
	model_counters_healthy.add(counters, mask, width, general);
	counters->victim = counters->general ? fault_counter(counters->general) : 0;
	for_each_bit(n, mask) {
		struct model_counter *counter = &counters->counter[n];

		if (fault_strikes(counters, n, counter_narrow))
			counter->width--;
		if (fault_strikes(counters, n, counter_wide) && width < 64)
			counter->width++;
		if (fault_strikes_fixed(counters, n, fixed_counter_narrow))
			counter->width -= 8;
	}
}

MODEL_FAULT(all_read_zero, "A1", "model.*.count.holds_value,model.intel.measure.access",
	    "Every counter reads 0");
MODEL_FAULT(read_is_stale, "D13", "model.*.register.aliases",
	    "A read of a running counter returns the value at the previous read");
MODEL_FAULT(read_tears, "D13", "model.*.count.monotonic",
	    "Just past a carry out of bit 31, a read has the old high half");
MODEL_FAULT(read_goes_back, "D13", "model.*.count.monotonic",
	    "One read in 50 of a running counter is 100 too low");
MODEL_FAULT(read_loses_event, "C4", "model.*.program.random",
	    "Each read of a running counter subtracts one from it");

static uint64_t faulty_read(struct model_counters *counters, unsigned int n)
{
	uint64_t value = model_counters_healthy.read(counters, n);
	uint64_t before = counters->history.shown;

	if (has_fault(counters, all_read_zero))
		return 0;
	if (n != counters->victim)
		return value;
	counters->history.shown = value;
	counters->history.intercepts = 0;
	counter_faults_gates_on_read(counters);
	counter_faults_overflow_on_read(counters);
	if (!(counters->running & BIT(n)))
		return value;
	if (has_fault(counters, read_is_stale))
		return before;
	if (has_fault(counters, read_tears) && value >> 32 == (before >> 32) + 1)
		return value - BIT(32);
	if (has_fault(counters, read_goes_back) && value >= 100 &&
	    fault_rarely(counters->unit.core, 50))
		return value - 100;
	if (has_fault(counters, read_loses_event) && value)
		counters->counter[n].value--;
	return value;
}

MODEL_FAULT(last_counter_unwritable, "A2", "model.*.count.holds_value",
	    "Any write to the last counter stores 0");
MODEL_FAULT(counter_bit_stuck, "A3", "model.*.register.width",
	    "A write cannot set one bit of one counter");
MODEL_FAULT(write_hits_neighbour, "B2", "model.*.register.independent",
	    "A write to one counter also writes the next counter");
MODEL_FAULT(running_write_ignored, "C6", "model.*.control.write_running",
	    "A running counter ignores writes");
MODEL_FAULT(running_write_adds, "C6", "model.*.control.write_running",
	    "A write to a running counter adds the events counted since the previous write");
MODEL_FAULT(write_keeps_intercepts, "C6", "model.*.control.write_running",
	    "Intercepted instructions from before a write are added after it");
MODEL_FAULT(repeated_write_ignored, "C6", "model.*.control.write_running",
	    "A running counter ignores a write of the value that was written last");

MODEL_FAULT(
	all_overflow_early, "E2",
	"model.intel.overflow.last_event,model.intel.sample.skid,model.intel.replay.skid,model.intel.measure.rate,model.intel.measure.sample_cost",
	"Every counter overflows halfway through its period");

static void faulty_write(struct model_counters *counters, unsigned int n, uint64_t value)
{
	struct model_counter *counter = &counters->counter[n];
	uint64_t old = counter->value, written = counters->history.written;
	bool running = counters->running & BIT(n);

	model_counters_healthy.write(
		counters, n, fault_strikes_last(counters, n, last_counter_unwritable) ? 0 : value);
	if (has_fault(counters, all_overflow_early)) {
		counter->skew = (-value & low_bits(counter->width)) / 2;
		return;
	}
	if (n != counters->victim)
		return;
	if (has_fault(counters, counter_bit_stuck))
		counter->value &= ~fault_bit(low_bits(counter->width));
	if (has_fault(counters, write_hits_neighbour))
		model_counter_set(&counters->counter[victim_neighbour(counters)], value);
	if (running && (has_fault(counters, running_write_ignored) ||
			(has_fault(counters, repeated_write_ignored) && counter->value == written)))
		counter->value = old;
	if (running && has_fault(counters, running_write_adds))
		model_counter_set(counter, value + old - written);
	if (running && has_fault(counters, write_keeps_intercepts))
		model_counter_set(counter, value + counters->history.intercepts);
	counters->history.written = counters->history.shown = value & low_bits(counter->width);
	counters->history.intercepts = 0;
	counters->history.touched = true;
	counter_faults_overflow_on_write(counters, old);
}

MODEL_FAULT(halt_zeroes_stopped, "J7", "model.*.state.idle", "A halt zeroes a stopped counter");
MODEL_FAULT(halt_rewinds_running, "J7", "model.*.state.idle",
	    "A halt undoes what a running counter has counted");
MODEL_FAULT(halt_truncates, "J7", "model.*.state.idle",
	    "A halt keeps only the low 32 bits of a counter");
MODEL_FAULT(halt_stops_counter, "J7", "model.*.state.idle",
	    "After a halt, a counter does not count until it is restarted");
MODEL_FAULT(halt_clears_flags, "J7", "model.*.overflow.lasts", "A halt clears the overflow flags");

static void faulty_halt(struct model_counters *counters)
{
	struct model_counter *counter = &counters->counter[counters->victim];
	bool running = counters->running & BIT(counters->victim);

	if (!running && has_fault(counters, halt_zeroes_stopped))
		counter->value = 0;
	if (running && has_fault(counters, halt_rewinds_running))
		counter->value = counters->history.written;
	if (has_fault(counters, halt_truncates))
		counter->value &= UINT32_MAX;
	if (has_fault(counters, halt_stops_counter))
		counters->running &= ~BIT(counters->victim);
	if (has_fault(counters, halt_clears_flags))
		model_counters_clear_flags(counters, counters->present);
}

static void install(struct model_counters *counters)
{
	/* Every CPU chooses a victim, since some faults of the models change all CPUs. */
	counters->impl.add = faulty_add;
	if (!is_faulty(counters))
		return;
	counters->impl.read = faulty_read;
	counters->impl.write = faulty_write;
	counters->impl.halt = faulty_halt;
}

MODEL_COUNTERS_WRAPPER(install);
