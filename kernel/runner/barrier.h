/* The runner's side of case_barrier() and case_shared(). */
#pragma once

#include "lib/cpuset.h"

/* On the boot CPU, before a test of SCOPE_TOGETHER. */
void barrier_reset(void);
/* This CPU will come to no more barriers. */
void barrier_leave(const struct cpuset *cpus);
