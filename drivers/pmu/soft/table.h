/* A table of software events. One spin lock guards it, and masks interrupts: not for NMIs. */
#pragma once

#include <stdatomic.h>

#include "lib/bits.h"

#define SOFT_NAME_SIZE	 64
#define SOFT_TABLE_LIMIT 4096

/* An event's code. 0 means that it is not registered. */
#define SOFT_CODE_SLOT	     BITS(11, 0)
#define SOFT_CODE_BASE	     BIT(17)
#define SOFT_CODE_GENERATION BITS(47, 20) /* how many events have used the slot before */

/* The caller sets the name and zeroes the rest. It must outlive the code that raises it. */
struct soft_event {
	char name[SOFT_NAME_SIZE];
	_Atomic uint64_t code;
	_Atomic unsigned int running; /* counters, on all CPUs */
};

struct soft_slot {
	struct soft_event *event;
	uint32_t generation;
};

/* The caller sets the first three fields, and zeroes the slots and the other fields. */
struct soft_table {
	struct soft_slot *slot;
	unsigned int size;
	/* Called once, without the lock, for the first event that finds no room. May be NULL. */
	void (*warn_full)(const struct soft_table *table, const struct soft_event *event);

	unsigned int ever_used;
	bool has_warned, was_unmasked;
	_Atomic bool locked;
};

/* Removes leading, trailing and repeated underscores, and converts to upper case. */
void soft_clean_name(char *name);
/* Cleans the name and gives a code, unless the table is full. A second call changes nothing. */
void soft_register(struct soft_table *table, struct soft_event *event);
/* Takes its code away. Does nothing to one that is not in the table. */
void soft_deregister(struct soft_table *table, struct soft_event *event);
/* The event, with the lock held until soft_release(); or NULL, without it. */
struct soft_event *soft_acquire(struct soft_table *table, uint64_t code);
void soft_release(struct soft_table *table);
