#include "kernel/report/results.h"

#include <inttypes.h>
#include <stdio.h>

#include "kernel/report/failure.h"
#include "kernel/report/findings.h"
#include "kernel/report/notes.h"
#include "kernel/report/report.h"

static unsigned int printed, counts[RESULT_COUNT];
/* A quiet pass prints only new failures as results, and saves nothing else to the file. */
static bool quiet;

unsigned int report_result_count(enum result result)
{
	return counts[result];
}

static void pass_starts(const struct pass *pass)
{
	quiet = pass->quiet;
	report_save_lines(!quiet);
	if (pass->is_one_of_several)
		report_comment("pass", "%u seed=%" PRIu64, pass->number, random_seed);
}

static void test_starts(const struct test_start *start)
{
	if (start->test->provokes_unknown_nmi && start->target->kind == TARGET_NATIVE)
		report_comment("note", "the next test provokes an unknown NMI; if the machine "
				       "reboots, give unknown-nmi=avoid");
	if (start->selected)
		report_comment("run", "%s", start->name);
	/* If the machine dies in the test, the log must already name it. */
	report_flush();
}

static void report_warning_registers(const char *test, unsigned int cpu,
				     const struct register_dump *dump)
{
	char text[REPORT_LINE_LIMIT] = "", name[48];

	for (unsigned int i = 0; i < dump->count; i++)
		report_append(text, sizeof(text), " %s=0x%" PRIx64,
			      report_register_name(dump->line[i].desc, name, sizeof(name)),
			      dump->line[i].value);
	report_comment("fact", "%s: registers of CPU %u at the warning:%s", test, cpu, text);
}

/* Prints the interrupt handlers' warnings, with the registers of the first CPU that has one. */
static void report_warnings(const struct test_result *result)
{
	static const char *last_warning;
	bool dumped = false;

	for_each_cpu(cpu, result->answered) {
		struct pmu_irq *irq = (struct pmu_irq *)pmu_irq_of(cpu);

		if (!irq->warning)
			continue;
		if (irq->warning != last_warning)
			report_comment("note", "warning: %s", irq->warning);
		if (!dumped)
			report_warning_registers(result->name, cpu, &irq->warning_dump);
		dumped = true;
		last_warning = irq->warning;
		irq->warning = NULL;
	}
}

static void report_result(const struct test_result *result)
{
	const struct failure *shown = result->failures.shown;
	const char *status = shown || result->result == RESULT_ERROR ? "not ok" : "ok";
	char directive[REPORT_LINE_LIMIT] = "";

	if (result->result == RESULT_SKIP)
		snprintf(directive, sizeof(directive), " # SKIP %s", result->skip_reason);
	else if (shown && shown->erratum)
		snprintf(directive, sizeof(directive), " # TODO erratum %s: %s (%s)",
			 errata[shown->erratum].name, errata[shown->erratum].effect,
			 errata[shown->erratum].source);
	else if (result->result != RESULT_ERROR && result->in_xfail)
		snprintf(directive, sizeof(directive), " # TODO listed in xfail");
	else if (result->result == RESULT_KNOWN)
		snprintf(directive, sizeof(directive), " # TODO follows %s.%s, a known failure",
			 result->pmu, result->follows->name);
	report_line("%s %u - %s%s", status, ++printed, result->name, directive);
	counts[result->result]++;
	findings_add(result);
	if (shown)
		report_failure(result);
	if (result->result == RESULT_PASS && *result->skip_reason)
		report_comment("fact", "%s: partly skipped: %s", result->name, result->skip_reason);
	report_notes(result->name, result->answered, shown ? result->failures.cpu : CPU_LIMIT);
	report_warnings(result);
}

static void test_ended(const struct test_result *result)
{
	if (!quiet || result->is_new_failure) {
		report_save_lines(true);
		report_result(result);
		report_save_lines(!quiet);
	}
	if (result->retries)
		report_comment(
			"retry",
			"%s: an SMI came, or may have, in mid-measurement; measured again %u times",
			result->name, result->retries);
}

void report_progress(const char *key, const struct progress *progress)
{
	report_comment(key,
		       "soak: pass %u, %" PRIu64 " s, %" PRIu64 " tests run, %" PRIu64 " failed",
		       progress->pass, progress->seconds, progress->tests_run, progress->failures);
}

static void heartbeat(const struct progress *progress)
{
	static uint64_t last_saved;
	/* The saved file gets ever fewer heartbeats, so that a year leaves about 600 there. */
	bool saved = progress->seconds - last_saved >= progress->seconds / 50;

	if (saved)
		last_saved = progress->seconds;
	report_save_lines(saved);
	report_progress("heartbeat", progress);
	report_save_lines(!quiet);
}

OBSERVER(.pass_starts = pass_starts, .test_starts = test_starts, .test_ended = test_ended,
	 .heartbeat = heartbeat);
