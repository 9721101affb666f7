#include "tests/support/uses.h"

#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/runner/observer.h"
#include "kernel/runner/target.h"
#include "lib/glob.h"
#include "lib/memory.h"

static const struct use {
	const char *name;
	const char *ruled_out_by; /* tests whose failure rules it out */
	const char *shown_by[3];  /* tests that must have passed */
} uses[] = {
	{ "counting",
	  "count.*,control.*,isolate.counts,isolate.registers,register.width,state.idle",
	  { "count.instructions", "count.together", "control.enables" } },
	{ "sampling",
	  "count.alive,count.holds_value,register.width,sample.*,overflow.*,loop.*,soak.*",
	  { "sample.interrupt", "sample.balance", "sample.address" } },
	{ "record and replay",
	  "replay.*,count.alive,count.user_filter,count.branches,count.repeatable,isolate.counts,"
	  "sample.interrupt,sample.prompt",
	  { "replay.exact", "replay.skid", "count.branches" } },
};

enum { REPLAY = 2, USES = ARRAY_SIZE(uses) };

static struct answers {
	const char *pmu;
	const char *failed[USES], *unfit;
	unsigned int shown[USES]; /* a bit for each of shown_by */
	unsigned int at_once;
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

static void note_result(const struct test_result *result)
{
	const char *name = result->test->name;
	struct answers *own;

	if (!(result->test->needs & CAN_COUNT))
		return;
	if (!answers)
		answers = memory_alloc(target_count * sizeof(*answers), 1, ANY_DOMAIN);
	own = answers;
	while (own->pmu && own->pmu != result->pmu)
		own++;
	own->pmu = result->pmu;
	for (unsigned int use = 0; use < USES; use++) {
		if (result->result > RESULT_SKIP && !own->failed[use] &&
		    globs_match(uses[use].ruled_out_by, name))
			own->failed[use] = name;
		for (size_t i = 0; i < ARRAY_SIZE(uses[use].shown_by); i++)
			if (result->result == RESULT_PASS && !strcmp(name, uses[use].shown_by[i]))
				own->shown[use] |= BIT(i);
	}
	if (unfit)
		own->unfit = unfit;
	unfit = NULL;
	if (strcmp(name, "count.together") != 0 || result->result == RESULT_SKIP)
		return;
	own->at_once = COUNTER_LIMIT;
	for_each_cpu(cpu, result->ran_on)
		own->at_once = MIN(own->at_once, at_once[cpu]);
	memset(at_once, 0, sizeof(at_once));
}

static void report_use(const struct answers *own, unsigned int use)
{
	unsigned int missing = lowest_bit(~own->shown[use]);
	char answer[200];

	if (own->failed[use])
		snprintf(answer, sizeof(answer), "no: %s.%s failed", own->pmu, own->failed[use]);
	else if (use == REPLAY && own->unfit)
		snprintf(answer, sizeof(answer), "no: %s", own->unfit);
	else if (missing < ARRAY_SIZE(uses[use].shown_by))
		snprintf(answer, sizeof(answer), "unknown: %s.%s did not run", own->pmu,
			 uses[use].shown_by[missing]);
	else
		snprintf(answer, sizeof(answer), "yes: its tests passed");
	report_comment("use", "%s: %s: %s", own->pmu, uses[use].name, answer);
}

static void report_uses(void)
{
	if (!answers)
		return;
	for (const struct answers *own = answers; own < answers + target_count && own->pmu; own++) {
		for (unsigned int use = 0; use < USES; use++)
			report_use(own, use);
		if (own->at_once)
			report_comment("use", "%s: several counters: %s: %u work at once", own->pmu,
				       own->at_once > 1 ? "yes" : "no", own->at_once);
	}
}

OBSERVER(.test_ended = note_result, .summary = report_uses);
