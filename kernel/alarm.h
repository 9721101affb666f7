/* A few one-shot alarms on each CPU, over its one timer. */
#pragma once

#include "arch/interrupt.h"
#include "arch/timer.h"

/* Alarms that are due together ring in this order, so only the last may switch threads. */
enum alarm { ALARM_WATCHDOG, ALARM_SLEEP, ALARM_TICK, ALARM_COUNT };

void alarm_init(void);
/* On this CPU, in place of its earlier setting. `ring` runs in the handler, and may be NULL. */
void alarm_set(enum alarm alarm, uint64_t delay, void (*ring)(const struct frame *frame));
void alarm_cancel(enum alarm alarm);
bool alarm_is_set(enum alarm alarm);
/* How long a case may take: watchdog=. */
uint64_t watchdog_period(void);
