#include "kernel/assignment.h"

#include <string.h>

#include "arch/cpu.h"
#include "kernel/alarm.h"
#include "kernel/barrier.h"
#include "lib/memory.h"

#define RETRY_LIMIT 4

static struct outcome *outcomes[CPU_LIMIT];

void assignment_init_cpu(void *unused)
{
	unsigned int cpu = cpu_current();

	(void)unused;
	case_init_cpu();
	outcomes[cpu] = memory_alloc(sizeof(struct outcome), 1, machine.cpu[cpu].domain);
}

struct outcome *outcome_of(unsigned int cpu)
{
	return outcomes[cpu];
}

static uint64_t disturbances(struct pmu *pmu)
{
	uint64_t count = 0;

	return pmu && pmu->driver->disturbances && pmu->driver->disturbances(pmu, &count) ? count
											  : 0;
}

static void record(struct outcome *outcome, const struct case_state *state, uint64_t counters)
{
	const struct failure *failure = &state->failure;

	if (state->ending == ENDING_SKIPPED) {
		if (!outcome->skipped++)
			outcome->skip_reason = state->skip_reason;
		return;
	}
	outcome->ran_on |= counters;
	if (state->ending == ENDING_OPEN) {
		*(state->checks ? &outcome->passed : &outcome->empty) += 1;
		return;
	}
	outcome->failed_on |= failure->counter == NO_COUNTER ? UINT64_MAX : BIT(failure->counter);
	if (!outcome->failed && !(outcome->excused && failure->erratum))
		outcome->failure = *failure;
	else if (strcmp(outcome->failure.check, failure->check) != 0)
		outcome->other_failures++;
	*(failure->erratum ? &outcome->excused : &outcome->failed) += 1;
}

static void run_case(struct run *start)
{
	struct outcome *outcome = outcomes[start->cpu];
	struct case_state *state;
	uint64_t instance = (uint64_t)start->cpu << 24 | start->counter << 16 | start->event << 8 |
			    start->delivery;

	start->random = random_stream(start->test->name, instance);
	for (unsigned int retries = 0;; retries++) {
		uint64_t before = disturbances(start->pmu);

		state = case_attempt(start);
		if (state->ending != ENDING_FAILED || state->failure.comparison == SHOW_NOTHING ||
		    disturbances(start->pmu) == before)
			break;
		/* CPUs that work together cannot go again one by one. */
		if (retries == RETRY_LIMIT || start->test->scope == SCOPE_TOGETHER) {
			state->ending = ENDING_SKIPPED;
			phrase_set(&state->skip_reason, "an SMI disturbed every try");
			break;
		}
		outcome->retries++;
	}
	record(outcome, state,
	       start->counter == NO_COUNTER ? start->counters : BIT(start->counter));
}

static void run_each_delivery(struct run *run)
{
	const struct test *test = run->test;
	uint64_t caps = run->pmu ? run->pmu->caps : 0;

	run->delivery = DELIVER_NONE;
	if (test->needs & (CAN_INTERRUPT | CAN_NMI))
		run->delivery = test->needs & CAN_NMI ? DELIVER_NMI : DELIVER_VECTOR;
	run_case(run);
	if (test->each_delivery && run->delivery == DELIVER_VECTOR && (caps & CAN_NMI)) {
		run->delivery = DELIVER_NMI;
		run_case(run);
	}
}

uint64_t events_under_test(const struct test *test, const struct counter *counter)
{
	uint64_t steady = counter->events & STEADY_EVENTS;

	return test->each_counter ? steady & -steady : counter->events & test->each_counter_of;
}

void assignment_run(void *assignment)
{
	const struct assignment *asked = assignment;
	const struct test *test = asked->test;
	unsigned int cpu = cpu_current();
	struct pmu *pmu = asked->target->pmu[cpu];
	struct run run = {
		.test = test,
		.pmu = pmu,
		.cpu = cpu,
		.counters = pmu ? pmu->usable & ~asked->ruled_out : 0,
		.counter = NO_COUNTER,
		.event = EVENT_COUNT,
		.interrupts = dispatch_of(cpu),
		.cpus = asked->cpus,
		.ranks = cpuset_count(asked->cpus),
	};

	for (unsigned int word = 0; word <= cpu / 64; word++)
		run.rank += count_bits(asked->cpus->word[word] & low_bits(cpu - 64 * word));
	memset(outcomes[cpu], 0, offsetof(struct outcome, failure));
	notes_clear(&outcomes[cpu]->notes);
	if (pmu && (test->each_counter || test->each_counter_of)) {
		for_each_bit(n, run.counters & ~test->except_counters) {
			for_each_bit(event, events_under_test(test, &pmu->counter[n])) {
				run.counter = n;
				run.event = event;
				run_each_delivery(&run);
			}
		}
	} else {
		run_each_delivery(&run);
	}
	if (test->scope == SCOPE_TOGETHER)
		barrier_leave(asked->cpus);
	alarm_cancel(ALARM_WATCHDOG);
}
