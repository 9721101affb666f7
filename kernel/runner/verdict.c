#include "kernel/runner/verdict.h"

#include <stdio.h>

#include "kernel/runner/evidence.h"
#include "kernel/runner/suite.h"

static char error[200];

/* Returns NULL, or why the results of this target are no evidence either way. */
static const char *find_error(const struct target *target)
{
	char name[TEST_NAME_LIMIT];

	if (target->first_empty)
		snprintf(error, sizeof(error), "%s checked nothing",
			 test_name(name, target, target->first_empty));
	else if (target->kind == TARGET_MODEL && target->selected && !target->tried)
		snprintf(error, sizeof(error), "%s was not found by its driver", target->name);
	else if (target->driver && target->tried && !target->decided)
		snprintf(error, sizeof(error), "every test of %s was skipped", target->name);
	else
		return NULL;
	return error;
}

static enum verdict decide_by_evidence(const char **cause)
{
	bool native_asked = false, native_found = false, native_tried = false, decided = false;

	for_each_target(target) {
		*cause = evidence_missing(target);
		if (*cause)
			return VERDICT_ERROR;
		decided |= target->decided;
		if (target->kind == TARGET_NATIVE && target->named) {
			native_asked = true;
			native_found |= cpuset_count(&target->cpus) != 0;
			native_tried |= target->tried;
		}
	}
	if (native_asked && !native_found) {
		*cause = "no PMU that was asked for is there; the no-pmu lines say why";
		return VERDICT_NO_PMU;
	}
	if (native_asked ? native_tried : decided)
		return native_asked ? VERDICT_PASS : VERDICT_MODEL_PASS;
	*cause = native_asked ? "skip= leaves no test of this machine's PMU" : "no test passed";
	return VERDICT_ERROR;
}

static enum verdict decide(bool excuse_failures, const char **cause)
{
	bool failed = false;

	for_each_target(target) {
		*cause = find_error(target);
		if (*cause)
			return VERDICT_ERROR;
		failed |= excuse_failures ? target->inexcusable : target->failed;
	}
	return failed ? VERDICT_FAIL : decide_by_evidence(cause);
}

enum verdict verdict_decide(const char **cause)
{
	return decide(false, cause);
}

enum verdict verdict_if_expected(const char **cause)
{
	return decide(true, cause);
}
