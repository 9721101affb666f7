/* Decides, before a test starts, on which CPUs and counters it can run. */
#pragma once

#include "kernel/runner/target.h"

/*
 * Fills `cpus` with the CPUs that can run suite_tests[index]. Call causes_prepare() first.
 * If a CPU or a counter is left out, `reason` says why; otherwise it is empty.
 */
void eligibility_find(const struct target *target, unsigned int index, struct cpuset *cpus,
		      char *reason, size_t size);
