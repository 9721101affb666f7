/* Watching a PMUv3's overflow interrupt. */
#pragma once

#include "tests/support/armv8/steps.h"

#define LINES_IN_WORD 32

/*
 * Waits until the handler has served that many overflows in this case, and checks that no more
 * come.
 */
void expect_served(struct test_case *tc, uint64_t overflows);
/* Skips the case unless the PMU's line is known, and is a level at the controller too. */
void need_level_line(struct test_case *tc);
/* Whether the line that firmware names is pending at the controller. */
bool armv8_line_is_high(struct test_case *tc);
/* Whether the line reaches this level, and stays there for longer than it has ever taken to move.
 */
bool armv8_line_settles(struct test_case *tc, bool high);
/* The same, as a check. */
void expect_line(struct test_case *tc, bool high);
