/*
 * A sweep runs a driver's real code on a model once for each point at which an interrupt could
 * arrive, and lets the caller inject an event there. These points are called boundaries. One lies
 * at the start, and one after each register access and each change to the watched memory; or, on
 * request, after every instruction.
 *
 *	for (sweep.at = 0; set_up(), model_sweep(io, &sweep, body, NULL); sweep.at++)
 *		check();
 *
 * During a sweep the model retires one instruction at each boundary and none in an access, so the
 * interrupt latency is counted in boundaries. The model's own code is neither stepped nor counted.
 */
#pragma once

#include "drivers/model/core/core.h"

#define SWEEP_WATCH_LIMIT 128

/* What lies just before a boundary. */
enum sweep_cause {
	SWEEP_START,
	SWEEP_READ,
	SWEEP_WRITE,
	SWEEP_CHANGE,	   /* of the watched memory */
	SWEEP_INSTRUCTION, /* any other; only with every_instruction */
};

struct sweep_boundary {
	uint64_t number; /* from 0 */
	enum sweep_cause cause;
	reg_t reg; /* of a read or a write */
	uint64_t value;
	uint64_t pc; /* of the next instruction; 0 unless the trap flag is in use */
	bool in_handler;
};

enum sweep_scope {
	SWEEP_BODY = BIT(0),
	SWEEP_HANDLERS = BIT(1), /* the handlers of NMIs and PMU interrupts during the body */
};

struct model_sweep;

/* A callback may access registers, call the model and send an NMI. It has no boundaries itself. */
typedef void sweep_callback(struct model_sweep *sweep, const struct sweep_boundary *boundary);

struct model_sweep {
	unsigned int scope;
	/* Either of these needs single-stepping by RFLAGS.TF. Without, a run takes microseconds. */
	bool every_instruction;
	const void *watch; /* memory to watch, such as the driver's state bits */
	size_t watch_size; /* at most SWEEP_WATCH_LIMIT */

	/* No instruction retires at a boundary. It is quicker, if every interrupt is injected. */
	bool timeless;

	uint64_t at;
	sweep_callback *land; /* called at boundary `at`; may be NULL */
	/*
	 * Called at each boundary, before any interrupt, to log a timeline. If it is NULL,
	 * the sweep ends early, once it has passed `at` and no interrupt is on its way.
	 */
	sweep_callback *each;
	void *context; /* the caller's */

	uint64_t boundaries; /* how many the run passed */
};

/* `io` must belong to a model. Returns whether boundary `at` was reached. */
bool model_sweep(struct pmu_io *io, struct model_sweep *sweep, void (*body)(void *argument),
		 void *argument);

/* Whether sweep=full asks for every instruction. */
bool sweep_is_full(void);
