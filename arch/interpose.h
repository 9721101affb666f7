/* Lets a PMU model deliver its interrupts at the time and the PC at which real ones would come. */
#pragma once

#include "arch/interrupt.h"
#include "arch/workload.h"

typedef void irq_wrapper(const struct frame *frame, enum irq irq, irq_handler *handler);

/*
 * Sets a function, for all CPUs, that is called in place of the handlers of IRQ_PMU, IRQ_PMU_SECOND
 * and IRQ_NMI. It is given the handler, which may be NULL.
 */
void irq_set_wrapper(irq_wrapper *wrapper);

/*
 * Enters a job by an exception return, so that an interrupt which is already pending is taken at
 * the workload's first instruction. Call it with interrupts masked; it returns with them masked.
 */
void job_enter(const struct job *job, bool unmasked);
