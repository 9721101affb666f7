#include "kernel/report/verdict.h"

#include <inttypes.h>
#include <stdio.h>

#include "kernel/cpus.h"
#include "kernel/report/report.h"
#include "kernel/runner/case.h"
#include "kernel/runner/target.h"
#include "kernel/runner/test_run.h"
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

static enum verdict decide(char *cause, size_t size)
{
	unsigned int native_asked = 0, native_found = 0, native_passed = 0, decided = 0;

	if (first_empty_test()) {
		snprintf(cause, size, "%s checked nothing", first_empty_test());
		return VERDICT_ERROR;
	}
	for (const struct target *target = targets; target < targets + target_count; target++) {
		if (target->kind == TARGET_MODEL && target->selected && !target->tried) {
			snprintf(cause, size, "%s was not found by its driver", target->name);
			return VERDICT_ERROR;
		}
		if (target->driver && target->tried && !target->decided) {
			snprintf(cause, size, "every test of %s was skipped", target->name);
			return VERDICT_ERROR;
		}
		decided += target->decided;
		if (target->kind == TARGET_NATIVE) {
			native_asked += target->selected;
			native_found += target->tried;
			native_passed += target->passed;
		}
	}
	if (result_counts[RESULT_FAIL])
		return VERDICT_FAIL;
	if (native_asked && !native_found) {
		snprintf(cause, size,
			 "no PMU that was asked for is there; the no-pmu lines say why");
		return VERDICT_NO_PMU;
	}
	if (native_asked ? native_passed : decided)
		return native_asked ? VERDICT_PASS : VERDICT_MODEL_PASS;
	snprintf(cause, size, "no test%s passed", native_asked ? " of a native PMU" : "");
	return VERDICT_ERROR;
}

enum verdict summarise(const char **cause)
{
	static char text[160];
	enum verdict verdict = decide(text, sizeof(text));
	unsigned int results = 0;

	for (unsigned int result = 0; result < RESULT_COUNT; result++)
		results += result_counts[result];
	report_line("1..%u", results);
	report_nmis();
	report_comment("memory", "%zu KiB allocated", memory_used() / KIB);
	notify(summary);
	report_comment("summary", "%u passed, %u failed, %u known, %u skipped",
		       result_counts[RESULT_PASS],
		       result_counts[RESULT_FAIL] + result_counts[RESULT_ERROR],
		       result_counts[RESULT_KNOWN], result_counts[RESULT_SKIP]);
	*cause = *text ? text : NULL;
	return verdict;
}
