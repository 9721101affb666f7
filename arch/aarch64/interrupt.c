/* Acknowledges each interrupt and calls its handler. */
#include "arch/aarch64/exception.h"
#include "arch/aarch64/gic/gic.h"
#include "arch/aarch64/timer.h"
#include "arch/cpu.h"
#include "arch/interpose.h"

#define GICV2_INTID BITS(9, 0)

static irq_handler *handlers[IRQ_COUNT];
static irq_wrapper *wrapper;

void irq_set_handler(enum irq irq, irq_handler *handler)
{
	handlers[irq] = handler;
}

void irq_set_wrapper(irq_wrapper *new_wrapper)
{
	wrapper = new_wrapper;
}

void irq_send(unsigned int cpu, enum irq irq)
{
	if (cpu_locals[cpu])
		gic_send(cpu_locals[cpu], irq);
}

void exception_irq(struct exception_frame *saved)
{
	struct cpu_local *local = this_cpu();
	uint32_t acknowledged = gic_acknowledge(local);
	unsigned int line = local->gic_interface ? acknowledged & GICV2_INTID : acknowledged;
	enum irq irq = line < LINE_LIMIT ? local->irq_of_line[line] : IRQ_OTHER;

	/* INTIDs 1020 to 1023 are special: no interrupt was acknowledged, so none is ended. */
	if (line >= LINE_LIMIT && line <= NO_LINE)
		return;
	local->in_service = acknowledged;
	if (irq == IRQ_PMU)
		local->line_taken = line;
	/* Whatever the sender stored must not be loaded ahead of the acknowledgement. */
	instruction("dsb sy");
	if (irq == IRQ_TIMER && !timer_expire()) {
		gic_end(local);
		return;
	}
	if (irq == IRQ_OTHER && line < LINE_LIMIT)
		gic_disable(line);
	if (irq == IRQ_TIMER || irq == IRQ_WAKE || irq == IRQ_CALL)
		gic_end(local);
	if (wrapper && irq <= IRQ_NMI)
		wrapper(&saved->frame, irq, handlers[irq]);
	else if (handlers[irq])
		handlers[irq](&saved->frame, irq);
	/* The handler may have moved this thread to another CPU. */
	gic_end(this_cpu());
}
