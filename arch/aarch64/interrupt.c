/* Taking interrupts to their handlers. */
#include "arch/aarch64/exception.h"
#include "arch/aarch64/gic.h"
#include "arch/aarch64/timer.h"
#include "arch/cpu.h"
#include "arch/interpose.h"

#define GICV2_INTID BITS(9, 0)

static irq_handler *handlers[IRQ_COUNT];
static irq_wrapper *wrapper;
static irq_handler *unwrapped_pmu_handler;

void irq_set_handler(enum irq irq, irq_handler *handler)
{
	handlers[irq] = handler;
	irq_set_wrapper(wrapper);
}

void irq_set_wrapper(irq_wrapper *new_wrapper)
{
	wrapper = new_wrapper;
	unwrapped_pmu_handler = wrapper ? NULL : handlers[IRQ_PMU];
}

void irq_send(unsigned int cpu, enum irq irq)
{
	if (cpu_locals[cpu])
		gic_send(cpu_locals[cpu], irq);
}

bool irq_mask(void)
{
	bool unmasked = !(read_sysreg(daif) & PSTATE_I);

	instruction("msr daifset, #2");
	return unmasked;
}

void irq_restore(bool unmasked)
{
	if (unmasked)
		instruction("msr daifclr, #2; isb");
	else
		instruction("msr daifset, #2");
}

void cpu_sleep(void)
{
	instruction("dsb sy; wfi; msr daifclr, #2; isb; msr daifset, #2");
}

__attribute__((noinline)) static void serve_any(struct cpu_local *local, const struct frame *frame,
						uint32_t acknowledged)
{
	unsigned int line = local->gic_interface ? acknowledged & GICV2_INTID : acknowledged;
	enum irq irq = line < LINE_LIMIT ? local->irq_of_line[line] : IRQ_OTHER;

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
		wrapper(frame, irq, handlers[irq]);
	else if (handlers[irq])
		handlers[irq](frame, irq);
	/* The handler may have moved this thread to another CPU. */
	gic_end(this_cpu());
}

/* An overflow on a line of its own takes the short way. Only an SGI has more bits than its line. */
void exception_irq(struct exception_frame *saved)
{
	struct cpu_local *local = this_cpu();
	uint32_t line = gic_acknowledge(local);
	irq_handler *handler = unwrapped_pmu_handler;

	if (line < FIRST_PPI || line >= LINE_LIMIT || local->irq_of_line[line] != IRQ_PMU ||
	    !handler) {
		serve_any(local, &saved->frame, line);
		return;
	}
	local->in_service = local->line_taken = line;
	handler(&saved->frame, IRQ_PMU);
	gic_end(local);
}
