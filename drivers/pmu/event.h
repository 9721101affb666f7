/* 64-bit totals and sampling periods of any length, over counters of any width. */
#pragma once

#include <stdatomic.h>

#include "drivers/pmu/pmu.h"

struct event {
	struct listener listener;
	struct pmu *pmu;
	unsigned int counter;

	/* Set by the caller. */
	uint64_t period; /* below 2^63; 0: only count */
	/* Optional. The handler calls it at the end of each period. Returning false throttles. */
	bool (*on_sample)(struct event *event, const struct sample *sample);
	void *context;

	_Atomic uint64_t accumulated; /* events up to the latest arm() */
	volatile int64_t left;	      /* of the period, at the latest arm() */
	volatile uint64_t armed;      /* the current hardware period, at most max_period */
	volatile uint64_t overflows, samples;
	volatile uint64_t early; /* overflows that came before the hardware period ended */
	volatile uint64_t skid;	 /* events from the latest overflow to its handler */
	/* Events that count towards no period, because the handler came a whole period late. */
	volatile uint64_t dropped;
	volatile bool throttled;
};

/*
 * The counter to use for an event, of those not in `taken`: the one that can count the fewest
 * others, so that a fixed or cycle counter goes first. -1 if none is free.
 */
int event_allocate(const struct pmu *pmu, enum event_id id, uint64_t taken);
/*
 * Selects and arms a stopped counter, with its interrupt on. Set the caller's fields first; the
 * rest are cleared. False if the counter cannot count it.
 */
bool event_open(struct event *event, struct pmu *pmu, unsigned int counter, struct event_spec spec);
void event_start(struct event *event);
void event_stop(struct event *event);
/* Stops it and frees the counter. The total stays readable. */
void event_close(struct event *event);
/* Exact once it is stopped; never goes back while it runs. */
uint64_t event_total(const struct event *event);
