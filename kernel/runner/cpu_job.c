#include "kernel/runner/cpu_job.h"

#include <string.h>

#include "arch/cpu.h"
#include "kernel/alarm.h"
#include "kernel/runner/barrier.h"
#include "kernel/runner/case.h"
#include "kernel/runner/notes.h"
#include "lib/memory.h"

#define RETRY_LIMIT 4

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

/* How often firmware has interrupted this CPU; 0 if the driver cannot tell. */
static uint64_t disturbances(struct pmu *pmu)
{
	uint64_t count = 0;

	return pmu && pmu->driver->disturbances && pmu->driver->disturbances(pmu, &count) ? count
											  : 0;
}

static void record(struct cpu_result *result, const struct case_state *state, uint64_t counters)
{
	const struct failure *failure = &state->failure;

	if (state->status == CASE_SKIPPED) {
		if (!result->skipped++)
			result->skip_reason = state->skip_reason;
		return;
	}
	result->ran_on |= counters;
	if (state->status == CASE_OK) {
		*(state->checks ? &result->passed : &result->empty) += 1;
		return;
	}
	result->failed_on |= failure->counter == NO_COUNTER ? UINT64_MAX : BIT(failure->counter);
	if (!result->failed && !(result->known && failure->erratum))
		result->failure = *failure;
	else if (strcmp(result->failure.check, failure->check) != 0)
		result->other_failures++;
	*(failure->erratum ? &result->known : &result->failed) += 1;
}

static void run_case(struct test_case *start)
{
	struct cpu_result *result = results[start->cpu];
	struct case_state *state;
	uint64_t instance = (uint64_t)start->cpu << 24 | start->counter << 16 | start->event << 8 |
			    start->delivery;

	start->random = random_stream(start->test->name, instance);
	for (unsigned int retries = 0;; retries++) {
		uint64_t before = disturbances(start->pmu);

		state = case_attempt(start);
		if (state->status != CASE_FAILED || state->failure.comparison == SHOW_NOTHING ||
		    state->failure.io_error.pmu || disturbances(start->pmu) == before)
			break;
		/* One CPU cannot repeat a case that all CPUs run together. */
		if (retries == RETRY_LIMIT || start->test->scope == SCOPE_TOGETHER) {
			state->status = CASE_SKIPPED;
			deferred_format_set(&state->skip_reason, "an SMI disturbed every attempt");
			break;
		}
		result->retries++;
	}
	record(result, state, start->counter == NO_COUNTER ? start->counters : BIT(start->counter));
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
		.counters = pmu ? pmu->usable & ~job->ruled_out : 0,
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
