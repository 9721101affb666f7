#include "kernel/runner/cpu_job.h"

#include <string.h>

#include "arch/cpu.h"
#include "kernel/alarm.h"
#include "kernel/runner/barrier.h"
#include "kernel/runner/case.h"
#include "kernel/runner/causes.h"
#include "kernel/runner/notes.h"
#include "lib/memory.h"

#define RETRY_LIMIT 4
/* Where SMIs cannot be counted: the events that one may add, and the retries that it earns. */
#define SHORTEST_SMI	   500
#define LONGEST_SMI	   BIT(24)
#define UNSEEN_RETRY_LIMIT 2

static struct cpu_result *results[CPU_LIMIT];

void cpu_job_init_cpu(void *unused)
{
	unsigned int cpu = cpu_current();

	(void)unused;
	case_init_cpu();
	notes_init_cpu(cpu);
	results[cpu] = memory_alloc(sizeof(struct cpu_result), 1, machine.cpu[cpu].domain);
}

const struct cpu_result *cpu_job_result(unsigned int cpu)
{
	return results[cpu];
}

static void record(struct cpu_result *result, const struct test_case *start,
		   const struct case_state *state)
{
	const struct failure *failure = &state->failure;
	uint64_t counters = failure->counter == NO_COUNTER ? UINT64_MAX : BIT(failure->counter);

	if (state->status == CASE_SKIPPED) {
		if (!result->skipped++)
			result->skip_reason = state->skip_reason;
		return;
	}
	if (state->status == CASE_OK) {
		*(state->checks ? &result->passed : &result->empty) += 1;
		return;
	}
	result->failed_on |= counters;
	if (!failure->follows) {
		result->own.failed |= counters;
		if (failure->mishap == MISHAP_HANG ||
		    (failure->io_error.pmu && start->test->stage == STAGE_FOUNDATION))
			result->own.unusable |= counters;
	} else if (failure->mishap) {
		result->spare_suspects = true;
	}
	if (result->failed && strcmp(result->failure.check, failure->check) != 0)
		result->other_failures++;
	if (!result->failed++ || failure_rank(failure) > failure_rank(&result->failure)) {
		result->failure = *failure;
		result->failed_case = *start;
	}
}

/*
 * An SMI adds events, and on Intel its return may start stopped counters. So a counter may wrap
 * before its interrupt is unmasked. But an SMI raises no trap, and holds back no interrupt.
 */
static bool smi_may_explain(const struct case_state *state)
{
	const struct failure *failure = &state->failure;

	if (state->status != CASE_FAILED)
		return state->deviated && case_was_disturbed(state);
	return failure->comparison != SHOW_NOTHING && failure->comparison != SHOW_TRAPS &&
	       (failure->mishap == MISHAP_LOST_INTERRUPT
			? state->smi_before_wait
			: !failure->mishap && case_was_disturbed(state));
}

static bool fell_short(const struct case_state *state)
{
	return state->status == CASE_FAILED && state->failure.comparison == SHOW_NUMBERS &&
	       state->failure.observed < state->failure.least;
}

/* An SMI in the count that is subtracted takes the difference below 0. */
static bool looks_like_smi(const struct case_state *state)
{
	uint64_t excess = state->failure.observed - state->failure.most;

	excess = MIN(excess, -excess);
	return state->status == CASE_FAILED && state->smi_unseen && !state->failure.mishap &&
	       excess >= SHORTEST_SMI && excess <= LONGEST_SMI;
}

/* An excess that comes in every attempt is the machine's fault. */
static struct case_state *attempt_past_unseen_smis(const struct test_case *start, bool suspect)
{
	struct case_state *state = case_attempt(start, suspect);
	unsigned int retries = 0;

	if (start->test->scope == SCOPE_TOGETHER)
		return state;
	for (; retries < UNSEEN_RETRY_LIMIT && looks_like_smi(state); retries++)
		state = case_attempt(start, suspect);
	if (state->status != CASE_FAILED)
		results[start->cpu]->retries += retries;
	return state;
}

/* Repeats the case while an SMI may be why it missed. */
static struct case_state *attempt_undisturbed(const struct test_case *start, bool suspect)
{
	struct notes *notes = notes_of(start->cpu);
	struct deviation_mark mark;
	struct case_state *state;
	bool always_short = true;

	notes_mark_deviations(notes, &mark);
	for (unsigned int retries = 0;; retries++) {
		state = attempt_past_unseen_smis(start, suspect);
		if (!smi_may_explain(state))
			return state;
		/* Added events can shrink a difference of two counts, but not time after time. */
		always_short &= fell_short(state) || state->lost_interrupt;
		if (retries == RETRY_LIMIT && (always_short || state->status != CASE_FAILED))
			return state;
		notes_drop_deviations_since(notes, &mark);
		/* One CPU cannot repeat a case that all CPUs run together. */
		if (retries == RETRY_LIMIT || start->test->scope == SCOPE_TOGETHER)
			break;
		results[start->cpu]->retries++;
	}
	state->status = CASE_SKIPPED;
	deferred_format_set(&state->skip_reason, "an SMI disturbed every attempt");
	return state;
}

/* Repeats the case while the same small miss comes back. The first attempt's deviations stand. */
static struct case_state *attempt(struct test_case *start, bool suspect)
{
	struct notes *notes = notes_of(start->cpu);
	struct deviation_mark before, after_first;
	struct case_state *state;

	start->miss.sightings = 0;
	notes_mark_deviations(notes, &before);
	state = attempt_undisturbed(start, suspect);
	notes_mark_deviations(notes, &after_first);
	while (state->status == CASE_OK && state->saw_miss &&
	       state->tc.miss.sightings < SIGHTINGS_OF_A_FAULT) {
		start->miss = state->tc.miss;
		state = attempt_undisturbed(start, suspect);
		if (state->saw_miss)
			notes_drop_deviations_since(
				notes, state->status == CASE_FAILED ? &before : &after_first);
	}
	return state;
}

static bool can_do_without(const struct test_case *tc, uint64_t counters)
{
	return (tc->counter == NO_COUNTER || !(counters & BIT(tc->counter))) &&
	       count_bits(tc->counters & ~counters) >= MAX(tc->test->min_counters, 1U);
}

/* Whether the suspect counters can add anything to the attempt that did without them. */
static bool is_worth_repeating(const struct test_case *start, const struct case_state *state)
{
	if (state->status == CASE_FAILED || start->test->scope == SCOPE_TOGETHER)
		return false;
	return start->counter == NO_COUNTER || state->status == CASE_SKIPPED || !state->checks;
}

/*
 * A case ends at its first failure, so a counter that is known to be faulty would hide a second
 * fault. The case therefore runs without such counters first, and only then with them.
 */
static void run_case(struct test_case *start)
{
	struct cpu_result *result = results[start->cpu];
	uint64_t all = start->counters,
		 own = start->counter == NO_COUNTER ? all : BIT(start->counter);
	uint64_t suspects = causes_doubts(start->cpu).suspect & (all ? all : UINT64_MAX);
	uint64_t instance = (uint64_t)start->cpu << 24 | start->counter << 16 | start->event << 8 |
			    start->delivery;
	struct case_state *state = NULL;
	uint64_t ran_on = 0;

	start->random = random_stream(start->test->name, instance);
	if (!suspects || can_do_without(start, suspects)) {
		start->counters = all & ~suspects;
		state = attempt(start, false);
		ran_on = own & ~suspects;
	}
	if (suspects && !result->spare_suspects && (!state || is_worth_repeating(start, state))) {
		result->passed += state && state->status == CASE_OK && state->checks;
		start->counters = all;
		state = attempt(start, true);
		ran_on = own;
	}
	if (!state)
		return;
	if (state->status != CASE_SKIPPED)
		result->ran_on |= ran_on;
	record(result, start, state);
	start->counters = all;
}

static void run_each_delivery(struct test_case *tc)
{
	const struct test *test = tc->test;
	uint64_t caps = tc->pmu ? tc->pmu->caps : 0;

	tc->delivery = DELIVER_NONE;
	if (test->needs & (CAN_INTERRUPT | CAN_NMI))
		tc->delivery = test->needs & CAN_NMI ? DELIVER_NMI : DELIVER_VECTOR;
	run_case(tc);
	if (test->each_delivery && tc->delivery == DELIVER_VECTOR && (caps & CAN_NMI)) {
		tc->delivery = DELIVER_NMI;
		run_case(tc);
	}
}

uint64_t cpu_job_events(const struct test *test, const struct counter *counter)
{
	uint64_t steady = counter->events & STEADY_EVENTS;

	return test->each_counter ? steady & -steady : counter->events & test->each_counter_of;
}

void cpu_job_run(void *context)
{
	const struct cpu_job *job = context;
	const struct test *test = job->test;
	unsigned int cpu = cpu_current();
	struct pmu *pmu = job->target->pmu[cpu];
	struct test_case tc = {
		.test = test,
		.pmu = pmu,
		.cpu = cpu,
		.counters = pmu ? pmu->usable & ~causes_doubts(cpu).ruled_out : 0,
		.counter = NO_COUNTER,
		.event = EVENT_COUNT,
		.interrupts = pmu_irq_of(cpu),
		.cpus = job->cpus,
		.ranks = cpuset_count(job->cpus),
	};

	for (unsigned int word = 0; word <= cpu / 64; word++)
		tc.rank += count_bits(job->cpus->word[word] & low_bits(cpu - 64 * word));
	memset(results[cpu], 0, offsetof(struct cpu_result, failure));
	notes_clear(notes_of(cpu));
	if (pmu && (test->each_counter || test->each_counter_of)) {
		for_each_bit(n, tc.counters & ~test->except_counters) {
			for_each_bit(event, cpu_job_events(test, &pmu->counter[n])) {
				tc.counter = n;
				tc.event = event;
				run_each_delivery(&tc);
			}
		}
	} else {
		run_each_delivery(&tc);
	}
	if (test->scope == SCOPE_TOGETHER)
		barrier_leave(job->cpus);
	alarm_cancel(ALARM_WATCHDOG);
}
