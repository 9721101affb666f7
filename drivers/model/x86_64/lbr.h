/* The models' last branch records, for a PEBS record that copies them. */
#pragma once

#include "drivers/model/core/core.h"

struct model_branch {
	uint64_t from, to;
};

/* Age 0 is the newest. Zeros where the core has no such entry. */
struct model_branch model_lbr_entry(struct model_core *core, unsigned int age);
