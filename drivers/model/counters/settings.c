/* What a bank's counters are set to count. */
#include "drivers/model/counters/inside.h"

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
	bank_set_own_gate(bank, n, taken.enabled);
	if (interrupted != taken.interrupts)
		announce_change(bank);
}
