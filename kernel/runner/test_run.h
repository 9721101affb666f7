/* Runs one test of one target on all CPUs, and combines what they found into one result. */
#pragma once

#include "kernel/runner/result.h"

/*
 * Runs suite_tests[index] and records the result in the target. The result lasts until the next
 * call. Returns NULL if the test gets no result.
 */
const struct test_result *test_run(struct target *target, unsigned int index);
/* Whether the test is selected, or others need its answer. */
bool test_run_is_wanted(const struct target *target, const struct test *test);
/* Whether the test gets a result: it is selected, or both skip= and xfail= name it. */
bool test_run_is_reported(const struct target *target, const struct test *test);
