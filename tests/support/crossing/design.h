/*
 * Which combinations of settings and steps the tests of the area `cross` try. Most faults of
 * hypervisors need two things at once, so every pair of choices occurs, in 64 trials and not in
 * the millions of the full product. The seed decides which triples occur.
 */
#pragma once

#include "tests/support/pause.h"

#define CROSSING_CHOICES 8 /* for each factor */
#define CROSSING_TRIALS	 (CROSSING_CHOICES * CROSSING_CHOICES)

/* Bits of the select register that turn an event into another, whose count is not exact. */
struct modifier {
	const char *name;
	enum event_id event;
	uint64_t bits;
	const struct workload *work;		     /* causes such events, unless `is_silent` */
	bool is_silent;				     /* it leaves hardly any of the event */
	bool (*applies)(const struct test_case *tc); /* to tc->counter */
};

DECLARE_REGISTRY(modifiers, struct modifier);

#define MODIFIER(...) REGISTER(modifiers, (&(const struct modifier){ __VA_ARGS__ }))

enum carry { CARRY_OUT, CARRY_INTO_31, CARRY_INTO_32, CARRY_INTO_TOP, CARRIES };

/* When the carry comes. */
enum timing {
	TIMING_AFTER,	/* well after the pause */
	TIMING_AT_ONCE, /* with the first events after it */
	TIMING_BEFORE,
	TIMING_MASKED, /* before it, and the CPU has interrupts masked until after it */
};

/* What software does during the pause. */
enum change {
	CHANGE_NONE,
	CHANGE_READ,
	CHANGE_SAME_SELECT,
	CHANGE_VALUE,
	CHANGE_EVENT,
	CHANGE_INTERRUPT,
	CHANGE_CLEAR_FLAG,
	CHANGE_ENABLES,
	CHANGES
};

/* The event and the counter are in the test case. */
struct trial {
	const struct modifier *modifier; /* may be NULL */
	unsigned int levels;
	enum stop_way way; /* also the way in which the counter is started */
	enum absence absence;
	enum change change;
	enum carry carry;
	bool carry_overflows; /* although it is not CARRY_OUT */
	enum timing timing;
	unsigned int source, alias; /* any number; it is reduced to those that there are */
	bool has_neighbour;	    /* a second counter runs throughout */
	bool is_varied; /* with an NMI; or with the interrupt enabled, if none can come */
};

/* One shuffle of the design, for up to CROSSING_CHOICES counters. */
struct design {
	uint64_t counters;
	uint32_t shuffle;
	bool is_silent; /* use the silent modifiers, and no other event */
};

/* Moves counters of one class, general or fixed, from `left` to a new design. False if none. */
bool design_next(struct test_case *tc, struct design *design, uint64_t *left);
/*
 * Fills in trial `number`, and sets the case's counter and event. The first CROSSING_CHOICES trials
 * have each counter, event, way, absence and change. False if the counter has no such event.
 */
bool design_trial(struct test_case *tc, const struct design *design, unsigned int number,
		  struct trial *trial);
