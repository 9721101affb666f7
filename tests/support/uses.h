/* The report's `# use:` lines, which say what each PMU is fit for. They follow from the results. */
#pragma once

#include "kernel/runner/target.h"
#include "kernel/runner/test.h"

enum use { USE_COUNTING, USE_SAMPLING, USE_REPLAY, USE_COUNT };

void uses_counters_at_once(struct test_case *tc, unsigned int counters);
/* For a finding that rules out record and replay, but fails no test. `reason` must stay valid. */
void uses_unfit_for_replay(const char *reason);

/*
 * For a mandatory test: "yes", "no" or "unknown", with a colon and the reason, by the results so
 * far. NULL if the target has no `# use:` lines.
 */
const char *uses_answer(const struct target *target, enum use use);
