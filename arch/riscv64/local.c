/* The calling hart's own data, its interrupt mask and its sleep. */
#include "arch/riscv64/local.h"

#include "arch/cpu.h"
#include "arch/interrupt.h"

struct cpu_local *cpu_locals[CPU_LIMIT];

unsigned int cpu_current(void)
{
	return this_cpu()->number;
}

void cpu_relax(void)
{
	/* PAUSE, which is a plain fence to a hart without Zihintpause. */
	instruction(".word 0x0100000f");
}

bool irq_mask(void)
{
	uint64_t status;

	__asm__ volatile("csrrci %0, sstatus, %1" : "=r"(status) : "K"(SSTATUS_SIE) : "memory");
	return status & SSTATUS_SIE;
}

void irq_restore(bool unmasked)
{
	if (unmasked)
		csr_set(sstatus, SSTATUS_SIE);
	else
		csr_clear(sstatus, SSTATUS_SIE);
}

void cpu_sleep(void)
{
	instruction("wfi");
	csr_set(sstatus, SSTATUS_SIE);
	csr_clear(sstatus, SSTATUS_SIE);
}

void cpu_halt(void)
{
	irq_mask();
	csr_write(sie, 0);
	for (;;)
		instruction("wfi");
}
