/* How the real CPU enters a model, runs its instructions and receives its interrupts. */
#pragma once

#include "arch/interpose.h"
#include "drivers/model/core/core.h"

/* Controls a model's time on one CPU while a test single-steps real code. */
struct model_stepper {
	bool stepping; /* if set, a register access retires nothing and calls accessed() */
	void (*accessed)(struct model_stepper *stepper, reg_t reg, uint64_t value, bool wrote);
	void (*handle)(struct model_stepper *stepper, const struct frame *frame, enum irq irq,
		       irq_handler *handler);
};

/* The interrupt state of one CPU, shared by all its cores. Interrupt handlers change it too. */
struct model_irq {
	volatile bool busy;		    /* a core is being updated, so NMIs must wait */
	volatile bool in_nmi, in_irq;	    /* a PMU's handler is running */
	unsigned int irqs;		    /* how often one has run for a maskable interrupt */
	volatile bool delivering;	    /* deliver() will send any NMI that is held */
	volatile bool nmi_held;		    /* an NMI is waiting; further ones merge with it */
	volatile unsigned int pending;	    /* BIT(irq): to be sent to the controller */
	volatile unsigned int awaited;	    /* BIT(irq): sent, and not yet taken */
	volatile unsigned int nmis;	    /* NMIs taken so far */
	const struct job *volatile nmi_job; /* the next NMI must interrupt this job */
	struct model_core *volatile line_sent_by; /* whose line raised the awaited IRQ_PMU */
	struct model_stepper *stepper;
};

/* One call of the register interface. Any interrupt may move the thread to another CPU. */
struct model_access {
	struct model_family *family;
	struct model_core *core; /* of the current CPU */
	bool unmasked;		 /* the caller had interrupts enabled */
};

/* Returns the state of the core's CPU, and allocates it on first use. */
struct model_irq *model_irq_create(struct model_core *core);
/* Resets the state after a test was aborted, perhaps inside a handler. */
void model_irq_recover(struct model_core *core);

/* Bracket every use of a core. Between them, interrupts are masked and NMIs are deferred. */
void model_enter(struct model_access *access, struct pmu_io *io);
void model_leave(struct model_access *access);

static inline bool model_has_interrupt(const struct model_core *core)
{
	const struct model_irq *state = core->irq;

	return state->pending || (state->nmi_held && !state->in_nmi) ||
	       (core->line_has_risen && !state->line_sent_by && !state->in_irq);
}

/* Takes the pending interrupts, the model's and any others; inside `job` unless it is NULL. */
void model_take_interrupts(struct model_access *access, const struct job *job);

/* Retires the next `instructions` of a stream, and takes each interrupt when it is due. */
void model_run(struct model_access *access, struct model_stream *stream, uint64_t instructions);
/* The same for instructions of model_plain_mix. */
void model_run_plain(struct model_access *access, enum level level, uint64_t instructions);
/* Runs the earliest timer, even if it is not yet due. At least one must be set. */
void model_fire_timer(struct model_core *core);

extern const struct model_core_impl model_core_healthy;

/* Fills in the operations of the register interface. */
void model_io_init(struct pmu_io *io);
