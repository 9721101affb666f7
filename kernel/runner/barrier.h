/* The runner's side of case_barrier() and case_shared(). */
#pragma once

#include "lib/cpuset.h"

/* Call it on the boot CPU, before a test of SCOPE_TOGETHER. */
void barrier_reset(void);
/* Tells the other CPUs that this one will reach no more barriers. */
void barrier_leave(const struct cpuset *cpus);
