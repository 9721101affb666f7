/* Faults in the delivery of interrupts, which any model can have. */
#include "drivers/model/core/fault.h"
#include "drivers/model/core/irq.h"

MODEL_FAULT(interrupt_misplaced, "F12", "model.*.sample.address,model.*.sample.resumes",
	    "An interrupt is delivered only after the workload, so its address is in the kernel");

static void take_outside_job(struct model_access *access, const struct job *job)
{
	(void)job;
	model_core_healthy.take_interrupts(access, NULL);
}

MODEL_FAULT(halt_holds_interrupt, "F5", "model.intel.sample.wakes",
	    "An interrupt that is in flight when the CPU halts does not wake it");

static void skip_wait(struct model_core *core)
{
	(void)core;
}

static void install(struct model_core *core)
{
	if (fault_on(core, interrupt_misplaced))
		core->impl.take_interrupts = take_outside_job;
	if (fault_on(core, halt_holds_interrupt))
		core->impl.wait_for_interrupt = skip_wait;
}

MODEL_EXTENSION_FOR_ALL(install);

/* The fault shows only if the interrupt is still in flight when the test halts. */
static void lengthen_latency(struct model_core *core)
{
	if (fault_on(core, halt_holds_interrupt))
		core->latency += 100;
}

MODEL_EXTENSION(intel, lengthen_latency);
