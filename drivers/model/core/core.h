/*
 * A model is one core on each CPU, and a core is a stack of units. A unit claims registers, and
 * is told of retired work. docs/models.md shows how to write one.
 *
 * A unit's operations run with interrupts masked and NMIs held, so they need no locks.
 */
#pragma once

#include "arch/interrupt.h"
#include "drivers/model/core/work.h"
#include "drivers/model/model.h"
#include "lib/random.h"

struct model_bank;
struct model_core;
struct model_unit;

enum model_answer {
	MODEL_DONE = TRAP_NONE,
	MODEL_PROTECTION = TRAP_PROTECTION,
	MODEL_UNDEFINED = TRAP_UNDEFINED,
	MODEL_NOT_MINE, /* ask the next unit down; past the last, it is MODEL_UNDEFINED */
};

/* Any may be NULL. `reg` is bare: the level of the access is in core->access_level. */
struct model_unit_ops {
	enum model_answer (*read)(struct model_unit *unit, reg_t reg, uint64_t *value);
	enum model_answer (*write)(struct model_unit *unit, reg_t reg, uint64_t value);
	/* Instructions, from 1 to `limit`, up to the next one at which the unit must act. */
	uint64_t (*horizon)(struct model_unit *unit, const struct model_stretch *stretch,
			    uint64_t limit);
	/* The next `instructions` of the stretch retire. They never pass a unit's horizon. */
	void (*retire)(struct model_unit *unit, const struct model_stretch *stretch,
		       uint64_t instructions);
	/*
	 * Counter `n` has wrapped, in `work` unless that is NULL. True takes the overflow over: no
	 * flag, and no interrupt.
	 */
	bool (*overflow)(struct model_unit *unit, struct model_bank *bank, unsigned int n,
			 const struct workload *work);
	/* The CPU halts. */
	void (*halt)(struct model_unit *unit);
};

/* Embed it in the unit's own state. */
struct model_unit {
	const struct model_unit_ops *ops;
	struct model_core *core;
	struct model_unit *below;
	bool asleep; /* spares it `horizon` and `retire` while it has no use for them */
};

typedef void model_action(struct model_core *core, void *argument);

#define MODEL_TIMER_LIMIT 24

struct model_timer {
	uint64_t due;
	model_action *action;
	void *argument;
};

struct model_core {
	struct model_family *family;
	struct model_host *host;
	struct model_unit *top;
	unsigned int cpu;
	struct random random;

	uint64_t now;			 /* instructions retired, at any level */
	uint64_t reference_cycles, jobs; /* so far */
	uint64_t latency, jitter; /* from the options; a test may change them, and restores them */
	enum level access_level;  /* of the register access in progress */
	bool access_forced;	  /* it has REG_FORCE */

	const char *fault;	     /* the one that is on, on the CPU that has it; else NULL */
	const char *fault_elsewhere; /* the same on the other CPUs */
	bool line_raised, line_has_risen; /* see model_line_set() */

	unsigned int pauses; /* between tests, that it has caught up with */
	unsigned int timers;
	struct model_timer timer[MODEL_TIMER_LIMIT]; /* the latest first */
};

/* What all the cores of one model share. */
struct model_family {
	struct pmu_io io;
	const char *name;
	/* Attaches the units of a new core, the lowest first. */
	void (*build)(struct model_core *core);
	struct model_core **core; /* by CPU */
};

/* Registers the model on which the driver `id` is tested. `space_mask` is its regs.spaces. */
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
/* Between tests. While true, the PMUs' interrupts on all CPUs pass through the models. */
void model_set_active(bool active);

/* More units for a model that another file defines. They go on top of its own. */
struct model_extension {
	const char *model;
	void (*build)(struct model_core *core);
};

DECLARE_REGISTRY(model_extensions, struct model_extension);

#define MODEL_EXTENSION(id, build_function) \
	REGISTER(model_extensions, (&(const struct model_extension){ #id, build_function }))

/* While building: zeroed memory near the core's CPU. */
void *model_alloc(struct model_core *core, size_t size);
/* While building: puts a unit on top, where it is asked before the others. */
void model_attach(struct model_core *core, struct model_unit *unit,
		  const struct model_unit_ops *ops);
/* The topmost unit with these operations, or NULL. */
struct model_unit *model_find_unit(struct model_core *core, const struct model_unit_ops *ops);

/* Puts an access to `unit` and those below it. Give unit->below to edit a lower unit's answer. */
enum model_answer model_ask_read(struct model_unit *unit, reg_t reg, uint64_t *value);
enum model_answer model_ask_write(struct model_unit *unit, reg_t reg, uint64_t value);

/* The calling CPU's core, or NULL if `regs` is no model. For tests that need a model. */
struct model_core *model_core_of(struct pmu_io *io);

/* Time is counted in instructions. With a delay of 0, the action runs at once. */
void model_after(struct model_core *core, uint64_t delay, model_action *action, void *argument);
void model_cancel(struct model_core *core, model_action *action, void *argument);
/* Draws the delay of one interrupt. */
uint64_t model_latency(struct model_core *core);

/*
 * An edge: IRQ_PMU, IRQ_PMU_SECOND or IRQ_NMI becomes pending now, and is really taken as soon
 * as the CPU allows. Call it from an action, so that the latency has passed.
 */
void model_interrupt(struct model_core *core, enum irq irq);
/*
 * A level: it rises after the latency, and falls at once. IRQ_PMU comes for as long as it is
 * high; one that is not yet taken when it falls is withdrawn.
 */
void model_line_set(struct model_core *core, bool high);
