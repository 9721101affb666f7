/*
 * A model is one core on each CPU, and a core is a stack of units. A unit implements some
 * registers, and is told of the instructions that retire. The manual shows how to write one.
 *
 * A unit's operations run with interrupts masked and NMIs deferred, so they need no locks.
 */
#pragma once

#include "arch/interrupt.h"
#include "drivers/model/core/work.h"
#include "drivers/model/model.h"
#include "lib/random.h"

struct model_counters;
struct model_core;
struct model_unit;
struct model_access;

enum model_answer {
	MODEL_DONE = TRAP_NONE,
	MODEL_PROTECTION = TRAP_PROTECTION,
	MODEL_UNDEFINED = TRAP_UNDEFINED,
	MODEL_NOT_MINE, /* ask the next unit down; if there is none, MODEL_UNDEFINED */
};

/* Any may be NULL. `reg` is only the address; the privilege level is in core->access_level. */
struct model_unit_ops {
	enum model_answer (*read)(struct model_unit *unit, reg_t reg, uint64_t *value);
	enum model_answer (*write)(struct model_unit *unit, reg_t reg, uint64_t value);
	/* How many instructions, from 1 to `limit`, may retire before the unit must act. */
	uint64_t (*max_step)(struct model_unit *unit, const struct model_stream *stream,
			     uint64_t limit);
	/* The next `instructions` of the stream retire: no more than any max_step() allowed. */
	void (*retire)(struct model_unit *unit, const struct model_stream *stream,
		       uint64_t instructions);
	/*
	 * Counter `n` has wrapped; `work` is the workload that caused it, or NULL. A unit that
	 * returns true has handled the overflow, which then sets no flag and raises no interrupt.
	 */
	bool (*overflow)(struct model_unit *unit, struct model_counters *counters, unsigned int n,
			 const struct workload *work);
	/* The CPU halts. */
	void (*halt)(struct model_unit *unit);
};

/* Embed it in the unit's own state. */
struct model_unit {
	const struct model_unit_ops *ops;
	struct model_core *core;
	struct model_unit *below;
	bool asleep; /* while set, max_step() and retire() are not called */
};

typedef void model_action(struct model_core *core, void *argument);

#define MODEL_TIMER_LIMIT 24

struct model_timer {
	uint64_t due;
	model_action *action;
	void *argument;
};

/* The operations of a core that core/faults.c may replace. */
struct model_core_impl {
	/* An interrupt has become pending while instructions retire. See model_take_interrupts().
	 */
	void (*take_interrupts)(struct model_access *access, const struct job *job);
	/* The CPU has halted. Lets time pass until an interrupt is pending or no timer is left. */
	void (*wait_for_interrupt)(struct model_core *core);
};

struct model_core {
	struct model_core_impl impl;
	struct model_family *family;
	struct model_irq *irq;
	struct model_unit *top;
	unsigned int cpu;
	struct random random;

	uint64_t now;			 /* instructions retired, at any level */
	uint64_t reference_cycles, jobs; /* totals since the core was created */
	uint64_t latency, jitter; /* from the options; a test may change them, and restores them */
	enum level access_level;  /* of the register access in progress */
	bool access_forced;	  /* that access has REG_FORCE */

	const char *fault;		  /* the chosen fault if this CPU has it; else NULL */
	const char *fault_elsewhere;	  /* the chosen fault if another CPU has it; else NULL */
	bool line_raised, line_has_risen; /* see model_line_set() */

	unsigned int epoch; /* changes between tests; see expire_timers() */
	unsigned int timers;
	struct model_timer timer[MODEL_TIMER_LIMIT]; /* sorted, with the next one due at the end */
};

/* What all the cores of one model share. */
struct model_family {
	struct pmu_io io;
	const char *name;
	/* Attaches the units of a new core, the lowest first. */
	void (*build)(struct model_core *core);
	struct model_core **core; /* by CPU */
};

/* Registers the model on which the driver `id` is tested. `space_mask` is its pmu_io.spaces. */
#define MODEL(id, build_function, space_mask)                                   \
	static struct model_family id##_family = { .io.spaces = (space_mask),   \
						   .name = #id,                 \
						   .build = (build_function) }; \
	static struct pmu_io *id##_create(void)                                 \
	{                                                                       \
		return model_create(&id##_family);                              \
	}                                                                       \
	REGISTER(models,                                                        \
		 (&(const struct model){                                        \
			 .name = #id, .create = id##_create, .describe = model_describe }))

struct pmu_io *model_create(struct model_family *family);
const char *model_describe(void);
/* Call it between tests. While active, PMU interrupts on all CPUs pass through the models. */
void model_set_active(bool active);

/* Adds to a model that another file defines. It runs after the model's own build function. */
struct model_extension {
	const char *model; /* NULL for every model */
	void (*build)(struct model_core *core);
};

DECLARE_REGISTRY(model_extensions, struct model_extension);

#define MODEL_EXTENSION(id, build_function) \
	REGISTER(model_extensions, (&(const struct model_extension){ #id, build_function }))
#define MODEL_EXTENSION_FOR_ALL(build_function) \
	REGISTER(model_extensions, (&(const struct model_extension){ NULL, build_function }))

/* For a build function: allocates zeroed memory near the core's CPU. */
void *model_alloc(struct model_core *core, size_t size);
/* For a build function: puts a unit on top, where it is asked before the others. */
void model_attach(struct model_core *core, struct model_unit *unit,
		  const struct model_unit_ops *ops);
/* The topmost unit with these operations, or NULL. */
struct model_unit *model_find_unit(struct model_core *core, const struct model_unit_ops *ops);

/* Passes an access to `unit`, then to those below it. Pass unit->below to wrap a lower unit. */
enum model_answer model_ask_read(struct model_unit *unit, reg_t reg, uint64_t *value);
enum model_answer model_ask_write(struct model_unit *unit, reg_t reg, uint64_t value);

/* The calling CPU's core, or NULL if `io` is not a model. For tests that need a model. */
struct model_core *model_core_of(struct pmu_io *io);

/* Time is counted in instructions. With a delay of 0, the action runs at once. */
void model_after(struct model_core *core, uint64_t delay, model_action *action, void *argument);
void model_cancel(struct model_core *core, model_action *action, void *argument);
/* The delay of one interrupt: the latency, plus a random part of the jitter. */
uint64_t model_latency(struct model_core *core);

/*
 * Raises an edge-triggered IRQ_PMU, IRQ_PMU_SECOND or IRQ_NMI, which the real CPU takes as soon as
 * it can. It adds no latency, so call it from an action given to model_after().
 */
void model_interrupt(struct model_core *core, enum irq irq);
/*
 * Drives a level-triggered IRQ_PMU. The line rises after the latency, and falls at once. The
 * interrupt repeats while the line is high, and is withdrawn if it falls before it is taken.
 */
void model_line_set(struct model_core *core, bool high);
/* The same without the latency, for a model that has spent it before the line. */
void model_line_set_now(struct model_core *core, bool high);
