/* What a bank's counters are set to count, and starting and stopping them. */
#include "drivers/pmu/model/bank_inside.h"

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

MODEL_FAULT(running_event_kept, "C5", "model.*.control.new_event",
	    "A running counter keeps its old event");
MODEL_FAULT(running_filter_kept, "C5", "model.*.control.new_filter",
	    "A running counter keeps its old privilege filter");
MODEL_FAULT(second_change_ignored, "C5", "model.*.control.new_event",
	    "A running counter takes one change, and not the next");
MODEL_FAULT(running_change_zeroes, "C5", "model.*.control.new_event",
	    "A change of event zeroes a running counter");
MODEL_FAULT(running_interrupt_stays_on, "F3", "model.*.sample.disabled",
	    "A running counter's interrupt cannot be disabled");
MODEL_FAULT(running_interrupt_stays_off, "F3", "model.*.sample.disabled",
	    "A running counter's interrupt cannot be enabled");

/* The victim is running, and stays so. */
static void misconfigure_running(struct model_bank *bank, struct model_setting *setting)
{
	struct model_counter *counter = &bank->counter[bank->victim];
	const struct model_setting *old = &counter->setting;
	bool changes = old->event != setting->event || old->levels != setting->levels;
	bool ignored =
		changes && ++bank->history.changes == 2 && has_fault(bank, second_change_ignored);

	if (has_fault(bank, running_change_zeroes) && old->event != setting->event)
		counter->value = 0;
	if (ignored || has_fault(bank, running_event_kept))
		setting->event = old->event;
	if (ignored || has_fault(bank, running_filter_kept))
		setting->levels = old->levels;
	if (has_fault(bank, running_interrupt_stays_on))
		setting->interrupts |= old->interrupts;
	if (has_fault(bank, running_interrupt_stays_off))
		setting->interrupts &= old->interrupts;
}

MODEL_FAULT(user_filter_leaks, "H1", "model.*.count.user_filter",
	    "A counter of user mode counts the kernel too");
MODEL_FAULT(kernel_filter_leaks, "H1", "model.*.count.kernel_filter",
	    "A counter of the kernel counts user mode too");
MODEL_FAULT(empty_filter_counts, "H1", "model.*.count.both_filters",
	    "A counter of neither level counts both");
MODEL_FAULT(full_filter_drops_user, "H1", "model.*.count.both_filters",
	    "A counter of both levels misses user mode");
MODEL_FAULT(fixed_filter_ignored, "H1", "model.*.count.user_filter",
	    "One fixed counter counts both levels, or none");

static uint8_t misfiltered(const struct model_bank *bank, unsigned int n, uint8_t levels)
{
	const uint8_t user = BIT(LEVEL_USER), kernel = BIT(LEVEL_KERNEL);

	if (fault_strikes(bank, n, full_filter_drops_user) && (levels & kernel))
		return levels & ~user;
	if ((fault_strikes(bank, n, user_filter_leaks) && (levels & user)) ||
	    (fault_strikes(bank, n, kernel_filter_leaks) && (levels & kernel)) ||
	    (fault_strikes(bank, n, empty_filter_counts) && !levels) ||
	    (fault_strikes_fixed(bank, n, fixed_filter_ignored) && levels))
		return levels | user | kernel;
	return levels;
}

MODEL_FAULT(select_zeroes_value, "B2", "model.*.register.independent",
	    "Choosing an event zeroes a stopped counter");
MODEL_FAULT(select_zeroes_neighbour, "B2", "model.*.register.independent",
	    "Choosing an event zeroes the next counter");
MODEL_FAULT(threshold_ignored, "D7", "model.*.count.threshold",
	    "One counter ignores its counter mask");
MODEL_FAULT(invert_ignored, "D7", "model.*.count.invert", "One counter ignores its invert bit");
MODEL_FAULT(edge_ignored, "D7", "model.*.count.edge", "One counter ignores its edge bit");
MODEL_FAULT(overflow_at_bit_31, "E2", "model.*.overflow.carry",
	    "A wider counter overflows at each carry out of bit 31");

static void misconfigure(struct model_bank *bank, unsigned int n, struct model_setting *setting)
{
	struct model_counter *counter = &bank->counter[n];

	setting->levels = misfiltered(bank, n, setting->levels);
	if (n != bank->victim)
		return;
	bank->history.touched = true;
	if ((bank->open & BIT(n)) && setting->enabled)
		misconfigure_running(bank, setting);
	else
		bank->history.changes = 0;
	if (setting->event != counter->setting.event) {
		bank->history.overflows = 0;
		if (has_fault(bank, select_zeroes_value) && !(bank->open & BIT(n)))
			counter->value = 0;
		if (has_fault(bank, select_zeroes_neighbour))
			bank->counter[victim_neighbour(bank)].value = 0;
	}
	if (has_fault(bank, threshold_ignored))
		setting->threshold = 0;
	setting->invert &= !has_fault(bank, invert_ignored);
	setting->edge &= !has_fault(bank, edge_ignored);
	if (has_fault(bank, overflow_at_bit_31))
		setting->overflow_width = 32;
}

void model_bank_configure(struct model_bank *bank, unsigned int n,
			  const struct model_setting *setting)
{
	struct model_setting taken = *setting;
	bool interrupted = bank->counter[n].setting.interrupts;

	if (is_faulty(bank))
		misconfigure(bank, n, &taken);
	bank->counter[n].setting = taken;
	bank->enabled = (bank->enabled & ~BIT(n)) | (taken.enabled ? BIT(n) : 0);
	update_running(bank, OWN_GATE);
	if (interrupted != taken.interrupts)
		announce_change(bank);
}
