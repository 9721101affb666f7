/* How many events pass between a wrap and its interrupt. */
#pragma once

#include "kernel/runner/test.h"

/* Adds that many overflows of the counter under test to a histogram. Returns the greatest skid. */
uint64_t measure_skid(struct test_case *tc, const char *title, unsigned int overflows);
