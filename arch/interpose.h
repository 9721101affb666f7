/* What a PMU model needs to give its interrupts the timing and the place of real ones. */
#pragma once

#include "arch/interrupt.h"
#include "arch/workload.h"

typedef void irq_wrapper(const struct frame *frame, enum irq irq, irq_handler *handler);

/*
 * For all CPUs. It is called in place of the handler (which may be NULL) of IRQ_PMU,
 * IRQ_PMU_SECOND and IRQ_NMI.
 */
void irq_set_wrapper(irq_wrapper *wrapper);

/*
 * Runs a job, entering it by an exception return, so that an interrupt which is already pending
 * lands on the workload's first instruction. Call it masked; it returns masked.
 */
void job_enter(const struct job *job, bool unmasked);
