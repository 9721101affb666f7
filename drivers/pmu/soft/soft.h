/* The PMU `soft`: counters of software events. Select one as EVENT_RAW, with its code. */
#pragma once

#include "drivers/pmu/pmu.h"
#include "drivers/pmu/soft/hook.h"
#include "drivers/pmu/soft/table.h"

#define SOFT_COUNTERS 16

extern const struct pmu_driver soft_driver;
/* Has its slots once the driver has been probed. */
extern struct soft_table soft_events;
/* Passes each event to the driver, which installs itself here when it is probed. */
extern struct soft_hook soft_hook;

void soft_event_count(struct soft_event *event, const struct frame *frame);

/* Raises the event. If `frame` is NULL, it is attributed to the caller, in kernel mode. */
static inline void soft_event_happened(struct soft_event *event, const struct frame *frame)
{
	if (__builtin_expect(atomic_load_explicit(&event->running, memory_order_relaxed), 0))
		soft_event_count(event, frame);
}
