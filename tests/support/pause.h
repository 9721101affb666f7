/*
 * The ways to stop and restart tc->counter by single register steps, and the ways in which a CPU
 * can be absent from its PMU. A hypervisor or an emulator has separate code for each.
 */
#pragma once

#include "tests/support/steps.h"

enum stop_way {
	STOP_BY_OWN_ENABLE,
	STOP_BY_GLOBAL_ENABLE,
	STOP_BY_MASTER_ENABLE,
	STOP_BY_FILTER, /* no privilege level is counted */
	STOP_BY_SELECT, /* one write turns off every field of the select register */
	STOP_NOT,	/* the counter runs on */
	STOP_WAYS
};

/* Each continues "the counter was". */
extern const char *const stop_way_names[STOP_WAYS];

/* What restarts a counter. */
struct pause {
	enum stop_way way;
	struct reg_field field;
	uint64_t bits; /* of the field, while the counter ran */
};

bool pause_is_possible(struct test_case *tc, enum stop_way way);
/* Stops a running counter with one write. */
struct pause pause_begin(struct test_case *tc, enum stop_way way);
/* Restarts it with one write. */
void pause_end(struct test_case *tc, const struct pause *pause);

enum absence {
	ABSENT_NOT,
	ABSENT_HALTED, /* too short for a host to give the core away */
	ABSENT_IDLE,   /* twice long enough for that */
	ABSENT_BUSY,   /* a long loop in the kernel */
	ABSENT_EXITS,  /* each instruction that a hypervisor intercepts */
	ABSENCES
};

extern const char *const absence_names[ABSENCES];

/* Changes no PMU register and runs no user code. `times` lengthens an idle time or a loop. */
void absence_pass(struct test_case *tc, enum absence absence, unsigned int times);
