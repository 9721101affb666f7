#include "kernel/runner/verdict.h"

#include <stdio.h>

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

enum verdict verdict_decide(const char **cause)
{
	bool native_asked = false, native_found = false, native_passed = false;
	bool decided = false, failed = false;

	for_each_target(target) {
		*cause = find_error(target);
		if (*cause)
			return VERDICT_ERROR;
		decided |= target->decided;
		failed |= target->failed;
		if (target->kind == TARGET_NATIVE) {
			native_asked |= target->selected;
			native_found |= target->tried;
			native_passed |= target->passed;
		}
	}
	if (failed)
		return VERDICT_FAIL;
	if (native_asked && !native_found) {
		*cause = "no PMU that was asked for is there; the no-pmu lines say why";
		return VERDICT_NO_PMU;
	}
	if (native_asked ? native_passed : decided)
		return native_asked ? VERDICT_PASS : VERDICT_MODEL_PASS;
	*cause = native_asked ? "no test of a native PMU passed" : "no test passed";
	return VERDICT_ERROR;
}
