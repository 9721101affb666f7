/* What follows a wrap: the flag, and the request for an interrupt. */
#include "drivers/model/core/irq.h"
#include "drivers/model/counters/inside.h"

#define SHORT_PERIOD 8

void model_bank_set_flags(struct model_bank *bank, uint64_t flags)
{
	bank->flags |= flags;
	announce_change(bank);
}

MODEL_FAULT(clear_clears_all, "E3", "model.*.overflow.sticky",
	    "Clearing one counter's flag clears the others too");
MODEL_FAULT(clear_ignored_while_running, "E3", "model.*.overflow.flag",
	    "A running counter's flag cannot be cleared");

void model_bank_clear_flags(struct model_bank *bank, uint64_t flags)
{
	uint64_t cleared = bank->flags & flags & BIT(bank->victim);

	if (cleared && has_fault(bank, clear_clears_all))
		flags |= bank->present;
	if (has_fault(bank, clear_ignored_while_running))
		flags &= ~(cleared & bank->running);
	bank->flags &= ~flags;
	announce_change(bank);
}

uint64_t model_bank_due(struct model_bank *bank)
{
	uint64_t due = 0;

	for_each_bit(n, bank->flags & bank->present)
		if (bank->counter[n].setting.interrupts)
			due |= BIT(n);
	return due;
}

static void report_overflow(struct model_bank *bank, unsigned int n, bool interrupts)
{
	if (bank->ops->overflowed)
		bank->ops->overflowed(bank, n, interrupts);
}

MODEL_FAULT(overflow_one_early, "E2", "model.*.overflow.last_event",
	    "A counter overflows one event before it wraps");
MODEL_FAULT(overflow_late, "E1", "model.*.overflow.last_event",
	    "A counter overflows 64 events after it wraps");
MODEL_FAULT(nearer_wrap_ignored, "E4", "model.*.overflow.rewrite",
	    "A running counter that is written nearer to its wrap overflows when it would have");
MODEL_FAULT(farther_wrap_ignored, "E4", "model.*.sample.rewrite",
	    "A running counter that is written farther from its wrap overflows when it would have");
MODEL_FAULT(write_sets_flag, "E2", "model.*.overflow.write_is_silent",
	    "Writing a low value over a high one sets the flag");
MODEL_FAULT(write_clears_flag, "E3", "model.*.overflow.write_is_silent",
	    "Writing a counter clears its flag");

MODEL_FAULT(zero_overflows_again, "F6", "model.*.sample.ends",
	    "An enabled counter that interrupts overflows whenever it is left at 0");
MODEL_FAULT(long_period_loses_wrap, "M1", "model.intel.sample.long_period",
	    "Once a period of 2^30 or more was written, the counter's next wrap is silent");

void bank_overflow_sees_write(struct model_bank *bank, uint64_t old_value)
{
	struct model_counter *counter = &bank->counter[bank->victim];
	uint64_t victim = BIT(bank->victim), top = BIT(counter->width - 1);
	const char *keeps_old =
		counter->value > old_value ? nearer_wrap_ignored : farther_wrap_ignored;

	if (has_fault(bank, keeps_old) && (bank->running & victim))
		counter->skew += old_value - counter->value;
	else if (has_fault(bank, overflow_late) && (counter->value & top))
		counter->skew = -UINT64_C(64);
	else
		counter->skew = has_fault(bank, overflow_one_early);
	if (has_fault(bank, write_sets_flag) && (old_value & ~counter->value & top))
		model_bank_set_flags(bank, victim);
	if (has_fault(bank, zero_overflows_again) && !counter->value && counter->setting.enabled &&
	    counter->setting.interrupts)
		bank_overflow(bank, bank->victim, NULL);
	if (has_fault(bank, long_period_loses_wrap) && (counter->value & top) &&
	    (-counter->value & low_bits(counter->width)) >= BIT(30))
		bank->history.loses_wrap = true;
	if (has_fault(bank, write_clears_flag))
		model_bank_clear_flags(bank, victim);
}

MODEL_FAULT(wrap_adds_events, "D9", "model.*.sample.total_kept", "Each wrap adds 3 to the count");
MODEL_FAULT(wrap_loses_event, "D9", "model.*.sample.balance", "After each wrap, one event is lost");
MODEL_FAULT(interrupt_adds_events, "D9", "model.*.sample.total_kept",
	    "Each overflow that interrupts adds 3 to the count");
MODEL_FAULT(wrap_stops_counter, "E5", "model.*.overflow.wrap",
	    "After a wrap, a counter stands still until restarted");
MODEL_FAULT(wrap_reloads_counter, "E5", "model.*.overflow.wrap",
	    "After a wrap, a counter goes on from its preset");
MODEL_FAULT(wrap_keeps_period, "E5", "model.*.overflow.flag",
	    "A counter overflows again one period after its wrap");
MODEL_FAULT(short_period_wedges, "F7", "model.*.sample.short_periods",
	    "After interrupts at periods under 8, a counter is dead");

static void miswrap(struct model_bank *bank)
{
	struct model_counter *counter = &bank->counter[bank->victim];
	uint64_t period = -bank->history.written & low_bits(counter->width);
	bool interrupts = counter->setting.interrupts;

	counter->skew = has_fault(bank, wrap_keeps_period) ? -period - counter->value : 0;
	if (has_fault(bank, wrap_adds_events) ||
	    (has_fault(bank, interrupt_adds_events) && interrupts))
		counter->value += 3;
	if (has_fault(bank, wrap_loses_event))
		bank->history.owes_event = true;
	if (has_fault(bank, wrap_stops_counter))
		bank->running &= ~BIT(bank->victim);
	if (has_fault(bank, wrap_reloads_counter))
		counter->value = bank->history.written;
	if (has_fault(bank, short_period_wedges)) {
		bank->history.overflows =
			interrupts && period < SHORT_PERIOD ? bank->history.overflows + 1 : 0;
		bank->history.wedged |= bank->history.overflows > 2;
	}
}

MODEL_FAULT(last_flag_missing, "E1", "model.*.overflow.flag",
	    "The last counter never sets its flag");
MODEL_FAULT(fixed_flag_missing, "E1", "model.*.overflow.flag",
	    "One fixed counter never sets its flag");
MODEL_FAULT(flag_needs_interrupt, "E1", "model.*.overflow.flag",
	    "A counter sets its flag only if it interrupts");
MODEL_FAULT(flag_sets_neighbour, "E1", "model.*.overflow.flag",
	    "A wrap sets the next counter's flag as well");
MODEL_FAULT(flag_replaces_others, "E3", "model.*.overflow.sticky",
	    "A wrap clears the other counters' flags");
MODEL_FAULT(intercepted_wrap_unflagged, "E1", "model.*.overflow.last_event",
	    "A wrap among intercepted instructions sets no flag");

static void misflag(struct model_bank *bank, unsigned int n, const struct workload *work)
{
	if (fault_strikes_last(bank, n, last_flag_missing) ||
	    fault_strikes_fixed(bank, n, fixed_flag_missing) ||
	    (fault_strikes(bank, n, flag_needs_interrupt) &&
	     !bank->counter[n].setting.interrupts) ||
	    (fault_strikes(bank, n, intercepted_wrap_unflagged) && work && work->intercepts))
		return;
	if (fault_strikes(bank, n, flag_replaces_others))
		bank->flags &= ~bank->present;
	if (fault_strikes(bank, n, flag_sets_neighbour))
		bank->flags |= BIT(victim_neighbour(bank));
	model_bank_set_flags(bank, BIT(n));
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
	    "A counter interrupts once, until its event is set again");
MODEL_FAULT(interrupt_rarely_lost, "F1", "model.*.sample.many", "One interrupt in 100 is lost");
MODEL_FAULT(millionth_interrupt_lost, "F1", "model.*.soak.sampling",
	    "Every millionth interrupt is lost");
MODEL_FAULT(interrupt_lost_behind_flag, "F8", "model.*.sample.behind_flag",
	    "A counter does not interrupt while another's flag is set");
MODEL_FAULT(period_of_one_silent, "M2", "model.*.context.wrap",
	    "A counter written one event from its wrap is silent");

static bool interrupt_is_lost(struct model_bank *bank, unsigned int n)
{
	const struct model_counter *counter = &bank->counter[n];
	uint64_t period = -bank->history.written & low_bits(counter->width);

	if (n == bank->victim && bank->history.loses_wrap) {
		bank->history.loses_wrap = false;
		return true;
	}
	if (has_fault(bank, millionth_interrupt_lost))
		return ++bank->history.overflows % 1000000 == 0;
	if (fault_strikes(bank, n, second_interrupt_lost))
		return bank->history.overflows++ != 0;
	return fault_strikes_last(bank, n, last_counter_silent) ||
	       fault_strikes_fixed(bank, n, fixed_counter_silent) ||
	       (fault_strikes(bank, n, branches_silent) &&
		counter->setting.event == MODEL_BRANCHES) ||
	       (fault_strikes(bank, n, cycles_silent) && counter->setting.event == MODEL_CYCLES) ||
	       (has_fault(bank, interrupt_rarely_lost) && fault_rarely(bank->unit.core, 100)) ||
	       (has_fault(bank, interrupt_lost_behind_flag) &&
		(bank->flags & bank->present & ~BIT(n))) ||
	       (fault_strikes(bank, n, period_of_one_silent) && period == 1);
}

MODEL_FAULT(interrupt_doubled, "F2", "model.*.sample.once",
	    "One counter interrupts twice for each overflow");
MODEL_FAULT(interrupt_rarely_doubled, "F2", "model.*.sample.many",
	    "One overflow in 50 interrupts twice");
MODEL_FAULT(intercepted_interrupt_doubled, "F2", "model.*.sample.once",
	    "An overflow among intercepted instructions interrupts twice");
MODEL_FAULT(interrupt_enable_ignored, "F3", "model.*.sample.disabled",
	    "One counter interrupts without its interrupt enable");
MODEL_FAULT(interrupt_waits_for_read, "F5", "model.*.sample.prompt",
	    "An interrupt comes only once its counter is read");

static void interrupt_again(struct model_core *core, void *argument)
{
	struct model_bank *bank = argument;

	(void)core;
	report_overflow(bank, bank->victim, true);
}

static void misinterrupt(struct model_bank *bank, unsigned int n, const struct workload *work)
{
	struct model_core *core = bank->unit.core;
	bool interrupts = bank->counter[n].setting.interrupts;
	/* Late enough not to merge with the first, or meet an entry that the first has masked. */
	const uint64_t after_handler = core->latency + core->jitter + 200;

	if (interrupts && fault_strikes(bank, n, interrupt_waits_for_read)) {
		bank->history.owes_interrupt = true;
		return;
	}
	report_overflow(bank, n,
			interrupts ? !interrupt_is_lost(bank, n)
				   : fault_strikes(bank, n, interrupt_enable_ignored));
	if (interrupts &&
	    (fault_strikes(bank, n, interrupt_doubled) ||
	     (has_fault(bank, interrupt_rarely_doubled) && fault_rarely(core, 50)) ||
	     (has_fault(bank, intercepted_interrupt_doubled) && work && work->intercepts)))
		model_after(core, after_handler, interrupt_again, bank);
}

MODEL_FAULT(read_clears_flag, "E3", "model.*.overflow.lasts", "Reading a counter clears its flag");

void bank_overflow_sees_read(struct model_bank *bank)
{
	if (has_fault(bank, read_clears_flag))
		model_bank_clear_flags(bank, BIT(bank->victim));
	if (has_fault(bank, interrupt_waits_for_read) && bank->history.owes_interrupt) {
		bank->history.owes_interrupt = false;
		report_overflow(bank, bank->victim, true);
	}
}

MODEL_FAULT(interrupt_reaches_other_cpu, "I1", "model.*.isolate.interrupts",
	    "One CPU gets the other CPUs' interrupts as well");

MODEL_FAULT(overflow_in_handler_lost, "F8", "model.*.sample.in_handler",
	    "An overflow during a handler sets no flag and does not interrupt");

static bool in_handler(const struct model_bank *bank)
{
	const struct model_host *host = bank->unit.core->host;

	return host->in_nmi || host->in_irq;
}

void bank_overflow(struct model_bank *bank, unsigned int n, const struct workload *work)
{
	struct model_bank *peer = faulty_peer(bank, interrupt_reaches_other_cpu);
	bool interrupts = bank->counter[n].setting.interrupts;

	for (struct model_unit *unit = bank->unit.core->top; unit; unit = unit->below)
		if (unit->ops->overflow && unit->ops->overflow(unit, bank, n, work))
			return;
	if (has_fault(bank, overflow_in_handler_lost) && in_handler(bank))
		return;
	if (is_faulty(bank)) {
		if (n == bank->victim)
			miswrap(bank);
		misflag(bank, n, work);
		misinterrupt(bank, n, work);
	} else {
		model_bank_set_flags(bank, BIT(n));
		report_overflow(bank, n, interrupts);
	}
	if (peer && interrupts)
		irq_send(peer->unit.core->cpu, IRQ_PMU);
}

void model_bank_overflow(struct model_bank *bank, unsigned int n)
{
	bank->counter[n].value = 0;
	bank_overflow(bank, n, NULL);
}
