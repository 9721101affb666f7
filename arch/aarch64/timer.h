/* The Generic Timer: the virtual one at EL1, the hypervisor's at EL2. */
#pragma once

#include "arch/timer.h"

struct timer_state {
	uint64_t control, compare;
};

/* Returns NULL, or why there is no clock. */
const char *clock_init(void);
void timer_init_cpu(void);
/* For the timer's interrupt: stops the timer. False if it was not due, as after a cancel. */
bool timer_expire(void);
void timer_save(struct timer_state *state);
void timer_load(const struct timer_state *state);
