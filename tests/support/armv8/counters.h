/* Giving every counter a known value, to see which ones a write changes. */
#pragma once

#include "tests/support/armv8/steps.h"
#include "tests/support/reg_descs.h"

/* Gives each counter a random value, and an event that does not count while the kernel runs. */
void armv8_fill_counters(struct test_case *tc);
/* Writes PMCR (`reg` gives the level), and checks that only these counters change, to 0. */
void expect_pmcr_reset(struct test_case *tc, reg_t reg, uint64_t value, uint64_t zeroed);
