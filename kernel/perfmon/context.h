/*
 * Monitoring contexts: a PMU's registers, virtualised for one task or one CPU. The caller owns all
 * memory, and its CPU has called context_cpu_open(). The manual's page on contexts has the rules.
 */
#pragma once

#include "drivers/pmu/context_regs.h"
#include "kernel/perfmon/buffer.h"
#include "kernel/perfmon/scheduling.h"

enum inheritance { INHERIT_NEVER, INHERIT_ONCE, INHERIT_ALWAYS };

struct context_settings {
	bool cpu_wide;
	bool without_idle;	       /* CPU-wide: count only while a task runs */
	bool blocking;		       /* the task sleeps from a notification until the restart */
	struct context_task *notified; /* may be NULL */
	struct sample_buffer *buffer;  /* may be NULL */
	unsigned int buffer_entries;
	uint64_t recorded; /* the data registers in each entry */
	enum inheritance inheritance;
	/* Not 0: the hardware holds at most so many low bits of a counter, and wraps sooner. */
	unsigned int hardware_bits;
};

struct context_data {
	uint64_t value; /* while loaded, without what the hardware has gained since arm() */
	uint64_t last_reset, long_reset, short_reset;
	uint64_t random_state, random_mask;
	uint64_t also_reset;
};

struct context {
	struct context_settings settings;
	struct sessions *sessions; /* NULL: not created, or destroyed */
	struct context_task *task;
	struct context_cpu *cpu; /* of an attached CPU-wide context */
	_Atomic bool enabled;
	bool started, uses_debug;
	_Atomic unsigned int freeze; /* FREEZE_... */
	_Atomic uint32_t place;	     /* PLACE_... */

	uint64_t used;			/* data registers */
	uint64_t selected;		/* counters whose control is on */
	uint64_t notifying, randomised; /* counters */
	uint64_t unserved, to_restart;	/* counters that have overflowed */
	uint64_t refused;		/* counters that some CPU could not select */
	volatile uint64_t hw_periods;	/* wraps of the hardware counter that interrupted */
	volatile uint64_t overflows;	/* wraps of all 64 bits */

	uint64_t control[CONTEXT_REGISTERS];
	struct context_data data[CONTEXT_REGISTERS];
	uint64_t debug[CONTEXT_DEBUG_REGISTERS];
};

/*
 * Any call on another task's context is CONTEXT_BUSY unless that task is stopped, except
 * context_restart(). So is any call on a CPU-wide context from another CPU.
 */

/* Reserves a session. A failure leaves nothing reserved. */
enum context_error context_create(struct context *context, const struct context_settings *settings);
/* Gives every register its default. Until then, the calls from context_start() on are invalid. */
enum context_error context_enable(struct context *context);
enum context_error context_attach_task(struct context *context, struct context_task *task);
/* To the calling CPU. */
enum context_error context_attach_cpu(struct context *context);
/* After either of these, data[].value holds the totals. Neither sends a notification. */
enum context_error context_disable(struct context *context);
enum context_error context_destroy(struct context *context);
/*
 * Creates `child` for a new, stopped task, with the parent's settings but no buffer. Its
 * counters start from their last reset values. Invalid if the parent passes nothing on.
 */
enum context_error context_inherit(struct context *child, struct context *parent,
				   struct context_task *task);

enum context_error context_start(struct context *context);
enum context_error context_stop(struct context *context);
/* Ends a freeze, with the long reset values, and empties the buffer. */
enum context_error context_restart(struct context *context);
bool context_is_frozen(const struct context *context);

/*
 * Batches. Entries are done in order, and each one reached gets a `result`. The first bad one
 * ends the call, and the rest are untouched; only a read checker's error lets the batch go on.
 */

struct control_write {
	unsigned int reg;
	uint64_t value;
	bool notify, random; /* counters only */
	uint64_t also_reset; /* data registers that this counter's overflow resets */
	enum context_error result;
};

/* A period P is the value -P. */
struct data_write {
	unsigned int reg;
	uint64_t value;
	uint64_t long_reset, short_reset;
	uint64_t random_seed, random_mask;
	enum context_error result;
};

struct data_read {
	unsigned int reg;
	uint64_t value, last_reset;
	enum context_error result;
};

struct debug_write {
	unsigned int reg;
	uint64_t value;
	enum context_error result;
};

enum context_error context_write_controls(struct context *context, struct control_write *batch,
					  size_t count);
enum context_error context_write_data(struct context *context, struct data_write *batch,
				      size_t count);
enum context_error context_read_data(struct context *context, struct data_read *batch,
				     size_t count);
/* For an attached context. Busy if a debugger has the registers. */
enum context_error context_write_debug(struct context *context, struct debug_write *batch,
				       size_t count);

/* The value for control register n that counts `spec` in this context. */
uint64_t context_encode(const struct context *context, unsigned int n,
			const struct event_spec *spec);

/* Before a debugger writes a task's debug registers. Reading them needs no claim. */
enum context_error context_debugger_claim(struct context_task *task);
/* CONTEXT_INVALID if no debugger had claimed them. */
enum context_error context_debugger_release(struct context_task *task);
