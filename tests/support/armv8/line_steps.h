/* Watching a PMUv3's overflow interrupt. */
#pragma once

#include "tests/support/armv8/steps.h"

#define LINES_IN_WORD 32

/* Waits for so many overflows to be served in this case, and sees that nothing more comes. */
void expect_served(struct test_case *tc, uint64_t overflows);
/* Skips the case unless the PMU's line is known, and is a level at the controller too. */
void need_level_line(struct test_case *tc);
/* Whether the line that firmware names is pending at the controller. */
bool line_is_high(struct test_case *tc);
/* That line comes to this state at the controller, and stays there. */
void expect_line(struct test_case *tc, bool high);
