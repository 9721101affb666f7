#include "kernel/runner/runner.h"

#include "kernel/cpus.h"
#include "kernel/runner/cpu_job.h"
#include "kernel/runner/observer.h"
#include "kernel/runner/plan.h"
#include "kernel/runner/registries.h"
#include "kernel/runner/soak.h"
#include "kernel/runner/test_run.h"

const char *runner_plan(void)
{
	const char *error = registries_check();

	if (error)
		return error;
	targets_list();
	error = suite_init();
	return error ? error : plan_make();
}

const char *runner_start_cpus(void)
{
	const char *error = cpus_start();
	struct cpuset lost = { 0 }, cpus = cpus_tested;

	if (error)
		return error;
	cpuset_add(&cpus, 0);
	cpus_run_in_turn(&cpus, cpu_job_init_cpu, NULL, &lost);
	return NULL;
}

static bool takes_part(const struct target *target)
{
	return target->selected && cpuset_count(&target->cpus);
}

static unsigned int count_selected_tests(void)
{
	unsigned int count = 0;

	for_each_target(target)
		for (unsigned int i = takes_part(target) ? suite_size : 0; i--;)
			count += test_run_is_reported(target, suite_tests[i]);
	return count;
}

/* The kernel's last tests judge the results of all the PMUs. */
static bool closes_pass(const struct target *target, const struct test *test)
{
	return target->kind == TARGET_KERNEL && test->stage == STAGE_LAST;
}

static void run_target(struct target *target, bool closing)
{
	plan_reorder(target);
	for (unsigned int i = 0; i < suite_size; i++) {
		const struct test_result *result;

		if (closes_pass(target, suite_tests[plan_order[i]]) != closing)
			continue;
		result = test_run(target, plan_order[i]);
		if (result) {
			soak_count(result->result);
			observers_notify(test_ended, result);
		}
		soak_heartbeat();
	}
}

void runner_run(void)
{
	struct pass pass = { .tests = count_selected_tests() };

	while (soak_next_pass(&pass)) {
		if (pass.number > 1)
			random_seed++;
		observers_notify(pass_starts, &pass);
		for_each_target(target)
			if (takes_part(target))
				run_target(target, false);
		run_target(&targets[0], true);
	}
}
