/* The TSC as the clock, and the APIC's timer. */
#pragma once

#include "arch/timer.h"

/* Measures both rates. Returns NULL, or what is wrong. */
const char *clock_init(void);
void clock_init_cpu(void);
/* What the TSC's rate came from, such as "PM timer". */
const char *clock_source(void);
/* Sleeps until an interrupt comes, or at most about that long. Cancels timer_set(). */
void clock_sleep(uint64_t duration);
/* Spins. Before clock_init() the time is a guess. */
void clock_delay(uint64_t duration);
