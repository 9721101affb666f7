/* The facts, histograms and timeline that follow a test's result. */
#pragma once

#include "lib/cpuset.h"

/* Prints these CPUs' notes merged. The timeline is `shown_cpu`'s, or else the first there is. */
void report_notes(const char *test, const struct cpuset *cpus, unsigned int shown_cpu);
