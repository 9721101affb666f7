#include "kernel/runner/runner.h"

#include <string.h>

#include "kernel/cpus.h"
#include "kernel/report/report.h"
#include "kernel/runner/barrier.h"
#include "kernel/runner/eligibility.h"
#include "kernel/runner/soak.h"
#include "kernel/runner/test_run.h"

static const struct failure lost_cpu = {
	.check = "the CPU was lost: it hung with interrupts masked",
	.counter = NO_COUNTER,
	.event = EVENT_COUNT,
};

static void add_failure(struct test_run *test_run, unsigned int cpu, const struct failure *failure)
{
	struct failure_group *group = &test_run->failures;

	cpuset_add(&test_run->ran_on, cpu);
	cpuset_add(&test_run->failed_on, cpu);
	if (!group->shown || (group->shown->erratum && !failure->erratum)) {
		group->shown = failure;
		group->cpu = cpu;
	} else if (strcmp(group->shown->check, failure->check) != 0) {
		group->others++;
	}
}

static void gather(struct test_run *test_run, const struct cpu_job *cpu_job, unsigned int cpu)
{
	const struct cpu_result *outcome = cpu_result_of(cpu);
	/* Earlier failures may have left a test nothing to check, which is no error of its own. */
	unsigned int empty = cpu_job->ruled_out && *test_run->reason ? 0 : outcome->empty;

	cpuset_add(&test_run->answered, cpu);
	if (outcome->passed || empty)
		cpuset_add(&test_run->ran_on, cpu);
	if (outcome->failed || outcome->excused)
		add_failure(test_run, cpu, &outcome->failure);
	if (outcome->skipped && !test_run->partly_skipped) {
		test_run->partly_skipped = true;
		deferred_format_print(&outcome->skip_reason, test_run->reason,
				      sizeof(test_run->reason));
	}
	test_run->passed += outcome->passed;
	test_run->empty += empty;
	test_run->retries += outcome->retries;
	test_run->failures.counters_run |= outcome->ran_on;
	test_run->failures.counters_failed |= outcome->failed_on;
	test_run->failures.others += outcome->other_failures;
}

static void perform(struct test_run *test_run, struct cpu_job *cpu_job)
{
	const struct test *test = test_run->test;
	struct cpuset lost = { 0 };

	if (test->scope == SCOPE_TOGETHER) {
		barrier_reset();
		cpus_run(&test_run->asked, cpu_job_run, cpu_job, &lost);
	} else if (test->scope == SCOPE_IN_TURN || test->stage == STAGE_FOUNDATION ||
		   test_run->target->cpus_interfere) {
		/* Foundation tests come before we know whether CPUs count each other's work. */
		cpus_run_in_turn(&test_run->asked, cpu_job_run, cpu_job, &lost);
	} else {
		cpus_run(&test_run->asked, cpu_job_run, cpu_job, &lost);
	}
	for_each_cpu(cpu, &lost)
		add_failure(test_run, cpu, &lost_cpu);
	for_each_cpu(cpu, &test_run->asked)
		if (!cpuset_has(&lost, cpu))
			gather(test_run, cpu_job, cpu);
	if (test->stage == STAGE_ISOLATION && test_run->failures.shown)
		test_run->target->cpus_interfere = true;
}

static void run_test(struct target *target, const struct planned *planned, bool quiet)
{
	static struct test_run test_run;
	const struct test *test = planned->test;
	struct cpu_job cpu_job = { target, test, &target->history[planned->index], &test_run.asked,
				   0 };
	bool selected = test_is_selected(target, test);

	/* The other tests need its answer, even when nobody asked to see it. */
	if (!selected && !(test->stage == STAGE_ISOLATION && test_applies(target, test)))
		return;
	test_run = (struct test_run){ .target = target, .test = test };
	test_run.failures.ran_on = &test_run.ran_on;
	test_run.failures.failed_on = &test_run.failed_on;
	test_name(test_run.name, target, test);
	find_eligible(&cpu_job, &test_run.asked, test_run.reason, sizeof(test_run.reason));
	if (selected)
		notify(test_starts, test_run.name);
	if (cpuset_count(&test_run.asked)) {
		if (test->provokes_unknown_nmi && target->kind == TARGET_NATIVE)
			report_comment("note",
				       "the next test provokes an unknown NMI; if the machine "
				       "reboots, give unknown-nmi=avoid");
		if (selected)
			report_comment("run", "%s", test_run.name);
		report_flush();
		perform(&test_run, &cpu_job);
	}
	if (selected)
		test_run_conclude(&test_run, cpu_job.history, quiet);
}

static bool is_present(const struct target *target)
{
	return target->selected && cpuset_count(&target->cpus);
}

void runner_pass(unsigned int number, bool quiet)
{
	unsigned int tests = 0;

	for (const struct target *target = targets; target < targets + target_count; target++)
		for (unsigned int i = 0; is_present(target) && i < plan_length; i++)
			tests += test_is_selected(target, plan[i].test);
	notify(pass, number, tests);
	for (struct target *target = targets; target < targets + target_count; target++) {
		for (unsigned int i = 0; is_present(target) && i < plan_length; i++) {
			run_test(target, &plan[i], quiet);
			soak_heartbeat();
		}
	}
}
