/* Whether a test can run on a CPU, decided before it starts. */
#pragma once

#include "kernel/runner/cpu_job.h"

/*
 * Fills `cpus` with the CPUs that can run the assignment's test, and sets its ruled_out. Where a
 * CPU or a counter is left out, `reason` says why; else it is empty.
 */
void find_eligible(struct cpu_job *cpu_job, struct cpuset *cpus, char *reason, size_t size);
