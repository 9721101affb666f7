/* A run in which nothing failed still has to show that each PMU works. xfail= changes none of it.
 */
#pragma once

#include "kernel/runner/target.h"

/* Returns NULL, or what the run has not shown of this PMU. Call it after the last pass. */
const char *evidence_missing(const struct target *target);
