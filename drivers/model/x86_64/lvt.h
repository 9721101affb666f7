/* An entry of the local vector table. Intel SDM vol. 3A, "Local Vector Table". */
#pragma once

#include "drivers/model/core/core.h"

#define LVT_VECTOR     BITS(7, 0)
#define LVT_MODE       BITS(10, 8)
#define LVT_MODE_FIXED 0
#define LVT_MODE_NMI   4
#define LVT_MASKED     BIT(16)

struct model_lvt {
	uint32_t entry;
	bool masks_itself;     /* each delivery sets the mask bit, as in Intel's LVTPC */
	model_action *deliver; /* model_lvt_deliver(), unless faults.c has wrapped it */
};

void model_lvt_reset(struct model_lvt *lvt);
void model_lvt_write(struct model_lvt *lvt, uint64_t value);
bool model_lvt_masked(const struct model_lvt *lvt);
/* Signals the entry, which delivers after the interrupt latency. */
void model_lvt_raise(struct model_core *core, struct model_lvt *lvt);
/* The entry in `argument` delivers its vector or an NMI now, unless it is masked. */
void model_lvt_deliver(struct model_core *core, void *argument);
