/*
 * The ways in which a healthy core counts inexactly: what the Arm ARM allows under "A reasonable
 * degree of inaccuracy", and published errata. No source gives amounts, so those are ours.
 */
#include "drivers/model/armv8/pmuv3.h"
#include "drivers/model/core/shape.h"

#define LARGEST_SLIP	  2
#define CYCLES_IN_STEP	  16
#define FREEZE_OVERRUN	  5
#define STRAY_BRANCH_RATE 512 /* one in so many branches */
#define DROP_RATE	  8   /* one in so many interrupts */

MODEL_SHAPE(armv8_inexact_gates, "Starting and stopping a counter adds or drops up to 2 events");
MODEL_SHAPE(armv8_inexact_levels, "A change of exception level is charged to either level");
/* Arm ARM, BR_RETIRED: before PMUv3p9, a core chooses whether an ISB is a branch. */
MODEL_SHAPE(armv8_isb_branch, "The ISB after each register write counts as a branch");
/* Arm ARM: "there is no requirement that the count increments between two such reads". */
MODEL_SHAPE(armv8_cycle_steps, "The cycle counter advances 16 cycles at a time");
/* The Arm ARM's own example of an acceptable inaccuracy. */
MODEL_SHAPE(armv8_interrupt_drops, "Now and then an interrupt makes a counter drop one branch");
/* Arm ARM, "Freezing on PMU overflow": events at about the time of the overflow may be counted. */
MODEL_SHAPE(armv8_late_freeze, "A few cycles are counted after the overflow that freezes them");

static uint64_t dice(struct pmuv3 *pmu, uint64_t sides)
{
	return random_below(&pmu->unit.core->random, sides);
}

static enum model_event event_on(const struct pmuv3 *pmu, unsigned int n)
{
	return pmu->counters.counter[n].setting.event;
}

static bool counts_at(const struct pmuv3 *pmu, unsigned int n, enum level level)
{
	return pmu->counters.counter[n].setting.levels & BIT(level);
}

/* Only a counter that counts the code around its start sees that edge. */
static void slip_at_start(struct pmuv3 *pmu, uint64_t started, enum level level)
{
	for_each_bit(n, started)
		if (event_on(pmu, n) == MODEL_INSTRUCTIONS && counts_at(pmu, n, level))
			pmu->inexact.slip[n] = (int)dice(pmu, 2 * LARGEST_SLIP + 1) - LARGEST_SLIP;
}

/* What the lower level gains, the kernel loses. */
static void slip_at_entry(struct pmuv3 *pmu, enum level lower)
{
	int moved = (int)dice(pmu, 3) - 1;

	for_each_bit(n, pmu->counters.running)
		if (event_on(pmu, n) == MODEL_INSTRUCTIONS)
			pmu->inexact.slip[n] += moved * (counts_at(pmu, n, lower) -
							 counts_at(pmu, n, LEVEL_KERNEL));
}

static uint64_t advance(struct model_counters *counters, const struct model_stream *stream,
			uint64_t instructions)
{
	struct pmuv3 *pmu = container_of(counters, struct pmuv3, counters);
	struct pmuv3_inexact *inexact = &pmu->inexact;

	if (inexact->started && shape_chosen(armv8_inexact_gates))
		slip_at_start(pmu, inexact->started & counters->running, stream->level);
	if (inexact->level == LEVEL_KERNEL && stream->level != LEVEL_KERNEL &&
	    shape_chosen(armv8_inexact_levels))
		slip_at_entry(pmu, stream->level);
	inexact->started = 0;
	inexact->level = stream->level;
	return inexact->exact.advance(counters, stream, instructions);
}

static void update_running(struct model_counters *counters, enum model_gate changed)
{
	struct pmuv3_inexact *inexact = &container_of(counters, struct pmuv3, counters)->inexact;
	uint64_t ran = counters->running;

	inexact->exact.update_running(counters, changed);
	inexact->started |= counters->running & ~ran;
	for_each_bit(n, ran & ~counters->running)
		inexact->slip[n] = 0;
}

/* One for every `rate` events, spread at random. */
static uint64_t share_of(struct pmuv3 *pmu, uint64_t events, uint64_t rate)
{
	return (events + dice(pmu, rate)) / rate;
}

static uint64_t with_errata(struct pmuv3 *pmu, unsigned int n, const struct model_stream *stream,
			    uint64_t instructions, uint64_t events)
{
	uint64_t branches =
		model_events_in(stream, stream->mix->per_block[MODEL_BRANCHES], instructions);

	if (pmu->core == PMUV3_CORTEX_A53 && event_on(pmu, n) == MODEL_INSTRUCTIONS)
		return events + share_of(pmu, branches, 2);
	if ((pmu->core == PMUV3_KRYO_SILVER || pmu->core == PMUV3_CORTEX_A520) &&
	    event_on(pmu, n) == MODEL_BRANCHES)
		return events + share_of(pmu, branches, STRAY_BRANCH_RATE);
	if (pmu->core == PMUV3_AMPERE_ONE && event_on(pmu, n) == MODEL_LOADS)
		return events - share_of(pmu, events, 4);
	return events;
}

static uint64_t events_in(struct model_counters *counters, unsigned int n,
			  const struct model_stream *stream, uint64_t instructions)
{
	struct pmuv3 *pmu = container_of(counters, struct pmuv3, counters);
	struct pmuv3_inexact *inexact = &pmu->inexact;
	uint64_t events = inexact->exact.events_in(counters, n, stream, instructions);
	int64_t slip = MAX((int64_t)inexact->slip[n], -(int64_t)events);

	if (!events)
		return 0;
	if (n == PMUV3_CYCLES && shape_chosen(armv8_cycle_steps)) {
		events += inexact->unshown_cycles;
		inexact->unshown_cycles = events % CYCLES_IN_STEP;
		return events - inexact->unshown_cycles;
	}
	inexact->slip[n] -= (int)slip;
	return with_errata(pmu, n, stream, instructions, events) + slip;
}

void pmuv3_count_isb(struct pmuv3 *pmu, enum level level)
{
	if (!pmu->inexact.isb_is_branch)
		return;
	for_each_bit(n, pmu->counters.running)
		if (event_on(pmu, n) == MODEL_BRANCHES)
			model_counters_count(&pmu->counters, n, level, 1);
}

void pmuv3_disturb_by_interrupt(struct pmuv3 *pmu)
{
	if (!shape_chosen(armv8_interrupt_drops) || dice(pmu, DROP_RATE))
		return;
	for_each_bit(n, pmu->counters.running) {
		struct model_counter *counter = &pmu->counters.counter[n];

		/* A branch that made it wrap was counted, and stays so. */
		if (event_on(pmu, n) == MODEL_BRANCHES && counter->setting.levels &&
		    (uint32_t)counter->value)
			model_counter_set(counter, counter->value - 1);
	}
}

void pmuv3_overrun_freeze(struct pmuv3 *pmu, uint64_t freezing)
{
	if (!shape_chosen(armv8_late_freeze))
		return;
	for_each_bit(n, freezing & pmu->counters.running)
		if (event_on(pmu, n) == MODEL_CYCLES && counts_at(pmu, n, pmu->inexact.level))
			model_counter_set(&pmu->counters.counter[n],
					  pmu->counters.counter[n].value + FREEZE_OVERRUN);
}

void pmuv3_choose_inexactness(struct pmuv3 *pmu)
{
	struct model_counters_impl *impl = &pmu->counters.impl;

	pmu->inexact.isb_is_branch = shape_chosen(armv8_isb_branch) && pmu->version < PMUV3_P9;
	if (pmu->core == PMUV3_PLAIN_CORE && !shape_chosen(armv8_inexact_gates) &&
	    !shape_chosen(armv8_inexact_levels) && !shape_chosen(armv8_cycle_steps) &&
	    !shape_chosen(armv8_interrupt_drops) && !shape_chosen(armv8_late_freeze))
		return;
	pmu->inexact.exact = *impl;
	impl->advance = advance;
	impl->update_running = update_running;
	impl->events_in = events_in;
}
