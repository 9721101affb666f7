#include "kernel/runner.h"

#include <string.h>

#include "kernel/barrier.h"
#include "kernel/cpus.h"
#include "kernel/eligibility.h"
#include "kernel/report.h"
#include "kernel/round.h"
#include "kernel/soak.h"

static const struct failure lost_cpu = {
	.check = "the CPU was lost: it hung with interrupts masked",
	.counter = NO_COUNTER,
	.event = EVENT_COUNT,
};

static void add_failure(struct round *round, unsigned int cpu, const struct failure *failure)
{
	struct failure_group *group = &round->failures;

	cpuset_add(&round->ran_on, cpu);
	cpuset_add(&round->failed_on, cpu);
	if (!group->shown || (group->shown->erratum && !failure->erratum)) {
		group->shown = failure;
		group->cpu = cpu;
	} else if (strcmp(group->shown->check, failure->check) != 0) {
		group->others++;
	}
}

static void gather(struct round *round, const struct assignment *assignment, unsigned int cpu)
{
	const struct outcome *outcome = outcome_of(cpu);
	/* Earlier failures may have left a test nothing to check, which is no error of its own. */
	unsigned int empty = assignment->ruled_out && *round->reason ? 0 : outcome->empty;

	cpuset_add(&round->answered, cpu);
	if (outcome->passed || empty)
		cpuset_add(&round->ran_on, cpu);
	if (outcome->failed || outcome->excused)
		add_failure(round, cpu, &outcome->failure);
	if (outcome->skipped && !round->partly_skipped) {
		round->partly_skipped = true;
		phrase_format(&outcome->skip_reason, round->reason, sizeof(round->reason));
	}
	round->passed += outcome->passed;
	round->empty += empty;
	round->retries += outcome->retries;
	round->failures.counters_run |= outcome->ran_on;
	round->failures.counters_failed |= outcome->failed_on;
	round->failures.others += outcome->other_failures;
}

static void perform(struct round *round, struct assignment *assignment)
{
	const struct test *test = round->test;
	struct cpuset lost = { 0 };

	if (test->scope == SCOPE_TOGETHER) {
		barrier_reset();
		cpus_run(&round->asked, assignment_run, assignment, &lost);
	} else if (test->scope == SCOPE_IN_TURN || test->stage == STAGE_FOUNDATION ||
		   round->target->cpus_interfere) {
		/* Foundation tests come before we know whether CPUs count each other's work. */
		cpus_run_in_turn(&round->asked, assignment_run, assignment, &lost);
	} else {
		cpus_run(&round->asked, assignment_run, assignment, &lost);
	}
	for_each_cpu(cpu, &lost)
		add_failure(round, cpu, &lost_cpu);
	for_each_cpu(cpu, &round->asked)
		if (!cpuset_has(&lost, cpu))
			gather(round, assignment, cpu);
	if (test->stage == STAGE_ISOLATION && round->failures.shown)
		round->target->cpus_interfere = true;
}

static void run_test(struct target *target, const struct planned *planned, bool quiet)
{
	static struct round round;
	const struct test *test = planned->test;
	struct assignment assignment = { target, test, &target->history[planned->index],
					 &round.asked, 0 };
	bool selected = test_is_selected(target, test);

	/* The other tests need its answer, even when nobody asked to see it. */
	if (!selected && !(test->stage == STAGE_ISOLATION && test_applies(target, test)))
		return;
	round = (struct round){ .target = target, .test = test };
	round.failures.ran_on = &round.ran_on;
	round.failures.failed_on = &round.failed_on;
	test_name(round.name, target, test);
	find_eligible(&assignment, &round.asked, round.reason, sizeof(round.reason));
	if (selected)
		notify(test_starts, round.name);
	if (cpuset_count(&round.asked)) {
		if (test->provokes_unknown_nmi && target->kind == TARGET_NATIVE)
			report_comment("note",
				       "the next test provokes an unknown NMI; if the machine "
				       "reboots, give unknown-nmi=avoid");
		if (selected)
			report_comment("run", "%s", round.name);
		report_flush();
		perform(&round, &assignment);
	}
	if (selected)
		round_conclude(&round, assignment.history, quiet);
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
