#include "kernel/runner/evidence.h"

#include <stdio.h>

#include "kernel/runner/suite.h"
#include "lib/glob.h"

/* These are in the area `count`, but a pass does not show that a counter counts. */
#define NOT_COUNTING                                                                  \
	"count.holds_value,count.no_event,count.unlisted_events,count.firmware_work," \
	"count.user_after_write"
#define DESCRIBING "discovery.*,pmceid.*,entry.*,platform.*,route.described"
/* Tests that a user must ask for, and whose skipping would leave the question open. */
#define MUST_DECIDE "soak.*"

/* What a pass shows of a PMU. The run needs a pass of the strongest kind that it includes. */
enum strength { SHOWS_NOTHING, SHOWS_PRESENCE, SHOWS_A_COUNTER, SHOWS_COUNTING };

static char missing[200];

static enum strength strength_of(const struct test *test)
{
	if (globs_match(DESCRIBING, test->name))
		return SHOWS_PRESENCE;
	if (globs_match("count.*", test->name) && !globs_match(NOT_COUNTING, test->name) &&
	    test->ground != GROUND_NONE)
		return SHOWS_COUNTING;
	return SHOWS_A_COUNTER;
}

static bool lacks_a_pass(const struct target *target)
{
	static const char *const kinds[] = { [SHOWS_PRESENCE] = "test",
					     [SHOWS_A_COUNTER] = "test of a counter",
					     [SHOWS_COUNTING] = "counting test" };
	enum strength needed = SHOWS_NOTHING, shown = SHOWS_NOTHING;

	for (unsigned int i = 0; i < suite_size && shown < SHOWS_COUNTING; i++) {
		enum strength strength =
			target->history[i].tried ? strength_of(suite_tests[i]) : SHOWS_NOTHING;

		needed = MAX(needed, strength);
		if (target->history[i].passed)
			shown = MAX(shown, strength);
	}
	if (shown < needed)
		snprintf(missing, sizeof(missing), "no %s of %s passed",
			 kinds[shown ? needed : SHOWS_PRESENCE], target->name);
	return shown < needed;
}

static bool has_a_dead_cpu(const struct target *target, unsigned int index)
{
	const struct test_history *history = &target->history[index];

	if (!history->is_cause || !suite_tests[index]->finds_dead)
		return false;
	for_each_cpu(cpu, &target->cpus) {
		uint64_t usable = target->pmu[cpu]->usable;

		if (usable && !(usable & ~history->by_cpu[cpu].failed)) {
			snprintf(missing, sizeof(missing), "every counter of %s on CPU %u is dead",
				 target->name, cpu);
			return true;
		}
	}
	return false;
}

static bool was_left_open(const struct target *target, unsigned int index)
{
	const struct test_history *history = &target->history[index];
	char name[TEST_NAME_LIMIT];

	if (!history->tried || history->decided ||
	    !globs_match(MUST_DECIDE, suite_tests[index]->name))
		return false;
	snprintf(missing, sizeof(missing), "%s was asked for, but it was skipped",
		 test_name(name, target, suite_tests[index]));
	return true;
}

const char *evidence_missing(const struct target *target)
{
	if (!target->driver || !target->tried)
		return NULL;
	if (lacks_a_pass(target))
		return missing;
	for (unsigned int i = 0; i < suite_size; i++)
		if (has_a_dead_cpu(target, i) || was_left_open(target, i))
			return missing;
	return NULL;
}
