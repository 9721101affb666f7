/* A fault that a test switches on for a moment: a status register that shows bits again. */
#pragma once

#include "drivers/model/core/core.h"

#define STUCK_FOR_EVER UINT64_MAX

struct model_stuck_status {
	struct model_unit unit;
	reg_t status, acknowledge;
	uint64_t bits;
	uint64_t reads;	       /* that are still to show the bits */
	uint64_t acknowledges; /* writes so far */
};

/* Of the Intel or the KNC model. It does nothing while `status` is 0. */
struct model_stuck_status *model_stuck_status_of(struct model_core *core);
