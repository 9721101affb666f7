#include "kernel/runner/test_run.h"

#include <stdio.h>
#include <string.h>

#include "kernel/cpus.h"
#include "kernel/runner/barrier.h"
#include "kernel/runner/causes.h"
#include "kernel/runner/cpu_job.h"
#include "kernel/runner/eligibility.h"
#include "kernel/runner/models.h"
#include "kernel/runner/notes.h"
#include "kernel/runner/observer.h"
#include "kernel/runner/plan.h"
#include "lib/glob.h"
#include "lib/options.h"

/* The result while it is being collected, and the memory that it points to. */
struct test_run {
	struct cpu_job job;
	struct test_result result;
	char name[TEST_NAME_LIMIT];
	struct cpuset asked, answered, ran_on, failed_on;
	unsigned int passed, empty; /* cases */
	bool a_case_skipped;
	char skip_reason[400];
};

static const char *xfail_globs;

OPTION(.name = "xfail", .form = "GLOB,...", .parse = option_list, .store = &xfail_globs,
       .help = "Tests that are known to fail; they, and the failures that follow them, are reported as TODO. Default: none");

static const struct failure lost_cpu = {
	.check = "the CPU was lost: it hung with interrupts masked",
	.mishap = MISHAP_LOST_CPU,
	.counter = NO_COUNTER,
	.event = EVENT_COUNT,
};

static const struct failure lost_machine = {
	.check = "the machine reset or froze in this test, in two earlier boots",
	.mishap = MISHAP_LOST_MACHINE,
	.counter = NO_COUNTER,
	.event = EVENT_COUNT,
};

static void add_failure(struct test_run *run, unsigned int cpu, const struct failure *failure)
{
	struct failure_group *group = &run->result.failures;

	cpuset_add(&run->ran_on, cpu);
	cpuset_add(&run->failed_on, cpu);
	if (group->shown && strcmp(group->shown->check, failure->check) != 0)
		group->others++;
	if (!group->shown || failure_rank(failure) > failure_rank(group->shown)) {
		group->shown = failure;
		group->cpu = cpu;
	}
}

static void add_cpu_result(struct test_run *run, unsigned int cpu)
{
	const struct cpu_result *own = cpu_job_result(cpu);
	struct failure_group *group = &run->result.failures;
	/* Earlier failures may have left a test nothing to check, which is no error of its own. */
	unsigned int empty = causes_first() ? 0 : own->empty;

	if (own->empty && !empty && !*run->skip_reason)
		snprintf(run->skip_reason, sizeof(run->skip_reason), "%s.%s failed",
			 run->result.pmu, causes_first()->name);
	cpuset_add(&run->answered, cpu);
	if (own->passed || empty)
		cpuset_add(&run->ran_on, cpu);
	if (own->failed)
		add_failure(run, cpu, &own->failure);
	if (own->skipped && !run->a_case_skipped) {
		run->a_case_skipped = true;
		deferred_format_print(&own->skip_reason, run->skip_reason,
				      sizeof(run->skip_reason));
	}
	run->passed += own->passed;
	run->empty += empty;
	run->result.deviations = MAX(run->result.deviations, notes_of(cpu)->deviations);
	run->result.retries += own->retries;
	group->counters_run |= own->ran_on;
	group->counters_failed |= own->failed_on;
	group->others += own->other_failures;
}

static void run_on_cpus(struct test_run *run)
{
	const struct test *test = run->job.test;
	struct cpuset lost = { 0 };

	if (test->scope == SCOPE_TOGETHER) {
		barrier_reset();
		cpus_run(&run->asked, cpu_job_run, &run->job, &lost);
	} else if (test->scope == SCOPE_IN_TURN || test->stage == STAGE_FOUNDATION ||
		   run->job.target->cpus_interfere) {
		/* Foundation tests come before we know whether CPUs count each other's work. */
		cpus_run_in_turn(&run->asked, cpu_job_run, &run->job, &lost);
	} else {
		cpus_run(&run->asked, cpu_job_run, &run->job, &lost);
	}
	for_each_cpu(cpu, &lost)
		add_failure(run, cpu, &lost_cpu);
	for_each_cpu(cpu, &run->asked)
		if (!cpuset_has(&lost, cpu))
			add_cpu_result(run, cpu);
}

static bool lost_a_cpu(const struct test_result *result)
{
	return result->failures.shown == &lost_cpu || result->failures.shown == &lost_machine;
}

static enum result judge(struct test_run *run)
{
	struct test_result *result = &run->result;
	const struct failure *shown = result->failures.shown;

	result->in_xfail = globs_match(xfail_globs, run->name) && !result->test->mandatory &&
			   !lost_a_cpu(result);
	if (shown && shown->follows) {
		unsigned int root = causes_root(result->failures.cpu, shown);

		result->follows = suite_tests[root];
		if (result->target->history[root].is_known)
			return RESULT_KNOWN;
	}
	if (shown)
		return shown->erratum || result->in_xfail ? RESULT_KNOWN : RESULT_FAIL;
	if (run->empty)
		return RESULT_ERROR;
	return run->passed ? RESULT_PASS : RESULT_SKIP;
}

static void record(struct target *target, struct test_history *history, struct test_result *result)
{
	bool bad = result->result == RESULT_FAIL || result->result == RESULT_ERROR;
	unsigned int rank = 1 + (result->failures.shown ? failure_rank(result->failures.shown) : 0);

	result->is_new_failure = bad && rank > history->worst;
	if (result->is_new_failure)
		history->worst = rank;
	for_each_cpu(cpu, result->answered)
		causes_record(cpu, cpu_job_result(cpu)->own);
	history->is_known = result->result == RESULT_KNOWN;
	history->tried = true;
	history->decided |= result->result != RESULT_SKIP;
	history->passed |= result->result == RESULT_PASS;
	target->any_case_failed |= result->failures.shown != NULL;
	target->tried = true;
	target->decided |= result->result != RESULT_SKIP;
	target->inexcusable |=
		lost_a_cpu(result) || (result->failures.shown && result->test->mandatory);
	target->failed |= result->result == RESULT_FAIL;
	if (result->result == RESULT_ERROR && !target->first_empty)
		target->first_empty = result->test;
}

static void prepare(struct test_run *run, const struct target *target, const struct test *test)
{
	*run = (struct test_run){
		.job = { .target = target, .test = test, .cpus = &run->asked },
		.result = { .name = run->name,
			    .pmu = target->name,
			    .target = target,
			    .test = test,
			    .asked = &run->asked,
			    .ran_on = &run->ran_on,
			    .failed_on = &run->failed_on,
			    .answered = &run->answered,
			    .skip_reason = run->skip_reason },
	};
	test_name(run->name, target, test);
}

/* Such a test runs even if it is not selected, and then has no result of its own. */
static bool others_need(const struct target *target, const struct test *test)
{
	if (test->stage == STAGE_EDGES)
		return test_applies(target, test) && !plan_skips(target, test);
	return test->stage == STAGE_ISOLATION && test_applies(target, test);
}

bool test_run_is_wanted(const struct target *target, const struct test *test)
{
	return plan_selects(target, test) || others_need(target, test);
}

bool test_run_is_reported(const struct target *target, const struct test *test)
{
	char name[TEST_NAME_LIMIT];

	if (!plan_skips(target, test))
		return plan_selects(target, test);
	return plan_asks_for(target, test) &&
	       globs_match(xfail_globs, test_name(name, target, test));
}

/* A known hang keeps its line, so that it is not forgotten. The verdict does not count it. */
static const struct test_result *leave_out(struct test_run *run, const struct target *target,
					   const struct test *test)
{
	if (!plan_skips(target, test) || !test_run_is_reported(target, test))
		return NULL;
	prepare(run, target, test);
	snprintf(run->skip_reason, sizeof(run->skip_reason), "skip= and xfail= list it");
	run->result.result = RESULT_SKIP;
	return &run->result;
}

const struct test_result *test_run(struct target *target, unsigned int index)
{
	static struct test_run run;
	const struct test *test = suite_tests[index];
	bool selected = plan_selects(target, test);

	if (!selected && !others_need(target, test))
		return leave_out(&run, target, test);
	prepare(&run, target, test);
	causes_prepare(target, index);
	eligibility_find(target, index, &run.asked, run.skip_reason, sizeof(run.skip_reason));
	if (target->history[index].kills_machine) {
		for_each_cpu(cpu, &target->cpus)
			add_failure(&run, cpu, &lost_machine);
	} else if (cpuset_count(&run.asked)) {
		models_set_active(target->kind == TARGET_MODEL);
		observers_notify(test_starts,
				 &(struct test_start){ run.name, target, test, selected });
		run_on_cpus(&run);
	}
	if (test->stage == STAGE_ISOLATION && run.result.failures.shown)
		target->cpus_interfere = true;
	if (!selected && !lost_a_cpu(&run.result))
		return leave_out(&run, target, test);
	run.result.result = judge(&run);
	record(target, &target->history[index], &run.result);
	return &run.result;
}
