/* The IBS model, as far as a test that steps needs to know it. */
#pragma once

#include "drivers/model/core/core.h"

/*
 * Unit `n` (0 is fetch, 1 is op) takes a sample now, and its interrupt comes after the latency.
 * False if it could not, since it is off or still valid.
 */
bool model_ibs_sample(struct model_core *core, unsigned int n);
/* How many it has taken so far, not counting those that erratum 420 makes up. */
uint64_t model_ibs_samples(struct model_core *core, unsigned int n);
