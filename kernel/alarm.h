/* A few one-shot alarms for each CPU, which share that CPU's timer. */
#pragma once

#include "arch/interrupt.h"
#include "arch/timer.h"

/* Alarms that are due together fire in this order, so only the last may switch threads. */
enum alarm { ALARM_FEED, ALARM_WATCHDOG, ALARM_SLEEP, ALARM_TICK, ALARM_COUNT };

void alarm_init(void);
/* Sets this CPU's alarm anew. `handler` runs in the timer interrupt, and may be NULL. */
void alarm_set(enum alarm alarm, uint64_t delay, void (*handler)(const struct frame *frame));
void alarm_cancel(enum alarm alarm);
bool alarm_is_set(enum alarm alarm);
/* How long a case may take: watchdog=. */
uint64_t alarm_watchdog_period(void);
