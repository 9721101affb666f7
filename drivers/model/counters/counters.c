/* A bank's counters, and reading and writing their values. */
#include "drivers/model/counters/inside.h"

MODEL_FAULT(counter_narrow, "A3", "model.*.register.width", "One counter lacks its top bit");
MODEL_FAULT(counter_wide, "A3", "model.*.overflow.wrap",
	    "One counter has a bit more than is advertised");
MODEL_FAULT(fixed_counter_narrow, "A3", "model.*.register.width",
	    "One fixed counter lacks its top eight bits");

void model_bank_add_counters(struct model_bank *bank, uint64_t counters, unsigned int width,
			     bool general)
{
	bank->present |= counters;
	if (general)
		bank->general |= counters;
	bank->victim = bank->general ? fault_counter(bank->general) : 0;
	for_each_bit(n, counters) {
		struct model_counter *counter = &bank->counter[n];

		counter->width = (uint8_t)width;
		if (fault_strikes(bank, n, counter_narrow))
			counter->width--;
		if (fault_strikes(bank, n, counter_wide) && width < 64)
			counter->width++;
		if (fault_strikes_fixed(bank, n, fixed_counter_narrow))
			counter->width -= 8;
	}
}

MODEL_FAULT(all_read_zero, "A1", "model.*.count.holds_value,model.intel.measure.access",
	    "Every counter reads 0");
MODEL_FAULT(read_is_stale, "D13", "model.*.register.aliases",
	    "A running counter shows what the read before should have");
MODEL_FAULT(read_tears, "D13", "model.*.count.monotonic",
	    "Just past a carry out of bit 31, a read has the old high half");
MODEL_FAULT(read_goes_back, "D13", "model.*.count.monotonic",
	    "One read in 50 of a running counter is 100 too low");
MODEL_FAULT(read_loses_event, "C4", "model.*.program.random",
	    "Each read of a running counter takes one from it");

static uint64_t misread(struct model_bank *bank, unsigned int n, uint64_t value)
{
	uint64_t before = bank->history.shown;

	if (has_fault(bank, all_read_zero))
		return 0;
	if (n != bank->victim)
		return value;
	bank->history.shown = value;
	bank->history.intercepts = 0;
	bank_gates_see_read(bank);
	bank_overflow_sees_read(bank);
	if (!(bank->running & BIT(n)))
		return value;
	if (has_fault(bank, read_is_stale))
		return before;
	if (has_fault(bank, read_tears) && value >> 32 == (before >> 32) + 1)
		return value - BIT(32);
	if (has_fault(bank, read_goes_back) && value >= 100 && fault_rarely(bank->unit.core, 50))
		return value - 100;
	if (has_fault(bank, read_loses_event) && value)
		bank->counter[n].value--;
	return value;
}

uint64_t model_bank_read(struct model_bank *bank, unsigned int n)
{
	uint64_t value = bank->counter[n].value;

	return is_faulty(bank) ? misread(bank, n, value) : value;
}

MODEL_FAULT(last_counter_unwritable, "A2", "model.*.count.holds_value",
	    "The last counter takes no value but 0");
MODEL_FAULT(counter_bit_stuck, "A3", "model.*.register.width",
	    "A write cannot set one bit of one counter");
MODEL_FAULT(write_hits_neighbour, "B2", "model.*.register.independent",
	    "A write to one counter reaches the next as well");
MODEL_FAULT(running_write_ignored, "C6", "model.*.control.write_running",
	    "A running counter ignores writes");
MODEL_FAULT(running_write_adds, "C6", "model.*.control.write_running",
	    "A write to a running counter keeps what it had counted");
MODEL_FAULT(write_keeps_intercepts, "C6", "model.*.control.write_running",
	    "Intercepted instructions from before a write are added after it");
MODEL_FAULT(repeated_write_ignored, "C6", "model.*.control.write_running",
	    "A running counter ignores a write of the value that was written last");
MODEL_FAULT(write_reaches_other_cpu, "I1", "model.*.isolate.registers",
	    "One CPU's counter takes the other CPUs' writes");

MODEL_FAULT(
	all_overflow_early, "E2",
	"model.intel.sample.skid,model.intel.replay.skid,model.intel.measure.rate,model.intel.measure.sample_cost",
	"Every counter overflows halfway through its period");

static void miswrite(struct model_bank *bank, unsigned int n, uint64_t value)
{
	struct model_counter *counter = &bank->counter[n];
	uint64_t old = counter->value, written = bank->history.written;
	bool running = bank->running & BIT(n);

	set_value(counter, fault_strikes_last(bank, n, last_counter_unwritable) ? 0 : value);
	if (has_fault(bank, all_overflow_early)) {
		counter->skew = (-value & low_bits(counter->width)) / 2;
		return;
	}
	if (n != bank->victim)
		return;
	if (has_fault(bank, counter_bit_stuck))
		counter->value &= ~fault_bit(low_bits(counter->width));
	if (has_fault(bank, write_hits_neighbour))
		set_value(&bank->counter[victim_neighbour(bank)], value);
	if (running && (has_fault(bank, running_write_ignored) ||
			(has_fault(bank, repeated_write_ignored) && counter->value == written)))
		counter->value = old;
	if (running && has_fault(bank, running_write_adds))
		set_value(counter, value + old - written);
	if (running && has_fault(bank, write_keeps_intercepts))
		set_value(counter, value + bank->history.intercepts);
	bank->history.written = bank->history.shown = value & low_bits(counter->width);
	bank->history.intercepts = 0;
	bank->history.touched = true;
	bank_overflow_sees_write(bank, old);
}

void model_bank_write(struct model_bank *bank, unsigned int n, uint64_t value)
{
	struct model_bank *peer = faulty_peer(bank, write_reaches_other_cpu);

	if (is_faulty(bank))
		miswrite(bank, n, value);
	else
		set_value(&bank->counter[n], value);
	if (peer && n == peer->victim)
		set_value(&peer->counter[n], value);
}

MODEL_FAULT(halt_zeroes_stopped, "J7", "model.*.state.idle", "A halt zeroes a stopped counter");
MODEL_FAULT(halt_rewinds_running, "J7", "model.*.state.idle",
	    "A halt undoes what a running counter has counted");
MODEL_FAULT(halt_truncates, "J7", "model.*.state.idle",
	    "A halt keeps only the low 32 bits of a counter");
MODEL_FAULT(halt_stops_counter, "J7", "model.*.state.idle",
	    "After a halt, a counter stands still until restarted");
MODEL_FAULT(halt_clears_flags, "J7", "model.*.overflow.lasts", "A halt clears the overflow flags");

void bank_halt(struct model_unit *unit)
{
	struct model_bank *bank = container_of(unit, struct model_bank, unit);
	struct model_counter *counter = &bank->counter[bank->victim];
	bool running = bank->running & BIT(bank->victim);

	if (!running && has_fault(bank, halt_zeroes_stopped))
		counter->value = 0;
	if (running && has_fault(bank, halt_rewinds_running))
		counter->value = bank->history.written;
	if (has_fault(bank, halt_truncates))
		counter->value &= UINT32_MAX;
	if (has_fault(bank, halt_stops_counter))
		bank->running &= ~BIT(bank->victim);
	if (has_fault(bank, halt_clears_flags))
		model_bank_clear_flags(bank, bank->present);
}
