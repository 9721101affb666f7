#include "kernel/runner/test_run.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/runner/notes.h"
#include "lib/glob.h"
#include "lib/options.h"

unsigned int result_counts[RESULT_COUNT];

static const char *xfail_globs;
static unsigned int printed;
static char empty_test[TEST_NAME_LIMIT];

OPTION(.name = "xfail", .form = "GLOB,...", .parse = option_list, .store = &xfail_globs,
       .help = "Tests that are known to fail; they are reported as TODO. Default: none");

static enum result result_of(const struct test_run *test_run)
{
	const struct failure *shown = test_run->failures.shown;

	if (shown)
		return shown->erratum || globs_match(xfail_globs, test_run->name) ? RESULT_KNOWN
										  : RESULT_FAIL;
	if (test_run->empty)
		return RESULT_ERROR;
	return test_run->passed ? RESULT_PASS : RESULT_SKIP;
}

/* The registers at a handler's warning, from the first CPU that has one. */
static void report_warnings(const struct test_run *test_run)
{
	static const char *last_warning;
	bool dumped = false;

	for_each_cpu(cpu, &test_run->answered) {
		struct pmu_irq *books = (struct pmu_irq *)pmu_irq_of(cpu);
		char text[REPORT_LINE_LIMIT - 200] = "", name[48];

		if (books->warning && books->warning != last_warning)
			report_comment("note", "warning: %s", last_warning = books->warning);
		for (unsigned int i = 0; books->warning && i < books->warning_dump.count; i++)
			snprintf(
				text + strlen(text), sizeof(text) - strlen(text), " %s=0x%" PRIx64,
				register_name(books->warning_dump.line[i].desc, name, sizeof(name)),
				books->warning_dump.line[i].value);
		if (books->warning && !dumped)
			report_comment("fact", "%s: registers of CPU %u at the warning:%s",
				       test_run->name, cpu, text);
		dumped |= books->warning != NULL;
		books->warning = NULL;
	}
}

static void report_result(const struct test_run *test_run, enum result result)
{
	const struct failure *shown = test_run->failures.shown;
	const char *status = shown || result == RESULT_ERROR ? "not ok" : "ok";
	char directive[sizeof(test_run->reason) + 16] = "";

	if (result == RESULT_SKIP)
		snprintf(directive, sizeof(directive), " # SKIP %s", test_run->reason);
	else if (shown && shown->erratum)
		snprintf(directive, sizeof(directive), " # TODO erratum %s: %s (%s)",
			 errata[shown->erratum].name, errata[shown->erratum].effect,
			 errata[shown->erratum].source);
	else if (result != RESULT_ERROR && globs_match(xfail_globs, test_run->name))
		strlcpy(directive, " # TODO listed in xfail", sizeof(directive));
	report_line("%s %u - %s%s", status, ++printed, test_run->name, directive);
	result_counts[result]++;
	if (shown)
		failure_report(test_run->name, test_run->target, test_run->test,
			       &test_run->failures);
	if (result == RESULT_PASS && *test_run->reason)
		report_comment("fact", "%s: partly skipped: %s", test_run->name, test_run->reason);
	notes_report(test_run->name, &test_run->answered,
		     shown ? test_run->failures.cpu : CPU_LIMIT);
	report_warnings(test_run);
}

void test_run_conclude(struct test_run *test_run, struct history *history, bool quiet)
{
	struct target *target = test_run->target;
	enum result result = result_of(test_run);
	bool bad = result == RESULT_FAIL || result == RESULT_ERROR;
	char summary[300];

	history->failed_on = test_run->failures.counters_failed;
	target->failures += test_run->failures.shown != NULL;
	target->tried++;
	target->decided += result != RESULT_SKIP;
	target->passed += result == RESULT_PASS;
	if (result == RESULT_ERROR && !*empty_test)
		strlcpy(empty_test, test_run->name, sizeof(empty_test));
	if (!quiet || (bad && !history->reported_bad)) {
		report_save_lines(true);
		report_result(test_run, result);
	}
	history->reported_bad |= bad;
	report_save_lines(!quiet);
	if (test_run->retries)
		report_comment("retry",
			       "%s: an SMI came in mid-measurement; measured again %u times",
			       test_run->name, test_run->retries);
	notify(test_ended,
	       &(struct test_result){
		       test_run->name, target->name, test_run->test, result, &test_run->ran_on,
		       &test_run->failed_on,
		       test_run->failures.shown
			       ? failure_summary(test_run->failures.shown, summary, sizeof(summary))
			       : test_run->reason });
}

const char *first_empty_test(void)
{
	return *empty_test ? empty_test : NULL;
}
