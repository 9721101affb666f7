/* A script: register steps, and what they should show. docs/guide/failures.md has the language. */
#pragma once

#include "kernel/script/registers.h"

#define SCRIPT_STEP_LIMIT    1000
#define SCRIPT_HANDLER_LIMIT 16
#define SCRIPT_DEPTH_LIMIT   4
#define SCRIPT_LOOP_LIMIT    100000000 /* of one run */
#define SCRIPT_WORK_LIMIT    10000000  /* steps taken, with every repetition */
#define SCRIPT_LINE_LIMIT    200

/* A value's name is a letter from a to z, or this for the count of interrupts. */
#define SCRIPT_INTERRUPTS ('z' + 1)
#define SCRIPT_NAMES	  (SCRIPT_INTERRUPTS - 'a' + 1)

#define SCRIPT_NO_TRAP	BIT(TRAP_NONE)
#define SCRIPT_ANY_TRAP BITS(SCRIPT_TRAP_LIMIT - 1, TRAP_NONE + 1)

enum script_action {
	SCRIPT_WRITE,
	SCRIPT_READ,
	SCRIPT_RUN,
	SCRIPT_SLEEP,
	SCRIPT_WAIT,
	SCRIPT_RECOUNT, /* `reset interrupts` */
	SCRIPT_EXPECT,
	SCRIPT_REPEAT,
	SCRIPT_END,
	SCRIPT_MASK,
	SCRIPT_UNMASK,
	SCRIPT_RESET, /* `reset pmu` */
};

struct script_step {
	enum script_action action;
	unsigned int line; /* in its file, or its place in the script that a trace gave */
	union {
		struct script_access {
			reg_t reg; /* with its level and REG_FORCE */
			uint64_t value;
			bool negative;	/* the value is cut to the counter's width */
			uint32_t traps; /* BIT(TRAP_...) for each right result */
			char name;	/* for the value that is read; 0: none */
			struct script_arguments arguments;
		} access;
		struct {
			struct job job;
			struct gate gate; /* there is none if open_reg is 0 */
		} run;
		/* (name - other - offset) & mask lies from `least` to `most`, or else outside. */
		struct script_expectation {
			char name, other; /* `other` may be 0 */
			bool outside;
			uint64_t offset, mask, least, most;
			const struct workload *work; /* if given, the range is its code */
		} expect;
		uint64_t number; /* of repetitions, or of interrupts to wait for */
	};
};

struct script {
	const struct script_pmu *pmu;
	struct script_step *step;
	unsigned int length;
	bool has_handler; /* `on interrupt` replaces the usual handler, even with no steps */
	unsigned int handler_length;
	struct script_step handler[SCRIPT_HANDLER_LIMIT];
};

static inline bool script_is_access(const struct script_step *step)
{
	return step->action == SCRIPT_WRITE || step->action == SCRIPT_READ;
}

static inline struct script_expectation script_expect_in(const struct workload *work, bool outside)
{
	return (struct script_expectation){ .outside = outside,
					    .mask = CODE_ADDRESS_BITS,
					    .least = (uintptr_t)work->begin,
					    .most = (uintptr_t)work->end - 1,
					    .work = work };
}

/* Returns NULL, or why a script for that PMU may not take the step. */
const char *script_check_step(const struct script_pmu *pmu, const struct script_step *step);
/* What its registers need, for the PMU's open(). */
unsigned int script_needs(const struct script *script);
