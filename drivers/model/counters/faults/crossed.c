/*
 * Faults that need two things at once, each of which works alone. A CPU that has one of them has no
 * other fault, so this file replaces the wrappers of the rest of the folder.
 */
#include "drivers/model/counters/faults/faults.h"

#define LONG_WAIT 500000 /* instructions */

struct crossed {
	struct model_unit unit;
	uint64_t last_write; /* core->now at the latest write of a counter or a gate */
	unsigned int halts;  /* since then */
	bool last_was_stop;
	uint64_t disabled;  /* the counters that their own gate has stopped */
	uint64_t lose_wrap; /* the counters whose wrap has no effect, until they are written */
};

static const struct model_unit_ops unit_ops;

static struct crossed *crossed_of(struct model_counters *counters)
{
	return container_of(model_find_unit(counters->unit.core, &unit_ops), struct crossed, unit);
}

static void note_write(struct model_counters *counters)
{
	crossed_of(counters)->last_write = counters->unit.core->now;
	crossed_of(counters)->halts = 0;
}

static bool is_near_wrap(const struct model_counter *counter)
{
	return counter->value > low_bits(counter->width) - BIT(16);
}

MODEL_FAULT(restart_drops_invert, "D7", "model.*.cross.counts",
	    "A counter that is restarted by its global enable loses its invert bit");
MODEL_FAULT(
	master_pause_loses_interrupt, "F1", "model.*.cross.interrupts",
	"A counter that is paused by the master enable while it has a period does not interrupt");

static void update_running(struct model_counters *counters, enum model_gate changed)
{
	struct crossed *crossed = crossed_of(counters);
	uint64_t before = counters->running;

	model_counters_healthy.update_running(counters, changed);
	note_write(counters);
	crossed->last_was_stop = before & ~counters->running;
	if (changed == MODEL_OWN_GATE)
		crossed->disabled |= before;
	crossed->disabled &= ~counters->running;
	for_each_bit(n, counters->running & ~before)
		if (has_fault(counters, restart_drops_invert) && changed == MODEL_SHARED_GATE)
			counters->counter[n].setting.invert = false;
	for_each_bit(n, before & ~counters->running)
		if (has_fault(counters, master_pause_loses_interrupt) &&
		    changed == MODEL_MASTER_GATE && !counters->flags &&
		    is_near_wrap(&counters->counter[n]) && counters->counter[n].setting.interrupts)
			crossed->lose_wrap |= BIT(n);
}

MODEL_FAULT(filter_pause_loses_wrap, "E4", "model.*.cross.counts",
	    "A counter whose filters are all turned off near its wrap sets no flag there");
MODEL_FAULT(stopped_interrupt_enable_late, "F3", "model.*.cross.interrupts",
	    "An interrupt enable that is set on a stopped counter near its wrap has no effect");

static void configure(struct model_counters *counters, unsigned int n,
		      const struct model_setting *setting)
{
	const struct model_counter *counter = &counters->counter[n];
	struct crossed *crossed = crossed_of(counters);

	if (has_fault(counters, filter_pause_loses_wrap) && is_near_wrap(counter) &&
	    counter->setting.levels && !setting->levels)
		crossed->lose_wrap |= BIT(n);
	if (has_fault(counters, stopped_interrupt_enable_late) && is_near_wrap(counter) &&
	    !(counters->running & BIT(n)) && setting->interrupts && !counter->setting.interrupts)
		crossed->lose_wrap |= BIT(n);
	model_counters_healthy.configure(counters, n, setting);
}

static void write_value(struct model_counters *counters, unsigned int n, uint64_t value)
{
	crossed_of(counters)->lose_wrap &= ~BIT(n);
	note_write(counters);
	model_counters_healthy.write(counters, n, value);
}

MODEL_FAULT(threshold_wrap_silent, "F1", "model.*.cross.interrupts",
	    "One counter does not interrupt if it has a counter mask");
MODEL_FAULT(edge_wrap_unflagged, "E1", "model.*.cross.counts",
	    "A counter of edges sets no flag when it wraps");

static void signal_overflow(struct model_counters *counters, unsigned int n,
			    const struct workload *work)
{
	const struct model_setting *setting = &counters->counter[n].setting;
	const struct crossed *crossed = crossed_of(counters);

	if ((crossed->lose_wrap & BIT(n)) ||
	    (has_fault(counters, edge_wrap_unflagged) && setting->edge) ||
	    (fault_strikes(counters, n, threshold_wrap_silent) && setting->threshold &&
	     setting->interrupts))
		return;
	model_counters_healthy.signal_overflow(counters, n, work);
}

MODEL_FAULT(sampling_carry_lost, "A3", "model.*.cross.counts",
	    "With its interrupt enabled, a counter loses the carry into bit 32");
MODEL_FAULT(kernel_carry_overflows, "E2", "model.*.cross.counts",
	    "A counter of the kernel alone overflows at the carry into bit 31");
MODEL_FAULT(branch_top_carry_lost, "A3", "model.*.cross.counts",
	    "A counter of branches loses the carry into its top bit");

static uint64_t advance(struct model_counters *counters, const struct model_stream *stream,
			uint64_t instructions)
{
	uint64_t before[MODEL_COUNTER_LIMIT], wrapped;

	for_each_bit(n, counters->running)
		before[n] = counters->counter[n].value;
	wrapped = model_counters_healthy.advance(counters, stream, instructions);
	for_each_bit(n, counters->running) {
		struct model_counter *counter = &counters->counter[n];
		uint64_t risen = counter->value & ~before[n];

		if (has_fault(counters, sampling_carry_lost) && counter->setting.interrupts)
			counter->value &= ~(risen & BIT(32));
		if (has_fault(counters, branch_top_carry_lost) &&
		    counter->setting.event == MODEL_BRANCHES)
			counter->value &= ~(risen & BIT(MIN(counter->width, 63) - 1));
		if (has_fault(counters, kernel_carry_overflows) && (risen & BIT(31)) &&
		    !(counter->setting.levels & BIT(LEVEL_USER)))
			wrapped |= BIT(n);
	}
	return wrapped;
}

MODEL_FAULT(second_halt_loses_period, "J7", "model.*.cross.counts",
	    "After two halts with no write, a stopped counter sets no flag at its wrap");
MODEL_FAULT(halt_drops_threshold, "J7", "model.*.cross.counts",
	    "A halt makes the counters forget their counter masks");
MODEL_FAULT(halt_opens_kernel_filter, "H1", "model.*.cross.counts",
	    "After a halt, a counter of the kernel counts user mode too");
MODEL_FAULT(halt_after_stop_silences, "J7", "model.*.cross.long_absence",
	    "If the last write before a halt stopped one counter, the others do not interrupt");
MODEL_FAULT(halt_ends_freeze, "C7", "model.intel.cross.freezes_on_pmi",
	    "A halt lets frozen counters run");

static void halt(struct model_counters *counters)
{
	struct crossed *crossed = crossed_of(counters);

	if (has_fault(counters, second_halt_loses_period) && ++crossed->halts >= 2)
		crossed->lose_wrap |= crossed->disabled;
	for_each_bit(n, counters->present)
		if (has_fault(counters, halt_drops_threshold))
			counters->counter[n].setting.threshold = 0;
	for_each_bit(n, counters->running)
		if (has_fault(counters, halt_opens_kernel_filter) &&
		    counters->counter[n].setting.levels == BIT(LEVEL_KERNEL))
			counters->counter[n].setting.levels |= BIT(LEVEL_USER);
	if (has_fault(counters, halt_after_stop_silences) && crossed->last_was_stop)
		crossed->lose_wrap |= counters->running;
	if (has_fault(counters, halt_ends_freeze) && model_counters_due(counters))
		model_counters_set_master(counters, true);
}

MODEL_FAULT(exit_truncates_stopped, "C3", "model.*.cross.counts",
	    "A VM exit cuts a counter to 32 bits if its own enable has stopped it");
MODEL_FAULT(
	long_wait_loses_period, "J7", "model.*.cross.long_absence",
	"After half a million instructions with no write, a stopped counter does not interrupt");

static void watch(struct model_unit *unit, const struct model_stream *stream, uint64_t instructions)
{
	struct crossed *crossed = container_of(unit, struct crossed, unit);
	struct model_counters *counters = model_counters_of(unit->core);

	if (has_fault(counters, long_wait_loses_period) &&
	    unit->core->now + instructions - crossed->last_write > LONG_WAIT)
		crossed->lose_wrap |= counters->present & ~counters->running;
	if (has_fault(counters, exit_truncates_stopped) && stream->work && stream->work->intercepts)
		for_each_bit(n, crossed->disabled)
			counters->counter[n].value &= UINT32_MAX;
}

static const struct model_unit_ops unit_ops = { .retire = watch };

static void build(struct model_core *core)
{
	const char *const faults[] = {
		restart_drops_invert,	  master_pause_loses_interrupt,
		filter_pause_loses_wrap,  stopped_interrupt_enable_late,
		threshold_wrap_silent,	  edge_wrap_unflagged,
		sampling_carry_lost,	  kernel_carry_overflows,
		branch_top_carry_lost,	  second_halt_loses_period,
		halt_drops_threshold,	  halt_ends_freeze,
		exit_truncates_stopped,	  long_wait_loses_period,
		halt_opens_kernel_filter, halt_after_stop_silences,
	};
	struct model_counters *counters = model_counters_of(core);

	for (size_t i = 0; counters && i < ARRAY_SIZE(faults); i++) {
		struct crossed *crossed;

		if (!fault_on(core, faults[i]))
			continue;
		crossed = model_alloc(core, sizeof(*crossed));
		model_attach(core, &crossed->unit, &unit_ops);
		counters->impl.update_running = update_running;
		counters->impl.configure = configure;
		counters->impl.write = write_value;
		counters->impl.signal_overflow = signal_overflow;
		counters->impl.advance = advance;
		counters->impl.halt = halt;
	}
}

MODEL_EXTENSION_FOR_ALL(build);
