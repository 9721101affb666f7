#include "tests/support/uses.h"

#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/runner/observer.h"
#include "kernel/runner/suite.h"
#include "lib/glob.h"
#include "lib/memory.h"

#define PROOFS 3

static const struct {
	const char *name;
	const char *rests_on; /* tests of which none may fail, or be left out by run= and skip= */
	const char *shown_by[PROOFS]; /* tests that must have passed, on every CPU */
	bool needs_exactness;	      /* so a deviation rules it out too */
} uses[USE_COUNT] = {
	[USE_COUNTING] = { "counting",
			   "count.*,control.*,masks.*,isolate.counts,isolate.registers,"
			   "register.width,register.controls,register.independent,state.idle,"
			   "cross.counts",
			   { "count.instructions", "count.together", "control.enables" } },
	[USE_SAMPLING] = { "sampling",
			   "count.alive,count.holds_value,register.width,control.enables,masks.*,"
			   "sample.*,overflow.*,loop.*,soak.*,isolate.interrupts,route.named_line,"
			   "route.own_cpu,line.level,line.interrupt,cross.interrupts,cross.long_absence",
			   { "sample.interrupt", "sample.balance", "sample.address" } },
	[USE_REPLAY] = { "record and replay",
			 "replay.*,count.alive,count.user_filter,count.branches,count.repeatable,"
			 "count.user_after_write,control.enables,masks.start_and_stop,"
			 "isolate.counts,sample.interrupt,sample.prompt",
			 { "replay.exact", "replay.skid", "count.branches" },
			 .needs_exactness = true },
};

static struct answers {
	bool counts; /* a test that needs CAN_COUNT has had a result */
	const char *failed[USE_COUNT], *deviated[USE_COUNT], *unfit;
	unsigned int shown[USE_COUNT]; /* a bit for each of shown_by */
	unsigned int at_once;
	char text[USE_COUNT][160];
} * answers; /* one for each target, allocated at the first result */

/* From the test that is running; each CPU writes only its own count. */
static uint8_t at_once[CPU_LIMIT];
static const char *volatile unfit;

void uses_counters_at_once(struct test_case *tc, unsigned int counters)
{
	at_once[tc->cpu] = counters;
}

void uses_unfit_for_replay(const char *reason)
{
	unfit = reason;
}

static bool passed_everywhere(const struct test_result *result)
{
	return result->result == RESULT_PASS &&
	       (result->test->scope == SCOPE_ONE_CPU ||
		cpuset_count(result->ran_on) == cpuset_count(&result->target->cpus));
}

static void note_for_use(struct answers *own, enum use use, const struct test_result *result)
{
	const char *name = result->test->name;
	bool failed = result->result > RESULT_SKIP;
	bool deviated = result->deviations && uses[use].needs_exactness;

	if ((failed || deviated) && globs_match(uses[use].rests_on, name)) {
		const char **first = failed ? &own->failed[use] : &own->deviated[use];

		*first = *first ? *first : name;
	}
	for (unsigned int i = 0; i < PROOFS; i++)
		if (!strcmp(name, uses[use].shown_by[i]) && passed_everywhere(result))
			own->shown[use] |= BIT(i);
}

static void note_result(const struct test_result *result)
{
	struct answers *own;

	if (!answers)
		answers = memory_alloc(target_count * sizeof(*answers), 1, ANY_DOMAIN);
	own = &answers[result->target - targets];
	own->counts |= (result->test->needs & CAN_COUNT) != 0;
	for (enum use use = 0; use < USE_COUNT; use++)
		note_for_use(own, use, result);
	if (unfit)
		own->unfit = unfit;
	unfit = NULL;
	if (strcmp(result->test->name, "count.together") != 0 || result->result == RESULT_SKIP)
		return;
	own->at_once = COUNTER_LIMIT;
	for_each_cpu(cpu, result->ran_on)
		own->at_once = MIN(own->at_once, at_once[cpu]);
	memset(at_once, 0, sizeof(at_once));
}

/* The first test whose result the use needs, and the run lacks; NULL if there is none. */
static const char *find_missing(const struct target *target, enum use use)
{
	unsigned int proof = lowest_bit(~answers[target - targets].shown[use]);

	if (proof < PROOFS)
		return uses[use].shown_by[proof];
	for (unsigned int i = 0; i < suite_size; i++) {
		const struct test *test = suite_tests[i];

		if (!target->history[i].tried && !test->wanted && test_applies(target, test) &&
		    globs_match(uses[use].rests_on, test->name))
			return test->name;
	}
	return NULL;
}

static void decide(const struct target *target, enum use use)
{
	struct answers *own = &answers[target - targets];
	const size_t size = sizeof(own->text[use]);
	const char *pmu = target->name, *missing = find_missing(target, use);
	const struct workaround *workaround = target_workaround(target, NULL);
	char *text = own->text[use];

	if (own->failed[use])
		snprintf(text, size, "no: %s.%s failed", pmu, own->failed[use]);
	else if (workaround) /* a user's driver will not have it */
		snprintf(text, size, "no: the fault that %s.%s shows needs a workaround", pmu,
			 workaround->shown_by);
	else if (own->deviated[use])
		snprintf(text, size, "no: %s.%s has a deviation", pmu, own->deviated[use]);
	else if (use == USE_REPLAY && own->unfit)
		snprintf(text, size, "no: %s", own->unfit);
	else if (missing)
		snprintf(text, size, "unknown: %s.%s did not run", pmu, missing);
	else
		snprintf(text, size, "yes: its tests passed");
}

static bool has_answers(const struct target *target)
{
	return answers && answers[target - targets].counts;
}

static void decide_all(void)
{
	for_each_target(target)
		for (enum use use = 0; has_answers(target) && use < USE_COUNT; use++)
			decide(target, use);
}

/* Only the boot CPU may format text, so the answers are made before the test that reads them. */
static void prepare_answers(const struct test_start *start)
{
	if (start->test->mandatory)
		decide_all();
}

const char *uses_answer(const struct target *target, enum use use)
{
	return has_answers(target) ? answers[target - targets].text[use] : NULL;
}

static void report_uses(void)
{
	decide_all();
	for_each_target(target) {
		unsigned int together = has_answers(target) ? answers[target - targets].at_once : 0;

		for (enum use use = 0; has_answers(target) && use < USE_COUNT; use++)
			report_comment("use", "%s: %s: %s", target->name, uses[use].name,
				       uses_answer(target, use));
		if (together)
			report_comment("use", "%s: several counters: %s: %u work at once",
				       target->name, together > 1 ? "yes" : "no", together);
	}
}

OBSERVER(.test_starts = prepare_answers, .test_ended = note_result, .summary = report_uses);
