/* Interrupts. The timer, IPIs and counter overflow are the hart's own, and need no controller. */
#include "arch/interpose.h"
#include "arch/riscv64/local.h"
#include "arch/riscv64/sbi.h"
#include "arch/riscv64/timer.h"
#include "arch/riscv64/trap.h"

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
	struct cpu_local *target = cpu_locals[cpu];
	bool unmasked;

	if (!target)
		return;
	unmasked = irq_mask();
	__atomic_fetch_or(&target->pending, BIT(irq), __ATOMIC_SEQ_CST);
	instruction("fence");
	if (target == this_cpu())
		csr_set(sip, BIT(INTERRUPT_SOFTWARE));
	else
		sbi_call(SBI_IPI, 0, 1, target->hart, 0);
	irq_restore(unmasked);
}

/* One at a time, since a handler may switch threads and not return. IRQ_COUNT if there is none. */
static enum irq take_sent(void)
{
	struct cpu_local *local = this_cpu();
	uint32_t pending, first;

	csr_clear(sip, BIT(INTERRUPT_SOFTWARE));
	instruction("fence");
	pending = __atomic_load_n(&local->pending, __ATOMIC_SEQ_CST);
	first = pending & -pending;
	if (__atomic_and_fetch(&local->pending, ~first, __ATOMIC_SEQ_CST))
		csr_set(sip, BIT(INTERRUPT_SOFTWARE));
	return first ? lowest_bit(first) : IRQ_COUNT;
}

static enum irq acknowledge(uint64_t number)
{
	switch (number) {
	case INTERRUPT_SOFTWARE:
		return take_sent();
	case INTERRUPT_TIMER:
		return timer_expire() ? IRQ_TIMER : IRQ_COUNT;
	case INTERRUPT_OVERFLOW:
		/* The driver clears it too; this keeps it from storming while there is no driver.
		 */
		csr_clear(sip, BIT(INTERRUPT_OVERFLOW));
		return IRQ_PMU;
	default:
		csr_clear(sie, BIT(number % 64));
		return IRQ_OTHER;
	}
}

void trap_interrupt(struct trap_frame *saved, uint64_t cause)
{
	enum irq irq = acknowledge(cause & ~CAUSE_INTERRUPT);

	if (wrapper && irq <= IRQ_NMI)
		wrapper(&saved->frame, irq, handlers[irq]);
	else if (irq < IRQ_COUNT && handlers[irq])
		handlers[irq](&saved->frame, irq);
}
