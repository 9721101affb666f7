/* The summary's answer for each use of a PMU. Most of it follows from the results. */
#pragma once

#include "kernel/runner/test.h"

void uses_counters_at_once(struct test_case *tc, unsigned int counters);
/* For what rules out record and replay, and breaks no rule. `reason` must last. */
void uses_unfit_for_replay(const char *reason);
