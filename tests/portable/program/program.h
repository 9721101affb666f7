/* Random programs of single register steps, and what the architecture says that they do. */
#pragma once

#include "tests/support/crossing/design.h"
#include "tests/support/sources.h"

#define PROGRAM_STEPS	 96
#define PROGRAM_COUNTERS 3
#define PROGRAM_WORKS	 4

enum action {
	ACT_WRITE,
	ACT_SWITCH,
	ACT_EVENT,
	ACT_WORK,
	ACT_READ,
	ACT_CHECK_FLAG,
	ACT_CLEAR_FLAG,
	ACT_MODIFY,	  /* until the next ACT_EVENT */
	ACT_CLEAR_SELECT, /* and write it back */
	ACT_BE_ABSENT,
	ACT_SAMPLE, /* if the counter runs, take it past a wrap with its interrupt enabled */
};

struct program_step {
	enum action action;
	unsigned int slot;   /* which of the program's counters */
	unsigned int choice; /* the alias, control, event, workload or absence */
	uint64_t value;	     /* the value to write; on or off; or the iterations */
	enum level level;
	const struct modifier *modifier;
};

/* Each counter starts selected for user mode with its steadiest event, zeroed and started. */
struct program {
	unsigned int counters, length;
	unsigned int counter[PROGRAM_COUNTERS];
	const struct workload *work[PROGRAM_WORKS];
	struct program_step step[PROGRAM_STEPS];
};

/* The first step at which the PMU broke a rule, or else the first small miss. */
struct mismatch {
	const char *what; /* NULL: none */
	unsigned int step;
	uint64_t observed, least, most;
	bool is_small;	     /* within what expect_small_miss() takes */
	enum event_id event; /* for a small one */
};

struct mismatch program_run(struct test_case *tc, const struct program *program);
