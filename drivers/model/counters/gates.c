/* Starting and stopping a bank's counters. */
#include "drivers/model/counters/inside.h"

enum gate_kind { OWN_GATE, SHARED_GATE, MASTER_GATE };

MODEL_FAULT(own_gate_ignored, "C2", "model.*.control.truth_table",
	    "One counter runs without its own enable bit");
MODEL_FAULT(shared_gate_ignored, "C2", "model.*.control.truth_table",
	    "One counter runs without its bit of the shared enable");
MODEL_FAULT(fixed_shared_gate_ignored, "C2", "model.*.control.truth_table",
	    "One fixed counter runs without that bit");
MODEL_FAULT(master_gate_ignored, "C2", "model.*.control.truth_table",
	    "One counter runs while the whole PMU is off or frozen");

static uint64_t misopened(const struct model_bank *bank)
{
	uint64_t victim = BIT(bank->victim);
	uint64_t enabled = bank->enabled, gates = bank->gates,
		 master = bank->master ? UINT64_MAX : 0;

	if (has_fault(bank, own_gate_ignored))
		enabled |= victim;
	if (has_fault(bank, shared_gate_ignored))
		gates |= victim;
	if (has_fault(bank, master_gate_ignored))
		master |= victim;
	for_each_bit(n, bank->present)
		if (fault_strikes_fixed(bank, n, fixed_shared_gate_ignored))
			gates |= BIT(n);
	return enabled & gates & master;
}

MODEL_FAULT(own_gate_cannot_start, "C2", "model.*.control.truth_table",
	    "A counter stays still if its own enable comes last");
MODEL_FAULT(shared_gate_cannot_start, "C2", "model.*.control.truth_table",
	    "A counter stays still if the shared enable comes last");
MODEL_FAULT(restart_ignored, "C1", "model.*.control.enables",
	    "Reopening the shared enable restarts a counter only if it was written meanwhile");
MODEL_FAULT(start_zeroes_value, "C3", "model.*.control.keeps_value",
	    "Starting a counter zeroes it");
MODEL_FAULT(start_moves_near_wrap, "C3", "model.*.control.keeps_value",
	    "Starting a counter within 16 of its wrap sets it back");
MODEL_FAULT(start_adds_event, "D1", "model.*.count.overhead", "Each start adds one to a counter");

/* The victim should start. Returns whether it does. */
static bool misstart(struct model_bank *bank, enum gate_kind moved)
{
	struct model_counter *counter = &bank->counter[bank->victim];
	const uint64_t near = 16;

	if (has_fault(bank, start_zeroes_value))
		counter->value = 0;
	if (has_fault(bank, start_moves_near_wrap) &&
	    low_bits(counter->width) - counter->value < near)
		counter->value -= near;
	if (has_fault(bank, start_adds_event))
		set_value(counter, counter->value + 1);
	if (moved == OWN_GATE)
		return !has_fault(bank, own_gate_cannot_start);
	return !has_fault(bank, shared_gate_cannot_start) &&
	       !(has_fault(bank, restart_ignored) && !bank->history.touched);
}

MODEL_FAULT(own_gate_cannot_stop, "C1", "model.*.control.enables",
	    "Clearing its own enable does not stop a counter");
MODEL_FAULT(shared_gate_cannot_stop, "C1", "model.*.control.enables",
	    "Clearing the shared enable does not stop a counter");
MODEL_FAULT(stop_waits_for_read, "C1", "model.*.control.enables",
	    "A stopped counter runs on until it is read");
MODEL_FAULT(stop_truncates_value, "C3", "model.*.control.keeps_value",
	    "Stopping a counter clears its bits from 32 up");
MODEL_FAULT(stop_at_wrap_ignored, "F10", "model.*.sample.stop",
	    "A stop within 4 events after the wrap is ignored");
MODEL_FAULT(stop_clears_flag, "E3", "model.*.overflow.lasts",
	    "Clearing a counter's own enable clears its flag");

MODEL_FAULT(own_gate_stops_late, "C1", "model.*.control.windows",
	    "Clearing its own enable stops a counter 16 events late");
MODEL_FAULT(stop_ignored_for_branches, "C1", "model.*.control.stopped",
	    "A counter of branches runs on until both of its enables are clear");

/* The victim should stop. Returns whether it does. */
static bool misstop(struct model_bank *bank, enum gate_kind moved)
{
	struct model_counter *counter = &bank->counter[bank->victim];

	bank->history.touched = false;
	if (has_fault(bank, stop_truncates_value))
		counter->value &= UINT32_MAX;
	if (has_fault(bank, stop_clears_flag) && moved == OWN_GATE)
		bank->flags &= ~BIT(bank->victim);
	if (has_fault(bank, own_gate_stops_late) && moved == OWN_GATE)
		set_value(counter, counter->value + 16);
	if (has_fault(bank, stop_ignored_for_branches))
		return counter->setting.event != MODEL_BRANCHES;
	if (has_fault(bank, stop_at_wrap_ignored))
		return counter->value >= 4 || !(bank->flags & BIT(bank->victim));
	return !has_fault(bank, stop_waits_for_read) &&
	       !has_fault(bank, moved == OWN_GATE ? own_gate_cannot_stop : shared_gate_cannot_stop);
}

void bank_gates_see_read(struct model_bank *bank)
{
	if (has_fault(bank, stop_waits_for_read))
		bank->running = bank->open;
}

MODEL_FAULT(stop_stops_neighbour, "C4", "model.*.control.others",
	    "Stopping one counter stops another too");
MODEL_FAULT(start_rewinds_neighbour, "C4", "model.*.control.others",
	    "Starting one counter undoes another's count");
MODEL_FAULT(toggle_costs_neighbour, "C4", "model.*.control.others",
	    "Starting or stopping a counter takes one from another");

static void misrun(struct model_bank *bank, enum gate_kind moved)
{
	struct model_counter *counter = &bank->counter[bank->victim];
	uint64_t victim = BIT(bank->victim), open = misopened(bank);
	uint64_t started = open & ~bank->open, stopped = bank->open & ~open;

	if ((started & victim) && !misstart(bank, moved))
		started &= ~victim;
	if ((stopped & victim) && !misstop(bank, moved))
		stopped &= ~victim;
	if (open & bank->open & victim) {
		if (stopped && has_fault(bank, stop_stops_neighbour))
			stopped |= victim;
		if (started && has_fault(bank, start_rewinds_neighbour))
			counter->value = bank->history.written;
		if ((started | stopped) && has_fault(bank, toggle_costs_neighbour) &&
		    counter->value)
			counter->value--;
	}
	bank->open = open;
	/* Two closed gates stop any counter, so that a reset ends what a fault began. */
	bank->running = (bank->running | started) & ~stopped & (open | bank->enabled | bank->gates);
}

static void update_running(struct model_bank *bank, enum gate_kind moved)
{
	if (is_faulty(bank))
		misrun(bank, moved);
	else
		bank->running = bank->open = bank->master ? bank->enabled & bank->gates : 0;
	bank->unit.asleep =
		!bank->running && !bank->unit.core->fault && !bank->unit.core->fault_elsewhere;
}

void bank_set_own_gate(struct model_bank *bank, unsigned int n, bool open)
{
	bank->enabled = with_bit(bank->enabled, n, open);
	update_running(bank, OWN_GATE);
}

MODEL_FAULT(gate_reaches_other_cpu, "I1", "model.*.isolate.stops",
	    "One CPU's counter stops when another CPU's does");

void model_bank_set_gates(struct model_bank *bank, uint64_t gates)
{
	struct model_bank *peer = faulty_peer(bank, gate_reaches_other_cpu);

	if (peer && (bank->gates & ~gates & BIT(peer->victim)))
		peer->running &= ~BIT(peer->victim);
	bank->gates = gates;
	update_running(bank, SHARED_GATE);
}

void model_bank_set_master(struct model_bank *bank, bool open)
{
	bank->master = open;
	update_running(bank, MASTER_GATE);
}
