#include "kernel/runner.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernel/barrier.h"
#include "kernel/cpus.h"
#include "kernel/eligibility.h"
#include "kernel/failure.h"
#include "kernel/plan.h"
#include "kernel/report.h"
#include "kernel/soak.h"
#include "lib/glob.h"
#include "lib/options.h"

unsigned int result_counts[RESULT_COUNT];

static const char *xfail_globs;
static unsigned int printed;
static char empty_test[TEST_NAME_LIMIT];

OPTION(.name = "xfail", .form = "GLOB,...", .parse = option_list, .store = &xfail_globs,
       .help = "Tests that are known to fail; they are reported as TODO. Default: none");

/* One test on one target, over all CPUs. */
struct round {
	struct target *target;
	const struct test *test;
	char name[TEST_NAME_LIMIT];
	struct cpuset asked, answered, ran_on, failed_on;
	struct failure_group failures;
	unsigned int passed, empty, retries;
	bool partly_skipped;
	char reason[400]; /* of a skip */
};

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

static void gather(struct round *round, unsigned int cpu)
{
	const struct outcome *outcome = outcome_of(cpu);

	cpuset_add(&round->answered, cpu);
	if (outcome->passed || outcome->empty)
		cpuset_add(&round->ran_on, cpu);
	if (outcome->failed || outcome->excused)
		add_failure(round, cpu, &outcome->failure);
	if (outcome->skipped && !round->partly_skipped) {
		round->partly_skipped = true;
		phrase_format(&outcome->skip_reason, round->reason, sizeof(round->reason));
	}
	round->passed += outcome->passed;
	round->empty += outcome->empty;
	round->retries += outcome->retries;
	round->failures.counters_run |= outcome->ran_on;
	round->failures.counters_failed |= outcome->failed_on;
	round->failures.others += outcome->other_failures;
}

static void perform(struct round *round, struct assignment *assignment)
{
	const struct test *test = round->test;
	struct cpuset lost = { 0 };

	/* Foundation tests come before we know whether CPUs count each other's work. */
	if (test->scope == SCOPE_TOGETHER) {
		barrier_reset();
		cpus_run(&round->asked, assignment_run, assignment, &lost);
	} else if (test->scope == SCOPE_IN_TURN || test->stage == STAGE_FOUNDATION ||
		   round->target->cpus_interfere) {
		cpus_run_in_turn(&round->asked, assignment_run, assignment, &lost);
	} else {
		cpus_run(&round->asked, assignment_run, assignment, &lost);
	}
	for_each_cpu(cpu, &lost)
		add_failure(round, cpu, &lost_cpu);
	for_each_cpu(cpu, &round->asked)
		if (!cpuset_has(&lost, cpu))
			gather(round, cpu);
	if (test->stage == STAGE_ISOLATION && round->failures.shown)
		round->target->cpus_interfere = true;
}

static enum result result_of(const struct round *round)
{
	const struct failure *shown = round->failures.shown;

	if (shown)
		return shown->erratum || globs_match(xfail_globs, round->name) ? RESULT_KNOWN
									       : RESULT_FAIL;
	if (round->empty)
		return RESULT_ERROR;
	return round->passed ? RESULT_PASS : RESULT_SKIP;
}

/* The registers at a handler's warning, from the first CPU that has one. */
static void report_warnings(const struct round *round)
{
	static const char *last_warning;
	bool dumped = false;

	for_each_cpu(cpu, &round->answered) {
		struct dispatch *books = (struct dispatch *)dispatch_of(cpu);
		char text[REPORT_LINE_LIMIT - 200] = "", name[48];

		if (books->warning && books->warning != last_warning)
			report_comment("note", "warning: %s", last_warning = books->warning);
		for (unsigned int i = 0; books->warning && i < books->warning_dump.count; i++)
			snprintf(text + strlen(text), sizeof(text) - strlen(text), " %s=0x%" PRIx64,
				 register_name(books->warning_dump.line[i].described, name,
					       sizeof(name)),
				 books->warning_dump.line[i].value);
		if (books->warning && !dumped)
			report_comment("fact", "%s: registers of CPU %u at the warning:%s",
				       round->name, cpu, text);
		dumped |= books->warning != NULL;
		books->warning = NULL;
	}
}

static void report_result(const struct round *round, enum result result)
{
	const struct failure *shown = round->failures.shown;
	const char *status = shown || result == RESULT_ERROR ? "not ok" : "ok";
	char directive[sizeof(round->reason) + 16] = "";

	if (result == RESULT_SKIP)
		snprintf(directive, sizeof(directive), " # SKIP %s", round->reason);
	else if (shown && shown->erratum)
		snprintf(directive, sizeof(directive), " # TODO erratum %s: %s (%s)",
			 errata[shown->erratum].name, errata[shown->erratum].effect,
			 errata[shown->erratum].source);
	else if (result != RESULT_ERROR && globs_match(xfail_globs, round->name))
		strlcpy(directive, " # TODO listed in xfail", sizeof(directive));
	report_line("%s %u - %s%s", status, ++printed, round->name, directive);
	result_counts[result]++;
	if (shown)
		failure_report(round->name, round->target, round->test, &round->failures);
	if (result == RESULT_PASS && *round->reason)
		report_comment("fact", "%s: partly skipped: %s", round->name, round->reason);
	notes_report(round->name, &round->answered, shown ? round->failures.cpu : CPU_LIMIT);
	report_warnings(round);
}

static void conclude(struct round *round, struct history *history, bool quiet)
{
	struct target *target = round->target;
	enum result result = result_of(round);
	bool bad = result == RESULT_FAIL || result == RESULT_ERROR;
	char summary[300];

	history->failed_on = round->failures.counters_failed;
	target->failures += round->failures.shown != NULL;
	target->tried++;
	target->decided += result != RESULT_SKIP;
	target->passed += result == RESULT_PASS;
	if (result == RESULT_ERROR && !*empty_test)
		strlcpy(empty_test, round->name, sizeof(empty_test));
	if (!quiet || (bad && !history->reported_bad)) {
		report_save_lines(true);
		report_result(round, result);
	}
	history->reported_bad |= bad;
	report_save_lines(!quiet);
	if (round->retries)
		report_comment("retry",
			       "%s: an SMI came in mid-measurement; measured again %u times",
			       round->name, round->retries);
	notify(test_ended, &(struct test_result){
				   round->name, target->name, round->test, result, &round->ran_on,
				   &round->failed_on,
				   round->failures.shown ? failure_summary(round->failures.shown,
									   summary, sizeof(summary))
							 : round->reason });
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
		conclude(&round, assignment.history, quiet);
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

const char *runner_empty_test(void)
{
	return *empty_test ? empty_test : NULL;
}
