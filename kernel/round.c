#include "kernel/round.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernel/notes.h"
#include "kernel/report.h"
#include "lib/glob.h"
#include "lib/options.h"

unsigned int result_counts[RESULT_COUNT];

static const char *xfail_globs;
static unsigned int printed;
static char empty_test[TEST_NAME_LIMIT];

OPTION(.name = "xfail", .form = "GLOB,...", .parse = option_list, .store = &xfail_globs,
       .help = "Tests that are known to fail; they are reported as TODO. Default: none");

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

void round_conclude(struct round *round, struct history *history, bool quiet)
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

const char *first_empty_test(void)
{
	return *empty_test ? empty_test : NULL;
}
