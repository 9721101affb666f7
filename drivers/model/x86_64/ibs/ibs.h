/* What the IBS race tests can ask of the IBS model. */
#pragma once

#include "drivers/model/core/core.h"

/*
 * Unit `n` (0 is fetch, 1 is op) takes a sample now, and its interrupt comes after the latency.
 * Returns false if the unit is disabled, or its valid bit is still set.
 */
bool model_ibs_sample(struct model_core *core, unsigned int n);
/* How many samples unit `n` has taken, without the false ones of erratum 420. */
uint64_t model_ibs_samples(struct model_core *core, unsigned int n);
