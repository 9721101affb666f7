/*
 * The report's `# use:` lines, which say what each PMU is fit for. Most follow from the test
 * results.
 */
#pragma once

#include "kernel/runner/test.h"

void uses_counters_at_once(struct test_case *tc, unsigned int counters);
/* For a finding that rules out record and replay, but fails no test. `reason` must stay valid. */
void uses_unfit_for_replay(const char *reason);
