/* The ways in which a bank can gain the wrong number of events. */
#include "drivers/model/counters/inside.h"

MODEL_FAULT(counters_dead, "A1", "model.*.count.alive",
	    "The counters hold values, and never count");
MODEL_FAULT(last_counter_dead, "A2", "model.*.count.alive", "The last counter never counts");
MODEL_FAULT(fixed_counter_dead, "A2", "model.*.count.alive", "One fixed counter never counts");
MODEL_FAULT(branches_dead, "A4", "model.*.count.branches",
	    "Branches are advertised, and never counted");
MODEL_FAULT(cycles_dead, "A4", "model.*.count.cycles", "One general counter does not count cycles");
MODEL_FAULT(reference_cycles_dead, "A4", "model.*.count.cycles",
	    "Reference cycles are advertised, and never counted");
MODEL_FAULT(slots_dead, "A4", "model.*.count.cycles", "Slots are advertised, and never counted");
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
	    "When all general counters run, one stands still");
MODEL_FAULT(fixed_crowds_out, "D4", "model.*.count.together",
	    "While any fixed counter runs, one general one stands still");
MODEL_FAULT(twin_stands_still, "D4", "model.*.count.together",
	    "Of two counters with the same event, one stands still");

static bool has_running_twin(const struct model_bank *bank, unsigned int n)
{
	for_each_bit(other, bank->running & bank->general & ~BIT(n))
		if (bank->counter[other].setting.event == bank->counter[n].setting.event)
			return true;
	return false;
}

static bool stands_still(const struct model_bank *bank, unsigned int n)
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
	enum model_event event = bank->counter[n].setting.event;

	if (has_fault(bank, counters_dead) || has_fault(bank, dead_everywhere[event]) ||
	    fault_strikes_last(bank, n, last_counter_dead) ||
	    fault_strikes_fixed(bank, n, fixed_counter_dead))
		return true;
	if (has_fault(bank, top_down_dead))
		return event == MODEL_SLOTS && (bank->general & BIT(n));
	return n == bank->victim &&
	       (bank->history.wedged || (has_fault(bank, cycles_dead) && event == MODEL_CYCLES) ||
		(has_fault(bank, one_too_many) && !(bank->general & ~bank->running)) ||
		(has_fault(bank, fixed_crowds_out) && (bank->running & ~bank->general)) ||
		(has_fault(bank, twin_stands_still) && has_running_twin(bank, n)));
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
	    "In user mode, a branch between two exits is lost");
MODEL_FAULT(intercepts_count_in_kernel, "H2", "model.*.count.intercepted_level",
	    "Intercepted instructions of user mode count as the kernel's");
MODEL_FAULT(intercepts_ignore_filter, "H2", "model.*.count.intercepted_level",
	    "The kernel's intercepted instructions count in user mode too");

static uint64_t miscounted_intercepts(const struct model_bank *bank, unsigned int n,
				      const struct model_stretch *stretch, uint64_t rate)
{
	const struct model_setting *setting = &bank->counter[n].setting;
	uint64_t intercepts = stretch->mix->per_round[MODEL_INTERCEPTS];
	uint64_t loops = intercepts / stretch->work->intercepts;
	bool in_user = stretch->level == LEVEL_USER;

	if (setting->event == MODEL_INSTRUCTIONS) {
		if (has_fault(bank, intercepts_count_in_kernel) && in_user)
			return (rate ? rate - intercepts : 0) +
			       (setting->levels & BIT(LEVEL_KERNEL) ? intercepts : 0);
		if (has_fault(bank, intercepts_ignore_filter) && !rate && !in_user &&
		    setting->levels)
			return intercepts;
		if (rate && has_fault(bank, intercepts_uncounted))
			return rate - intercepts;
		if (rate && fault_strikes(bank, n, intercepts_counted_twice))
			return rate + intercepts;
	} else if (rate && setting->event <= MODEL_CONDITIONAL_BRANCHES) {
		if (has_fault(bank, intercepts_are_branches) && setting->event == MODEL_BRANCHES)
			return rate + intercepts;
		if (has_fault(bank, branch_between_exits_lost) && in_user && rate > loops)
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
	    "An event that never happens counts as branches do");
MODEL_FAULT(locked_overcounted, "D10", "model.*.count.classes",
	    "Branches near a locked instruction count too often");
MODEL_FAULT(far_overcounted, "D10", "model.*.count.classes", "Far transfers count too often");
MODEL_FAULT(faults_overcounted, "D10", "model.*.count.classes",
	    "An instruction that faults counts several times");
MODEL_FAULT(stores_overcounted, "D10", "model.*.count.instructions",
	    "An instruction that stores counts twice");

/* In a workload, at a level that the counter counts. */
static uint64_t miscounted_classes(const struct model_bank *bank, unsigned int n,
				   const struct model_stretch *stretch, uint64_t rate)
{
	const uint32_t *per_round = stretch->mix->per_round;
	unsigned int traits = stretch->work->traits;
	enum model_event event = bank->counter[n].setting.event;

	if (!rate && fault_strikes(bank, n, absent_event_counts))
		return per_round[MODEL_BRANCHES];
	if (event == MODEL_STORES && fault_strikes(bank, n, stores_count_as_loads))
		return per_round[MODEL_LOADS];
	if (event == MODEL_CONDITIONAL_BRANCHES && has_fault(bank, jumps_are_conditional))
		return per_round[MODEL_BRANCHES];
	if (event == MODEL_BRANCHES && fault_strikes(bank, n, jumps_uncounted))
		return per_round[MODEL_CONDITIONAL_BRANCHES];
	if (event == MODEL_BRANCHES || event == MODEL_CONDITIONAL_BRANCHES)
		return rate + (has_fault(bank, locked_overcounted) && (traits & WORK_LOCKED));
	if (event != MODEL_INSTRUCTIONS)
		return rate;
	if (fault_strikes(bank, n, instructions_doubled) ||
	    (has_fault(bank, far_overcounted) && (traits & WORK_FAR)) ||
	    (has_fault(bank, faults_overcounted) && (traits & WORK_FAULTS)))
		return 2 * rate;
	return rate + (has_fault(bank, stores_overcounted) ? per_round[MODEL_STORES] : 0);
}

MODEL_FAULT(reference_cycles_slow, "D2", "model.intel.count.reference_pace",
	    "Reference cycles come at half the rate of the TSC");

MODEL_FAULT(
	all_count_half, "D1",
	"model.intel.context.batches,model.intel.context.blocking,model.intel.context.buffer,model.intel.context.inheritance,model.intel.context.notice,model.intel.context.resets,model.intel.context.sessions,model.intel.context.cpu_wide,model.intel.context.fetch,model.intel.context.life_cycle,model.intel.replay.exact",
	"Every counter counts half of a workload's events");

uint64_t bank_miscounted_rate(struct model_bank *bank, unsigned int n,
			      const struct model_stretch *stretch, uint64_t rate)
{
	const struct model_setting *setting = &bank->counter[n].setting;

	if (stands_still(bank, n))
		return 0;
	if (setting->event == MODEL_REFERENCE_CYCLES && has_fault(bank, reference_cycles_slow))
		return rate / 2;
	if (!stretch->work || setting->threshold || setting->edge)
		return rate;
	if (has_fault(bank, all_count_half))
		return rate / 2;
	if (stretch->work->intercepts)
		rate = miscounted_intercepts(bank, n, stretch, rate);
	if (!(setting->levels & BIT(stretch->level)))
		return rate;
	return miscounted_classes(bank, n, stretch, rate);
}

MODEL_FAULT(one_in_1000_lost, "D1", "model.*.count.instructions",
	    "One counter loses one event in 1,000");
MODEL_FAULT(one_in_million_lost, "D1", "model.*.count.long_run",
	    "One counter loses one event in a million");
MODEL_FAULT(run_rarely_over, "D12", "model.*.count.repeatable",
	    "One run in 100 counts one event too many");
MODEL_FAULT(run_rarely_under, "D12", "model.*.count.repeatable",
	    "One run in 100 counts one event too few");
MODEL_FAULT(carry_lost, "A3", "model.*.overflow.carry", "Counting does not carry out of bit 31");
MODEL_FAULT(host_work_counted, "I3", "model.*.count.long_run",
	    "After each million events, 5,000 foreign ones are added");
MODEL_FAULT(counter_borrowed, "I4", "model.*.count.repeatable",
	    "A counter misses one stretch of work in 30");

/* How many multiples of `every` the victim's total passes in this step. */
static uint64_t milestones(const struct model_bank *bank, uint64_t events, uint64_t every)
{
	return (bank->history.events % every + events) / every;
}

static uint64_t miscounted_total(const struct model_bank *bank, uint64_t events)
{
	if (has_fault(bank, one_in_1000_lost))
		return events - milestones(bank, events, 1000);
	if (has_fault(bank, one_in_million_lost))
		return events - milestones(bank, events, 1000000);
	if (has_fault(bank, host_work_counted))
		return events + 5000 * milestones(bank, events, 1000000);
	return events;
}

uint64_t bank_miscounted_step(struct model_bank *bank, unsigned int n,
			      const struct model_stretch *stretch, uint64_t instructions,
			      uint64_t events)
{
	struct model_core *core = bank->unit.core;
	struct model_counter *counter = &bank->counter[n];
	bool starts_job = stretch->work && !stretch->done;
	uint64_t counted;

	if (n != bank->victim || !events)
		return events;
	counted = miscounted_total(bank, events);
	bank->history.events += events;
	if (stretch->work && counter->setting.event == MODEL_INSTRUCTIONS)
		bank->history.intercepts += model_events_in(
			stretch, stretch->mix->per_round[MODEL_INTERCEPTS], instructions);
	if (bank->history.owes_event) {
		bank->history.owes_event = false;
		counted--;
	}
	if (starts_job && has_fault(bank, run_rarely_over) && fault_rarely(core, 100))
		counted++;
	if (starts_job && has_fault(bank, run_rarely_under) && fault_rarely(core, 100))
		counted--;
	if (stretch->work && has_fault(bank, counter_borrowed) && fault_rarely(core, 30))
		counted = 0;
	if (has_fault(bank, carry_lost) && (counter->value + counted) >> 32 == 1 &&
	    !(counter->value >> 32)) {
		counter->value = (counter->value + counted) & UINT32_MAX;
		counted = 0;
	}
	return counted;
}

MODEL_FAULT(counts_other_cpu, "I1", "model.*.isolate.counts",
	    "One CPU's counter counts the other CPUs' work too");
MODEL_FAULT(sibling_loads_leak, "I2", "model.*.isolate.siblings",
	    "Loads that one CPU counts are added to the same counter of another");

static void leak(struct model_counter *counter, const struct model_setting *setting,
		 const struct model_stretch *stretch, uint64_t instructions)
{
	set_value(counter, counter->value + model_events_in(stretch, bank_rate(setting, stretch),
							    instructions));
}

void bank_leak_work(struct model_bank *bank, const struct model_stretch *stretch,
		    uint64_t instructions)
{
	struct model_bank *peer = faulty_peer(bank, counts_other_cpu);
	struct model_bank *sibling = faulty_peer(bank, sibling_loads_leak);

	if (peer && (peer->running & BIT(peer->victim)))
		leak(&peer->counter[peer->victim], &peer->counter[peer->victim].setting, stretch,
		     instructions);
	for_each_bit(n, sibling ? bank->running & sibling->running : 0)
		if (bank->counter[n].setting.event == MODEL_LOADS)
			leak(&sibling->counter[n], &bank->counter[n].setting, stretch,
			     instructions);
}
