/*
 * For a check whose value is no plain read, such as the least of many runs less their known work.
 * It looks for a count that the check follows one for one, and bounds that count in its place.
 */
#pragma once

#include "kernel/steps/tie.h"

/* As tie_failure(). */
struct tie bound_failure(const struct trace *trace, const struct test_case *start);
