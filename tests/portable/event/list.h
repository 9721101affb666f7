/* An event list, as `pmutest events` prints it. docs/reference/pmus.md has the format. */
#pragma once

#include "lib/attachment.h"

#define EVENT_LIST_LIMIT    8192
#define EVENT_NAME_LIMIT    120
#define RELATION_TERM_LIMIT 16

struct listed_event {
	const char *name;
	uint64_t code;
	uint64_t counters;   /* those that may count it; 0: each that takes a raw code */
	bool limits_unknown; /* some of those may be unable to count it */
	uint8_t core;	     /* the top byte of the core type that has it; 0: any */
	uint32_t msr;	     /* an extra register; 0: none */
	uint64_t msr_value;
};

/* The sum of the first `left` terms equals the sum of the others, or is at most that. */
struct event_relation {
	const char *text;
	unsigned int term[RELATION_TERM_LIMIT]; /* indices of events */
	unsigned int terms, left;
	bool is_equality;
};

struct event_list {
	struct listed_event *event;
	struct event_relation *relation;
	const char **cpu; /* globs of the names of the CPUs that it is for */
	unsigned int events, relations, cpus;
};

/*
 * Allocates the list, with room for `spare` more events. `file` may be NULL. Returns NULL, or what
 * is wrong and on which line.
 */
const char *event_list_parse(struct event_list *list, const struct attachment *file,
			     unsigned int spare);
bool event_list_is_for(const struct event_list *list, const char *cpu_name);
