/* Faults that make a counter count the wrong number of events. */
#include "drivers/model/counters/faults/faults.h"

MODEL_FAULT(counters_dead, "A1", "model.*.count.alive",
	    "The counters hold values, and never count");
MODEL_FAULT(last_counter_dead, "A2", "model.*.count.alive", "The last counter never counts");
MODEL_FAULT(fixed_counter_dead, "A2", "model.*.count.alive", "One fixed counter never counts");
MODEL_FAULT(branches_dead, "A4", "model.*.count.branches",
	    "Branches are advertised, and never counted");
MODEL_FAULT(cycles_dead, "A4", "model.*.count.cycles", "One general counter does not count cycles");
MODEL_FAULT(reference_cycles_dead, "A4", "model.*.count.cycles",
	    "Reference cycles are advertised, and never counted");
MODEL_FAULT(slots_dead, "A4", "model.*.count.alive,model.*.count.cycles",
	    "Slots are advertised, and never counted");
MODEL_FAULT(top_down_dead, "A4", "model.intel.count.top_down",
	    "Slots are counted by the fixed counter alone");
MODEL_FAULT(cache_misses_dead, "A4", "model.intel.count.misses",
	    "Cache misses are advertised, and never counted");
MODEL_FAULT(cache_references_dead, "A4", "model.intel.count.misses",
	    "Cache references are advertised, and never counted");
MODEL_FAULT(mispredicts_dead, "A4", "model.intel.count.misses",
	    "Mispredictions are advertised, and never counted");
MODEL_FAULT(loads_dead, "A4", "model.intel.count.memory", "Loads are never counted");
MODEL_FAULT(one_too_many, "D4", "model.*.count.together",
	    "When all general counters are enabled, one does not count");
MODEL_FAULT(fixed_crowds_out, "D4", "model.*.count.together",
	    "While any fixed counter runs, one general counter does not count");
MODEL_FAULT(twin_stands_still, "D4", "model.*.count.together",
	    "Of two counters with the same event, one does not count");

static bool has_running_twin(const struct model_counters *counters, unsigned int n)
{
	for_each_bit(other, counters->running & counters->general & ~BIT(n))
		if (counters->counter[other].setting.event == counters->counter[n].setting.event)
			return true;
	return false;
}

static bool is_dead(const struct model_counters *counters, unsigned int n)
{
	static const char *const dead_everywhere[MODEL_EVENT_COUNT] = {
		[MODEL_BRANCHES] = branches_dead,
		[MODEL_REFERENCE_CYCLES] = reference_cycles_dead,
		[MODEL_LOADS] = loads_dead,
		[MODEL_SLOTS] = slots_dead,
		[MODEL_CACHE_MISSES] = cache_misses_dead,
		[MODEL_CACHE_REFERENCES] = cache_references_dead,
		[MODEL_MISPREDICTS] = mispredicts_dead,
	};
	enum model_event event = counters->counter[n].setting.event;

	if (has_fault(counters, counters_dead) || has_fault(counters, dead_everywhere[event]) ||
	    fault_strikes_last(counters, n, last_counter_dead) ||
	    fault_strikes_fixed(counters, n, fixed_counter_dead))
		return true;
	if (has_fault(counters, top_down_dead))
		return event == MODEL_SLOTS && (counters->general & BIT(n));
	return n == counters->victim &&
	       (counters->history.wedged ||
		(has_fault(counters, cycles_dead) && event == MODEL_CYCLES) ||
		(has_fault(counters, one_too_many) && !(counters->general & ~counters->running)) ||
		(has_fault(counters, fixed_crowds_out) &&
		 (counters->running & ~counters->general)) ||
		(has_fault(counters, twin_stands_still) && has_running_twin(counters, n)));
}

MODEL_FAULT(intercepts_uncounted, "D5", "model.*.count.intercepted",
	    "Intercepted instructions are not counted");
MODEL_FAULT(intercepts_counted_twice, "D5",
	    "model.*.count.intercepted,model.amd.count.guest_entries",
	    "One counter counts intercepted instructions twice");
MODEL_FAULT(intercepts_are_branches, "D5", "model.*.count.intercepted",
	    "Intercepted instructions count as branches");
MODEL_FAULT(branch_between_exits_lost, "D6",
	    "model.*.count.intercepted,model.*.count.between_exits",
	    "In user mode, a branch between two VM exits is not counted");
MODEL_FAULT(intercepts_count_in_kernel, "H2", "model.*.count.intercepted_level",
	    "Intercepted instructions of user mode count as the kernel's");
MODEL_FAULT(intercepts_ignore_filter, "H2", "model.*.count.intercepted_level",
	    "A counter of user mode also counts the kernel's intercepted instructions");

static uint64_t miscounted_intercepts(const struct model_counters *counters, unsigned int n,
				      const struct model_stream *stream, uint64_t rate)
{
	const struct model_setting *setting = &counters->counter[n].setting;
	uint64_t intercepts = stream->mix->per_block[MODEL_INTERCEPTS];
	uint64_t loops = intercepts / stream->work->intercepts;
	bool in_user = stream->level == LEVEL_USER;

	if (setting->event == MODEL_INSTRUCTIONS) {
		if (has_fault(counters, intercepts_count_in_kernel) && in_user)
			return (rate ? rate - intercepts : 0) +
			       (setting->levels & BIT(LEVEL_KERNEL) ? intercepts : 0);
		if (has_fault(counters, intercepts_ignore_filter) && !rate && !in_user &&
		    setting->levels)
			return intercepts;
		if (rate && has_fault(counters, intercepts_uncounted))
			return rate - intercepts;
		if (rate && fault_strikes(counters, n, intercepts_counted_twice))
			return rate + intercepts;
	} else if (rate && setting->event <= MODEL_CONDITIONAL_BRANCHES) {
		if (has_fault(counters, intercepts_are_branches) &&
		    setting->event == MODEL_BRANCHES)
			return rate + intercepts;
		if (has_fault(counters, branch_between_exits_lost) && in_user && rate > loops)
			return rate - loops;
	}
	return rate;
}

MODEL_FAULT(instructions_doubled, "D1", "model.*.count.instructions",
	    "One counter counts each instruction twice");
MODEL_FAULT(jumps_uncounted, "D1", "model.*.count.branches",
	    "One counter of branches misses the unconditional ones");
MODEL_FAULT(jumps_are_conditional, "D1", "model.*.count.branches",
	    "Unconditional branches count as conditional ones");
MODEL_FAULT(stores_count_as_loads, "D3", "model.*.count.unit_masks",
	    "One counter of stores counts loads instead");
MODEL_FAULT(absent_event_counts, "D8", "model.intel.count.no_event",
	    "A counter whose event never occurs counts branches instead");
MODEL_FAULT(locked_overcounted, "D10", "model.*.count.classes",
	    "Branches near a locked instruction count too often");
MODEL_FAULT(far_overcounted, "D10", "model.*.count.classes", "Far transfers count too often");
MODEL_FAULT(faults_overcounted, "D10", "model.*.count.classes",
	    "In a workload that takes exceptions, each instruction counts twice");
MODEL_FAULT(stores_overcounted, "D10", "model.*.count.instructions",
	    "An instruction that stores counts twice");

/* Called only for a workload whose privilege level passes the counter's filter. */
static uint64_t miscounted_classes(const struct model_counters *counters, unsigned int n,
				   const struct model_stream *stream, uint64_t rate)
{
	const uint32_t *per_block = stream->mix->per_block;
	unsigned int traits = stream->work->traits;
	enum model_event event = counters->counter[n].setting.event;

	if (!rate && fault_strikes(counters, n, absent_event_counts))
		return per_block[MODEL_BRANCHES];
	if (event == MODEL_STORES && fault_strikes(counters, n, stores_count_as_loads))
		return per_block[MODEL_LOADS];
	if (event == MODEL_CONDITIONAL_BRANCHES && has_fault(counters, jumps_are_conditional))
		return per_block[MODEL_BRANCHES];
	if (event == MODEL_BRANCHES && fault_strikes(counters, n, jumps_uncounted))
		return per_block[MODEL_CONDITIONAL_BRANCHES];
	if (event == MODEL_BRANCHES || event == MODEL_CONDITIONAL_BRANCHES)
		return rate + (has_fault(counters, locked_overcounted) && (traits & WORK_LOCKED));
	if (event != MODEL_INSTRUCTIONS)
		return rate;
	if (fault_strikes(counters, n, instructions_doubled) ||
	    (has_fault(counters, far_overcounted) && (traits & WORK_FAR)) ||
	    (has_fault(counters, faults_overcounted) && (traits & WORK_TAKES_EXCEPTIONS)))
		return 2 * rate;
	return rate + (has_fault(counters, stores_overcounted) ? per_block[MODEL_STORES] : 0);
}

MODEL_FAULT(reference_cycles_slow, "D2", "model.intel.count.reference_pace",
	    "Reference cycles come at half the rate of the TSC");

MODEL_FAULT(
	all_count_half, "D1",
	"model.intel.context.batches,model.intel.context.blocking,model.intel.context.buffer,model.intel.context.inheritance,model.intel.context.notice,model.intel.context.resets,model.intel.context.sessions,model.intel.context.cpu_wide,model.intel.context.fetch,model.intel.context.life_cycle,model.intel.replay.exact",
	"Every counter counts half of a workload's events");

static uint64_t faulty_rate(struct model_counters *counters, unsigned int n,
			    const struct model_stream *stream)
{
	uint64_t rate = model_counters_healthy.rate(counters, n, stream);
	const struct model_setting *setting = &counters->counter[n].setting;

	if (is_dead(counters, n))
		return 0;
	if (setting->event == MODEL_REFERENCE_CYCLES && has_fault(counters, reference_cycles_slow))
		return rate / 2;
	if (!stream->work || setting->threshold || setting->edge)
		return rate;
	if (has_fault(counters, all_count_half))
		return rate / 2;
	if (stream->work->intercepts)
		rate = miscounted_intercepts(counters, n, stream, rate);
	if (!(setting->levels & BIT(stream->level)))
		return rate;
	return miscounted_classes(counters, n, stream, rate);
}

MODEL_FAULT(one_in_1000_lost, "D1", "model.*.count.instructions",
	    "One counter loses one event in 1,000");
MODEL_FAULT(one_in_million_lost, "D1", "model.*.count.long_run",
	    "One counter loses one event in a million");
MODEL_FAULT(run_rarely_over, "D12", "model.*.count.repeatable",
	    "One run in 100 counts one event too many");
MODEL_FAULT(run_rarely_under, "D12", "model.*.count.repeatable",
	    "One run in 100 counts one event too few");
MODEL_FAULT(work_adds_many, "D1", "model.*.edge.window,model.*.edge.level",
	    "Each workload begins by adding 100 to every counter");
MODEL_FAULT(carry_lost, "A3", "model.*.overflow.carry", "Counting does not carry out of bit 31");
MODEL_FAULT(host_work_counted, "I3", "model.*.count.long_run",
	    "After each million events, a counter gains 5,000 events of the hypervisor");
MODEL_FAULT(
	counter_borrowed, "I4", "model.*.count.repeatable",
	"At random, a counter misses one part in 30 of a workload, as if the hypervisor had borrowed it");

/* How many multiples of `every` the victim's total passes in this step. */
static uint64_t multiples_passed(const struct model_counters *counters, uint64_t events,
				 uint64_t every)
{
	return (counters->history.events % every + events) / every;
}

static uint64_t miscounted_total(const struct model_counters *counters, uint64_t events)
{
	if (has_fault(counters, one_in_1000_lost))
		return events - multiples_passed(counters, events, 1000);
	if (has_fault(counters, one_in_million_lost))
		return events - multiples_passed(counters, events, 1000000);
	if (has_fault(counters, host_work_counted))
		return events + 5000 * multiples_passed(counters, events, 1000000);
	return events;
}

static uint64_t faulty_events_in(struct model_counters *counters, unsigned int n,
				 const struct model_stream *stream, uint64_t instructions)
{
	uint64_t events = model_counters_healthy.events_in(counters, n, stream, instructions);
	struct model_core *core = counters->unit.core;
	struct model_counter *counter = &counters->counter[n];
	bool starts_job = stream->work && !stream->done;
	uint64_t counted;

	if (events && starts_job && has_fault(counters, work_adds_many))
		return events + 100;
	if (n != counters->victim || !events)
		return events;
	counted = miscounted_total(counters, events);
	counters->history.events += events;
	if (stream->work && counter->setting.event == MODEL_INSTRUCTIONS)
		counters->history.intercepts += model_events_in(
			stream, stream->mix->per_block[MODEL_INTERCEPTS], instructions);
	if (counters->history.owes_event) {
		counters->history.owes_event = false;
		counted--;
	}
	if (starts_job && has_fault(counters, run_rarely_over) && fault_rarely(core, 100))
		counted++;
	if (starts_job && has_fault(counters, run_rarely_under) && fault_rarely(core, 100))
		counted--;
	if (stream->work && has_fault(counters, counter_borrowed) && fault_rarely(core, 30))
		counted = 0;
	if (has_fault(counters, carry_lost) && (counter->value + counted) >> 32 == 1 &&
	    !(counter->value >> 32)) {
		counter->value = (counter->value + counted) & UINT32_MAX;
		counted = 0;
	}
	return counted;
}

static void install(struct model_counters *counters)
{
	if (!is_faulty(counters))
		return;
	counters->impl.rate = faulty_rate;
	counters->impl.events_in = faulty_events_in;
}

MODEL_COUNTERS_WRAPPER(install);
