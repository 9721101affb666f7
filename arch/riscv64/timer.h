/* The time CSR, and the firmware's timer. */
#pragma once

#include "arch/timer.h"

/* Returns NULL, or why there is no clock. */
const char *clock_init(uint64_t rate);
/* Whether the deadline has come. If so, the timer is off again. */
bool timer_expire(void);
/* Sets the timer to a value of the time CSR. All ones is never. */
void timer_load(uint64_t ticks);
