/* A fault that a test switches on briefly: status bits that stay set although they are cleared. */
#pragma once

#include "drivers/model/core/core.h"

#define STUCK_FOR_EVER UINT64_MAX

struct model_stuck_status {
	struct model_unit unit;
	reg_t status, acknowledge;
	uint64_t bits;
	uint64_t reads;	       /* how many more reads of `status` show `bits` */
	uint64_t acknowledges; /* writes to `acknowledge` so far */
};

/* Only the Intel and KNC models have this unit. It does nothing while `status` is 0. */
struct model_stuck_status *model_stuck_status_of(struct model_core *core);
