/* Faults in what a counter is set to count. */
#include "drivers/model/counters/faults/faults.h"

MODEL_FAULT(running_event_kept, "C5", "model.*.control.new_event",
	    "A running counter keeps its old event");
MODEL_FAULT(running_filter_kept, "C5", "model.*.control.new_filter",
	    "A running counter keeps its old privilege filter");
MODEL_FAULT(second_change_ignored, "C5", "model.*.control.new_event",
	    "A running counter ignores the second change of its event or filter");
MODEL_FAULT(running_change_zeroes, "C5", "model.*.control.new_event",
	    "A change of event zeroes a running counter");
MODEL_FAULT(running_interrupt_stays_on, "F3", "model.*.sample.disabled",
	    "A running counter's interrupt cannot be disabled");
MODEL_FAULT(running_interrupt_stays_off, "F3", "model.*.sample.disabled",
	    "A running counter's interrupt cannot be enabled");

/* The victim is running, and the new setting leaves it enabled. */
static void distort_running(struct model_counters *counters, struct model_setting *setting)
{
	struct model_counter *counter = &counters->counter[counters->victim];
	const struct model_setting *old = &counter->setting;
	bool changes = old->event != setting->event || old->levels != setting->levels;
	bool ignored = changes && ++counters->history.changes == 2 &&
		       has_fault(counters, second_change_ignored);

	if (has_fault(counters, running_change_zeroes) && old->event != setting->event)
		counter->value = 0;
	if (ignored || has_fault(counters, running_event_kept))
		setting->event = old->event;
	if (ignored || has_fault(counters, running_filter_kept))
		setting->levels = old->levels;
	if (has_fault(counters, running_interrupt_stays_on))
		setting->interrupts |= old->interrupts;
	if (has_fault(counters, running_interrupt_stays_off))
		setting->interrupts &= old->interrupts;
}

MODEL_FAULT(user_filter_leaks, "H1", "model.*.count.user_filter",
	    "A counter of user mode counts the kernel too");
MODEL_FAULT(kernel_filter_leaks, "H1", "model.*.count.kernel_filter",
	    "A counter of the kernel counts user mode too");
MODEL_FAULT(empty_filter_counts, "H1", "model.*.count.both_filters",
	    "A counter set to count neither user mode nor the kernel counts both");
MODEL_FAULT(full_filter_drops_user, "H1", "model.*.count.both_filters",
	    "A counter set to count both user mode and the kernel misses user mode");
MODEL_FAULT(fixed_filter_ignored, "H1", "model.*.count.user_filter",
	    "One fixed counter counts both user mode and the kernel if either is selected");

static uint8_t faulty_levels(const struct model_counters *counters, unsigned int n, uint8_t levels)
{
	const uint8_t user = BIT(LEVEL_USER), kernel = BIT(LEVEL_KERNEL);

	if (fault_strikes(counters, n, full_filter_drops_user) && (levels & kernel))
		return levels & ~user;
	if ((fault_strikes(counters, n, user_filter_leaks) && (levels & user)) ||
	    (fault_strikes(counters, n, kernel_filter_leaks) && (levels & kernel)) ||
	    (fault_strikes(counters, n, empty_filter_counts) && !levels) ||
	    (fault_strikes_fixed(counters, n, fixed_filter_ignored) && levels))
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
	    "A counter wider than 32 bits overflows at each carry out of bit 31");

static void distort(struct model_counters *counters, unsigned int n, struct model_setting *setting)
{
	struct model_counter *counter = &counters->counter[n];

	setting->levels = faulty_levels(counters, n, setting->levels);
	if (n != counters->victim)
		return;
	counters->history.touched = true;
	if ((counters->open & BIT(n)) && setting->enabled)
		distort_running(counters, setting);
	else
		counters->history.changes = 0;
	if (setting->event != counter->setting.event) {
		counters->history.overflows = 0;
		if (has_fault(counters, select_zeroes_value) && !(counters->open & BIT(n)))
			counter->value = 0;
		if (has_fault(counters, select_zeroes_neighbour))
			counters->counter[victim_neighbour(counters)].value = 0;
	}
	if (has_fault(counters, threshold_ignored))
		setting->threshold = 0;
	setting->invert &= !has_fault(counters, invert_ignored);
	setting->edge &= !has_fault(counters, edge_ignored);
	if (has_fault(counters, overflow_at_bit_31))
		setting->overflow_width = 32;
}

static void faulty_configure(struct model_counters *counters, unsigned int n,
			     const struct model_setting *setting)
{
	struct model_setting distorted = *setting;

	distort(counters, n, &distorted);
	model_counters_healthy.configure(counters, n, &distorted);
}

static void install(struct model_counters *counters)
{
	if (!is_faulty(counters))
		return;
	counters->impl.configure = faulty_configure;
}

MODEL_COUNTERS_WRAPPER(install);
