/* Faults in starting and stopping counters. */
#include "drivers/model/counters/faults/faults.h"

MODEL_FAULT(own_gate_ignored, "C2", "model.*.control.truth_table",
	    "One counter runs without its own enable bit");
MODEL_FAULT(shared_gate_ignored, "C2", "model.*.control.truth_table",
	    "One counter runs without its bit of the global enable register");
MODEL_FAULT(fixed_shared_gate_ignored, "C2", "model.*.control.truth_table",
	    "One fixed counter runs without its bit of the global enable register");
MODEL_FAULT(master_gate_ignored, "C2", "model.*.control.truth_table",
	    "One counter runs while the whole PMU is off or frozen");

static uint64_t open_counters(const struct model_counters *counters)
{
	uint64_t victim = BIT(counters->victim);
	uint64_t enabled = counters->enabled, gates = counters->gates,
		 master = counters->master ? UINT64_MAX : 0;

	if (has_fault(counters, own_gate_ignored))
		enabled |= victim;
	if (has_fault(counters, shared_gate_ignored))
		gates |= victim;
	if (has_fault(counters, master_gate_ignored))
		master |= victim;
	for_each_bit(n, counters->present)
		if (fault_strikes_fixed(counters, n, fixed_shared_gate_ignored))
			gates |= BIT(n);
	return enabled & gates & master;
}

MODEL_FAULT(own_gate_cannot_start, "C2", "model.*.control.truth_table",
	    "A counter does not start if its own enable bit is the last to be set");
MODEL_FAULT(shared_gate_cannot_start, "C2", "model.*.control.truth_table",
	    "A counter does not start if its global enable is the last to be set");
MODEL_FAULT(
	restart_ignored, "C1", "model.*.control.enables",
	"Setting the global enable again restarts a counter only if it was written while stopped");
MODEL_FAULT(start_zeroes_value, "C3", "model.*.control.keeps_value",
	    "Starting a counter zeroes it");
MODEL_FAULT(start_moves_near_wrap, "C3", "model.*.control.keeps_value",
	    "Starting a counter within 16 events of its wrap subtracts 16 from it");
MODEL_FAULT(start_adds_event, "D1", "model.*.count.overhead", "Each start adds one to a counter");

/* The victim should start. Returns whether it does. */
static bool victim_starts(struct model_counters *counters, enum model_gate changed)
{
	struct model_counter *counter = &counters->counter[counters->victim];
	const uint64_t near = 16;

	if (has_fault(counters, start_zeroes_value))
		counter->value = 0;
	if (has_fault(counters, start_moves_near_wrap) &&
	    low_bits(counter->width) - counter->value < near)
		counter->value -= near;
	if (has_fault(counters, start_adds_event))
		model_counter_set(counter, counter->value + 1);
	if (changed == MODEL_OWN_GATE)
		return !has_fault(counters, own_gate_cannot_start);
	return !has_fault(counters, shared_gate_cannot_start) &&
	       !(has_fault(counters, restart_ignored) && !counters->history.touched);
}

MODEL_FAULT(own_gate_cannot_stop, "C1", "model.*.control.enables",
	    "Clearing its own enable does not stop a counter");
MODEL_FAULT(shared_gate_cannot_stop, "C1", "model.*.control.enables",
	    "Clearing the global enable does not stop a counter");
MODEL_FAULT(stop_waits_for_read, "C1", "model.*.control.enables",
	    "A stopped counter keeps counting until it is read");
MODEL_FAULT(stop_truncates_value, "C3", "model.*.control.keeps_value",
	    "Stopping a counter clears its bits from 32 up");
MODEL_FAULT(stop_at_wrap_ignored, "F10", "model.*.sample.stop",
	    "A stop within 4 events after the wrap is ignored");
MODEL_FAULT(stop_clears_flag, "E3", "model.*.overflow.lasts",
	    "Clearing a counter's own enable clears its flag");

MODEL_FAULT(own_gate_stops_late, "C1", "model.*.control.windows",
	    "Clearing its own enable stops a counter 16 events late");
MODEL_FAULT(stop_ignored_for_branches, "C1", "model.*.control.stopped",
	    "A counter of branches keeps counting until its own and global enables are both clear");

/* The victim should stop. Returns whether it does. */
static bool victim_stops(struct model_counters *counters, enum model_gate changed)
{
	struct model_counter *counter = &counters->counter[counters->victim];

	counters->history.touched = false;
	if (has_fault(counters, stop_truncates_value))
		counter->value &= UINT32_MAX;
	if (has_fault(counters, stop_clears_flag) && changed == MODEL_OWN_GATE)
		counters->flags &= ~BIT(counters->victim);
	if (has_fault(counters, own_gate_stops_late) && changed == MODEL_OWN_GATE)
		model_counter_set(counter, counter->value + 16);
	if (has_fault(counters, stop_ignored_for_branches))
		return counter->setting.event != MODEL_BRANCHES;
	if (has_fault(counters, stop_at_wrap_ignored))
		return counter->value >= 4 || !(counters->flags & BIT(counters->victim));
	return !has_fault(counters, stop_waits_for_read) &&
	       !has_fault(counters, changed == MODEL_OWN_GATE ? own_gate_cannot_stop
							      : shared_gate_cannot_stop);
}

void counter_faults_gates_on_read(struct model_counters *counters)
{
	if (has_fault(counters, stop_waits_for_read))
		counters->running = counters->open;
}

MODEL_FAULT(stop_stops_neighbour, "C4", "model.*.control.others",
	    "Stopping one counter stops another too");
MODEL_FAULT(start_rewinds_neighbour, "C4", "model.*.control.others",
	    "Starting one counter undoes another's count");
MODEL_FAULT(toggle_costs_neighbour, "C4", "model.*.control.others",
	    "Starting or stopping a counter subtracts one from another counter");

static void faulty_update_running(struct model_counters *counters, enum model_gate changed)
{
	struct model_counter *counter = &counters->counter[counters->victim];
	uint64_t victim = BIT(counters->victim), open = open_counters(counters);
	uint64_t started = open & ~counters->open, stopped = counters->open & ~open;

	if ((started & victim) && !victim_starts(counters, changed))
		started &= ~victim;
	if ((stopped & victim) && !victim_stops(counters, changed))
		stopped &= ~victim;
	if (open & counters->open & victim) {
		if (stopped && has_fault(counters, stop_stops_neighbour))
			stopped |= victim;
		if (started && has_fault(counters, start_rewinds_neighbour))
			counter->value = counters->history.written;
		if ((started | stopped) && has_fault(counters, toggle_costs_neighbour) &&
		    counter->value)
			counter->value--;
	}
	counters->open = open;
	/* Closing both its own and its shared gate always stops a counter, so a reset works. */
	counters->running = (counters->running | started) & ~stopped &
			    (open | counters->enabled | counters->gates);
}

static void install(struct model_counters *counters)
{
	if (!is_faulty(counters))
		return;
	counters->impl.update_running = faulty_update_running;
}

MODEL_COUNTERS_WRAPPER(install);
