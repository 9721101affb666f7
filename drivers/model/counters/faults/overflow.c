/* Faults in what follows a wrap: the overflow flag and the interrupt request. */
#include "drivers/model/core/irq.h"
#include "drivers/model/counters/faults/faults.h"

#define SHORT_PERIOD 8

MODEL_FAULT(clear_clears_all, "E3", "model.*.overflow.sticky",
	    "Clearing one counter's flag clears the others too");
MODEL_FAULT(clear_ignored_while_running, "E3", "model.*.overflow.flag",
	    "A running counter's flag cannot be cleared");

static void faulty_clear_flags(struct model_counters *counters, uint64_t flags)
{
	uint64_t cleared = counters->flags & flags & BIT(counters->victim);

	if (cleared && has_fault(counters, clear_clears_all))
		flags |= counters->present;
	if (has_fault(counters, clear_ignored_while_running))
		flags &= ~(cleared & counters->running);
	model_counters_healthy.clear_flags(counters, flags);
}

static void report_overflow(struct model_counters *counters, unsigned int n, bool interrupts)
{
	if (counters->ops->overflowed)
		counters->ops->overflowed(counters, n, interrupts);
}

MODEL_FAULT(overflow_one_early, "E2", "model.*.overflow.last_event",
	    "A counter overflows one event before it wraps");
MODEL_FAULT(overflow_late, "E1", "model.*.overflow.last_event",
	    "A counter overflows 64 events after it wraps");
MODEL_FAULT(nearer_wrap_ignored, "E4", "model.*.overflow.rewrite",
	    "Writing a running counter nearer to its wrap does not bring the overflow forward");
MODEL_FAULT(farther_wrap_ignored, "E4", "model.*.sample.rewrite",
	    "Writing a running counter farther from its wrap does not postpone the overflow");
MODEL_FAULT(write_sets_flag, "E2", "model.*.overflow.write_is_silent",
	    "Writing a low value over a high one sets the flag");
MODEL_FAULT(write_clears_flag, "E3", "model.*.overflow.write_is_silent",
	    "Writing a counter clears its flag");

MODEL_FAULT(zero_overflows_again, "F6", "model.*.sample.ends",
	    "Writing 0 to an enabled counter with its interrupt enabled causes an overflow");
MODEL_FAULT(long_period_loses_wrap, "M1", "model.intel.sample.long_period",
	    "After a period of 2^30 or more is written, the next overflow does not interrupt");

void counter_faults_overflow_on_write(struct model_counters *counters, uint64_t old_value)
{
	struct model_counter *counter = &counters->counter[counters->victim];
	uint64_t victim = BIT(counters->victim), top = BIT(counter->width - 1);
	const char *keeps_old =
		counter->value > old_value ? nearer_wrap_ignored : farther_wrap_ignored;

	if (has_fault(counters, keeps_old) && (counters->running & victim))
		counter->skew += old_value - counter->value;
	else if (has_fault(counters, overflow_late) && (counter->value & top))
		counter->skew = -UINT64_C(64);
	else
		counter->skew = has_fault(counters, overflow_one_early);
	if (has_fault(counters, write_sets_flag) && (old_value & ~counter->value & top))
		model_counters_set_flags(counters, victim);
	if (has_fault(counters, zero_overflows_again) && !counter->value &&
	    counter->setting.enabled && counter->setting.interrupts)
		model_counters_wrapped(counters, counters->victim, NULL);
	if (has_fault(counters, long_period_loses_wrap) && (counter->value & top) &&
	    (-counter->value & low_bits(counter->width)) >= BIT(30))
		counters->history.loses_wrap = true;
	if (has_fault(counters, write_clears_flag))
		model_counters_clear_flags(counters, victim);
}

MODEL_FAULT(wrap_adds_events, "D9", "model.*.sample.total_kept", "Each wrap adds 3 to the count");
MODEL_FAULT(wrap_loses_event, "D9", "model.*.overflow.wrap,model.*.sample.balance",
	    "After each wrap, one event is lost");
MODEL_FAULT(interrupt_adds_events, "D9", "model.*.sample.total_kept",
	    "Each overflow that interrupts adds 3 to the count");
MODEL_FAULT(wrap_stops_counter, "E5", "model.*.overflow.wrap",
	    "After a wrap, a counter does not count until it is restarted");
MODEL_FAULT(wrap_reloads_counter, "E5", "model.*.overflow.wrap",
	    "After a wrap, a counter restarts from the value last written, not from 0");
MODEL_FAULT(wrap_keeps_period, "E5", "model.*.overflow.flag",
	    "A counter overflows again one period after its wrap");
MODEL_FAULT(short_period_wedges, "F7", "model.*.sample.short_periods",
	    "After three interrupts in a row at periods under 8, a counter never counts again");

static void victim_wraps(struct model_counters *counters)
{
	struct model_counter *counter = &counters->counter[counters->victim];
	uint64_t period = -counters->history.written & low_bits(counter->width);
	bool interrupts = counter->setting.interrupts;

	counter->skew = has_fault(counters, wrap_keeps_period) ? -period - counter->value : 0;
	if (has_fault(counters, wrap_adds_events) ||
	    (has_fault(counters, interrupt_adds_events) && interrupts))
		counter->value += 3;
	if (has_fault(counters, wrap_loses_event))
		counters->history.owes_event = true;
	if (has_fault(counters, wrap_stops_counter))
		counters->running &= ~BIT(counters->victim);
	if (has_fault(counters, wrap_reloads_counter))
		counter->value = counters->history.written;
	if (has_fault(counters, short_period_wedges)) {
		counters->history.overflows =
			interrupts && period < SHORT_PERIOD ? counters->history.overflows + 1 : 0;
		counters->history.wedged |= counters->history.overflows > 2;
	}
}

MODEL_FAULT(last_flag_missing, "E1", "model.*.overflow.flag",
	    "The last counter never sets its flag");
MODEL_FAULT(fixed_flag_missing, "E1", "model.*.overflow.flag",
	    "One fixed counter never sets its flag");
MODEL_FAULT(flag_needs_interrupt, "E1", "model.*.overflow.flag",
	    "A counter sets its overflow flag only if its interrupt is enabled");
MODEL_FAULT(flag_sets_neighbour, "E1", "model.*.overflow.flag",
	    "A wrap sets the next counter's flag as well");
MODEL_FAULT(flag_replaces_others, "E3", "model.*.overflow.sticky",
	    "A wrap clears the other counters' flags");
MODEL_FAULT(intercepted_wrap_unflagged, "E1", "model.*.overflow.last_event",
	    "A wrap in a workload with intercepted instructions sets no overflow flag");

static void set_flag(struct model_counters *counters, unsigned int n, const struct workload *work)
{
	if (fault_strikes_last(counters, n, last_flag_missing) ||
	    fault_strikes_fixed(counters, n, fixed_flag_missing) ||
	    (fault_strikes(counters, n, flag_needs_interrupt) &&
	     !counters->counter[n].setting.interrupts) ||
	    (fault_strikes(counters, n, intercepted_wrap_unflagged) && work && work->intercepts))
		return;
	if (fault_strikes(counters, n, flag_replaces_others))
		counters->flags &= ~counters->present;
	if (fault_strikes(counters, n, flag_sets_neighbour))
		counters->flags |= BIT(victim_neighbour(counters));
	model_counters_set_flags(counters, BIT(n));
}

MODEL_FAULT(last_counter_silent, "F1", "model.*.sample.interrupt",
	    "The last counter never interrupts");
MODEL_FAULT(fixed_counter_silent, "F1", "model.*.sample.interrupt",
	    "One fixed counter never interrupts");
MODEL_FAULT(branches_silent, "F1", "model.*.sample.every_event",
	    "A counter of branches never interrupts");
MODEL_FAULT(cycles_silent, "F1", "model.*.sample.every_event",
	    "A general counter of cycles never interrupts");
MODEL_FAULT(second_interrupt_lost, "F1", "model.*.sample.interrupt",
	    "A counter interrupts only once, until its event is changed");
MODEL_FAULT(interrupt_rarely_lost, "F1", "model.*.sample.many", "One interrupt in 100 is lost");
MODEL_FAULT(millionth_interrupt_lost, "F1", "model.*.soak.sampling",
	    "Every millionth interrupt is lost");
MODEL_FAULT(interrupt_lost_behind_flag, "F8", "model.*.sample.behind_flag",
	    "A counter does not interrupt while another's flag is set");
MODEL_FAULT(period_of_one_silent, "M2", "model.*.sample.short_periods,model.*.context.wrap",
	    "A counter that is written one event before its wrap does not interrupt");

static bool interrupt_is_lost(struct model_counters *counters, unsigned int n)
{
	const struct model_counter *counter = &counters->counter[n];
	uint64_t period = -counters->history.written & low_bits(counter->width);

	if (n == counters->victim && counters->history.loses_wrap) {
		counters->history.loses_wrap = false;
		return true;
	}
	if (has_fault(counters, millionth_interrupt_lost))
		return ++counters->history.overflows % 1000000 == 0;
	if (fault_strikes(counters, n, second_interrupt_lost))
		return counters->history.overflows++ != 0;
	return fault_strikes_last(counters, n, last_counter_silent) ||
	       fault_strikes_fixed(counters, n, fixed_counter_silent) ||
	       (fault_strikes(counters, n, branches_silent) &&
		counter->setting.event == MODEL_BRANCHES) ||
	       (fault_strikes(counters, n, cycles_silent) &&
		counter->setting.event == MODEL_CYCLES) ||
	       (has_fault(counters, interrupt_rarely_lost) &&
		fault_rarely(counters->unit.core, 100)) ||
	       (has_fault(counters, interrupt_lost_behind_flag) &&
		(counters->flags & counters->present & ~BIT(n))) ||
	       (fault_strikes(counters, n, period_of_one_silent) && period == 1);
}

MODEL_FAULT(interrupt_doubled, "F2", "model.*.sample.once",
	    "One counter interrupts twice for each overflow");
MODEL_FAULT(interrupt_rarely_doubled, "F2", "model.*.sample.many",
	    "One overflow in 50 interrupts twice");
MODEL_FAULT(intercepted_interrupt_doubled, "F2", "model.*.sample.once",
	    "An overflow in a workload with intercepted instructions interrupts twice");
MODEL_FAULT(interrupt_adds_many, "D9", "model.amd.edge.interrupt",
	    "Each overflow that interrupts adds 100 to every running counter");
MODEL_FAULT(interrupt_enable_ignored, "F3", "model.*.sample.disabled",
	    "One counter interrupts without its interrupt enable");
MODEL_FAULT(interrupt_waits_for_read, "F5", "model.*.sample.prompt",
	    "An interrupt is held back until its counter is read");

static void interrupt_again(struct model_core *core, void *argument)
{
	struct model_counters *counters = argument;

	(void)core;
	report_overflow(counters, counters->victim, true);
}

static void request_interrupt(struct model_counters *counters, unsigned int n,
			      const struct workload *work)
{
	struct model_core *core = counters->unit.core;
	bool interrupts = counters->counter[n].setting.interrupts;
	/* Wait for the first handler, or the two would merge or find the LVT entry masked. */
	const uint64_t after_handler = core->latency + core->jitter + 200;

	if (interrupts && has_fault(counters, interrupt_adds_many))
		for_each_bit(other, counters->running)
			counters->counter[other].value += 100;
	if (interrupts && fault_strikes(counters, n, interrupt_waits_for_read)) {
		counters->history.owes_interrupt = true;
		return;
	}
	report_overflow(counters, n,
			interrupts ? !interrupt_is_lost(counters, n)
				   : fault_strikes(counters, n, interrupt_enable_ignored));
	if (interrupts &&
	    (fault_strikes(counters, n, interrupt_doubled) ||
	     (has_fault(counters, interrupt_rarely_doubled) && fault_rarely(core, 50)) ||
	     (has_fault(counters, intercepted_interrupt_doubled) && work && work->intercepts)))
		model_after(core, after_handler, interrupt_again, counters);
}

MODEL_FAULT(read_clears_flag, "E3", "model.*.overflow.lasts", "Reading a counter clears its flag");

void counter_faults_overflow_on_read(struct model_counters *counters)
{
	if (has_fault(counters, read_clears_flag))
		model_counters_clear_flags(counters, BIT(counters->victim));
	if (has_fault(counters, interrupt_waits_for_read) && counters->history.owes_interrupt) {
		counters->history.owes_interrupt = false;
		report_overflow(counters, counters->victim, true);
	}
}

MODEL_FAULT(overflow_in_handler_lost, "F8", "model.*.sample.in_handler",
	    "An overflow during a handler sets no flag and does not interrupt");

static bool in_handler(const struct model_counters *counters)
{
	const struct model_irq *state = counters->unit.core->irq;

	return state->in_nmi || state->in_irq;
}

static void faulty_signal_overflow(struct model_counters *counters, unsigned int n,
				   const struct workload *work)
{
	if (has_fault(counters, overflow_in_handler_lost) && in_handler(counters))
		return;
	if (n == counters->victim)
		victim_wraps(counters);
	set_flag(counters, n, work);
	request_interrupt(counters, n, work);
}

MODEL_FAULT(simultaneous_overflow_lost, "F8", "model.*.sample.together",
	    "A counter that wraps at the same event as another does not overflow");

static uint64_t faulty_advance(struct model_counters *counters, const struct model_stream *stream,
			       uint64_t instructions)
{
	uint64_t wrapped = model_counters_healthy.advance(counters, stream, instructions);

	if (has_fault(counters, simultaneous_overflow_lost) && count_bits(wrapped) > 1)
		wrapped &= ~BIT(counters->victim);
	return wrapped;
}

static void install(struct model_counters *counters)
{
	if (!is_faulty(counters))
		return;
	counters->impl.clear_flags = faulty_clear_flags;
	counters->impl.signal_overflow = faulty_signal_overflow;
	counters->impl.advance = faulty_advance;
}

MODEL_COUNTERS_WRAPPER(install);
