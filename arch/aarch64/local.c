/* The calling CPU's own data, its interrupt mask and its sleep. */
#include "arch/aarch64/local.h"

#include "arch/cpu.h"
#include "arch/interrupt.h"

#define RELAX_LOOPS 64

struct cpu_local *cpu_locals[CPU_LIMIT];

unsigned int cpu_current(void)
{
	return read_sysreg(tpidrro_el0);
}

/*
 * YIELD alone is no pause on most cores, so this also waits about as long as x86's PAUSE. Where
 * the clock counts instructions and YIELD is slow, that lets a spinning CPU reach its watchdog.
 */
void cpu_relax(void)
{
	for (unsigned int i = 0; i < RELAX_LOOPS; i++)
		asm volatile("nop");
	instruction("yield");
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
