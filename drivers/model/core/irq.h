/* For the framework: the real CPU under a core, and how a core's interrupts reach it. */
#pragma once

#include "arch/interpose.h"
#include "drivers/model/core/core.h"

/* Takes over the passing of time on one CPU, while a test steps through code. */
struct model_stepper {
	bool pacing; /* an access retires nothing, and is reported */
	void (*accessed)(struct model_stepper *stepper, reg_t reg, uint64_t value, bool wrote);
	void (*handle)(struct model_stepper *stepper, const struct frame *frame, enum irq irq,
		       irq_handler *handler);
};

/* One for each CPU, shared by its cores. Handlers change it too. */
struct model_host {
	volatile bool busy;		    /* a core is in mid-update */
	volatile bool in_nmi, in_irq;	    /* a PMU's handler is running */
	volatile bool delivering;	    /* a held NMI will be seen to */
	volatile bool nmi_held;		    /* one waits here; more merge with it */
	volatile unsigned int pending;	    /* BIT(irq) for each to be sent to the controller */
	volatile unsigned int awaited;	    /* BIT(irq) for each that is there and not yet taken */
	volatile unsigned int nmis;	    /* taken so far */
	const struct job *volatile nmi_job; /* the next NMI is to land in it */
	struct model_core *volatile line_sent_by; /* the awaited IRQ_PMU is this core's level */
	struct model_stepper *stepper;
};

/* One call through the seam. Whenever interrupts come in, the thread may move to another CPU. */
struct model_visit {
	struct model_family *family;
	struct model_core *core; /* of the current CPU */
	bool unmasked;		 /* as the caller had interrupts */
};

/* The calling CPU's, made on first use. */
struct model_host *model_host_create(struct model_core *core);
void model_host_recover(struct model_core *core);

void model_enter(struct model_visit *visit, struct pmu_io *io);
void model_leave(struct model_visit *visit);

static inline bool model_has_interrupt(const struct model_core *core)
{
	const struct model_host *host = core->host;

	return host->pending || (host->nmi_held && !host->in_nmi) ||
	       (core->line_has_risen && !host->line_sent_by && !host->in_irq);
}

/* Takes what is pending, inside `job` unless that is NULL, and lets other interrupts in. */
void model_take_interrupts(struct model_visit *visit, const struct job *job);

/* Retires the next `instructions` of a stretch, and takes interrupts where they fall. */
void model_run(struct model_visit *visit, struct model_stretch *stretch, uint64_t instructions);
/* The same for instructions of model_plain_mix. */
void model_run_plain(struct model_visit *visit, enum level level, uint64_t instructions);
/* Runs the earliest timer, whether or not it is due. There is one. */
void model_fire_timer(struct model_core *core);

/* Sets the operations of the seam. */
void model_seam_init(struct pmu_io *io);
bool model_is_seam(const struct pmu_io *io);
