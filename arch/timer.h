/* A clock and a one-shot timer. There is no periodic tick. */
#pragma once

#include "lib/bits.h"

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND	    (1000 * MILLISECOND)

/* Nanoseconds since arch_init(). Compare only readings of one CPU. */
uint64_t clock_now(void);
/* The raw counter behind it: the TSC, or CNTVCT_EL0. */
uint64_t clock_ticks(void);

/*
 * Requests one IRQ_TIMER on this CPU at about that time, and cancels any earlier request. It comes
 * early if the hardware cannot wait so long.
 */
void timer_set(uint64_t deadline);
void timer_cancel(void);
