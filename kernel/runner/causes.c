#include "kernel/runner/causes.h"

#include <string.h>

#include "kernel/runner/plan.h"
#include "lib/machine.h"
#include "lib/memory.h"

static const struct target *current_target;
static unsigned int current_index;

/* The dependencies that have failed by themselves, in the order in which they ran. */
static struct cause {
	unsigned int index;
	uint64_t on_any_cpu;
} * causes;
static unsigned int cause_count;

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the longest chain of `after` */
static void mark_dependencies(unsigned int index, bool *marked)
{
	for_each_dependency(other, index) {
		if (!marked[other]) {
			marked[other] = true;
			mark_dependencies(other, marked);
		}
	}
}

static void find_causes(void)
{
	bool marked[suite_size];

	if (!causes)
		causes = memory_alloc(suite_size * sizeof(*causes), 1, ANY_DOMAIN);
	memset(marked, 0, sizeof(marked));
	mark_dependencies(current_index, marked);
	for (const unsigned int *other = plan_order; *other != current_index; other++) {
		const struct test_history *past = &current_target->history[*other];
		enum stage stage = suite_tests[*other]->stage;

		if (!past->is_cause ||
		    !(marked[*other] || stage == STAGE_FOUNDATION || stage == STAGE_EXACTNESS))
			continue;
		causes[cause_count] = (struct cause){ .index = *other };
		for (unsigned int cpu = 0; cpu < machine.cpu_count; cpu++)
			causes[cause_count].on_any_cpu |= past->by_cpu[cpu].failed;
		cause_count++;
	}
}

void causes_prepare(const struct target *target, unsigned int index)
{
	current_target = target;
	current_index = index;
	target->history[index].is_cause = false;
	cause_count = 0;
	if (target->any_case_failed)
		find_causes();
}

static struct doubts doubts_from(const struct cause *cause, unsigned int cpu)
{
	const struct test *test = suite_tests[current_index], *failed = suite_tests[cause->index];
	struct failed_counters here = current_target->history[cause->index].by_cpu[cpu];
	struct doubts doubts = { here.failed, here.unusable };

	/* Where CPUs work together, or one stands for all, a failure does not say which is bad. */
	if (test->scope == SCOPE_TOGETHER || failed->scope == SCOPE_TOGETHER ||
	    failed->scope == SCOPE_ONE_CPU)
		doubts.suspect = cause->on_any_cpu;
	/* What the PMU says about itself can be checked on dead counters too. */
	if (failed->finds_dead && test->topic != TOPIC_DISCOVERY)
		doubts.ruled_out = here.failed;
	return doubts;
}

struct doubts causes_doubts(unsigned int cpu)
{
	struct doubts all = { 0 };

	for (const struct cause *cause = causes; cause < causes + cause_count; cause++) {
		struct doubts one = doubts_from(cause, cpu);

		all.suspect |= one.suspect;
		all.ruled_out |= one.ruled_out;
	}
	return all;
}

const struct test *causes_first(void)
{
	return cause_count ? suite_tests[causes->index] : NULL;
}

const struct test *causes_ruled_out_by(unsigned int cpu, uint64_t counters)
{
	const struct cause *cause = causes;

	while (!(doubts_from(cause, cpu).ruled_out & counters))
		cause++;
	return suite_tests[cause->index];
}

unsigned int causes_root(unsigned int cpu, const struct failure *failure)
{
	const struct cause *cause = causes;
	uint64_t counters = failure->counter == NO_COUNTER ? 0 : BIT(failure->counter);

	/* The check may name a good counter, which the test compared with a suspect one. */
	if (!(counters & causes_doubts(cpu).suspect))
		counters = UINT64_MAX;
	while (!(doubts_from(cause, cpu).suspect & counters))
		cause++;
	/* A wrong count, found earlier, is the less likely reason for a lost interrupt. */
	if (suite_tests[current_index]->topic == TOPIC_INTERRUPTS)
		for (const struct cause *other = cause; other < causes + cause_count; other++)
			if (suite_tests[other->index]->topic == TOPIC_INTERRUPTS &&
			    (doubts_from(other, cpu).suspect & counters))
				return other->index;
	return cause->index;
}

void causes_record(unsigned int cpu, struct failed_counters counters)
{
	struct test_history *history = &current_target->history[current_index];
	size_t size = machine.cpu_count * sizeof(*history->by_cpu);

	if (!counters.failed)
		return;
	if (!history->by_cpu)
		history->by_cpu = memory_alloc(size, 1, ANY_DOMAIN);
	if (!history->is_cause)
		memset(history->by_cpu, 0, size);
	history->is_cause = true;
	history->by_cpu[cpu] = counters;
}
