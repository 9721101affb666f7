/*
 * Runs production code on a model, and makes something happen at its n-th boundary.
 *
 *	for (sweep.at = 0; set_up(), model_sweep(regs, &sweep, body, NULL); sweep.at++)
 *		check();
 *
 * In swept code one instruction of the model retires at each boundary, and none in an access, so
 * the latency is counted in boundaries. The model's own code is neither stepped nor counted.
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
	SWEEP_HANDLERS = BIT(1), /* of each NMI and PMU vector that comes during the body */
};

struct model_sweep;

/* It may use `regs`, call the model's functions and send itself an NMI. None of it is swept. */
typedef void sweep_callback(struct model_sweep *sweep, const struct sweep_boundary *boundary);

struct model_sweep {
	unsigned int scope;
	/* With neither of these, the trap flag is not needed and a run costs microseconds. */
	bool every_instruction;
	const void *watch; /* the driver's flags */
	size_t watch_size; /* at most SWEEP_WATCH_LIMIT */

	/* No instruction retires at a boundary: quicker, if `land` places every interrupt. */
	bool timeless;

	uint64_t at;
	sweep_callback *land; /* called at boundary `at`; may be NULL */
	/*
	 * Called at each boundary, before any interrupt lands there: for a timeline. If it is NULL,
	 * the sweep ends early, once it has passed `at` and no interrupt is on its way.
	 */
	sweep_callback *each;
	void *context; /* the caller's */

	uint64_t boundaries; /* how many the run passed */
};

/* `regs` is a model's. Returns whether boundary `at` was reached. */
bool model_sweep(struct pmu_io *io, struct model_sweep *sweep, void (*body)(void *argument),
		 void *argument);

/* Whether sweep=full asks for every instruction. */
bool sweep_is_full(void);
