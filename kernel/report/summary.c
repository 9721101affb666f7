#include "kernel/report/summary.h"

#include <inttypes.h>

#include "kernel/cpus.h"
#include "kernel/report/findings.h"
#include "kernel/report/header.h"
#include "kernel/report/report.h"
#include "kernel/report/results.h"
#include "kernel/runner/case.h"
#include "kernel/runner/soak.h"
#include "lib/memory.h"

static void report_nmis(void)
{
	struct irq_stats sum = { 0 };

	for_each_cpu(cpu, &cpus_tested) {
		struct irq_stats own = case_nmis(cpu);

		sum.claimed += own.claimed;
		sum.late += own.late;
		sum.unknown += own.unknown;
	}
	if (sum.claimed || sum.late || sum.unknown)
		report_comment("note",
			       "NMIs: %" PRIu64 " claimed, %" PRIu64 " late, %" PRIu64
			       " unknown (sent by a test, or from elsewhere)",
			       sum.claimed, sum.late, sum.unknown);
}

/* The host applies its own list of expected failures, and must reach the kernel's verdict. */
static void report_if_expected(void)
{
	const char *cause;
	enum verdict verdict;

	if (!findings.faults || verdict_decide(&cause) != VERDICT_FAIL)
		return;
	verdict = verdict_if_expected(&cause);
	report_comment("if-expected", "%s%s%s", report_verdict_names[verdict], cause ? ": " : "",
		       cause ? cause : "");
}

void report_summary(void)
{
	struct progress progress = soak_progress();
	unsigned int results = 0;

	report_save_lines(true);
	if (soak_is_on())
		report_progress("note", &progress);
	for (unsigned int result = 0; result < RESULT_COUNT; result++)
		results += report_result_count(result);
	report_line("1..%u", results);
	report_logged_traps();
	report_nmis();
	report_comment("memory", "%zu KiB allocated", memory_used() / KIB);
	findings_report();
	report_if_expected();
	observers_notify(summary);
	report_comment("summary", "%u passed, %u failed, %u known, %u skipped",
		       report_result_count(RESULT_PASS),
		       report_result_count(RESULT_FAIL) + report_result_count(RESULT_ERROR),
		       report_result_count(RESULT_KNOWN), report_result_count(RESULT_SKIP));
}
