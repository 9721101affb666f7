/* The calls of arch/'s portable headers that are one or two instructions on x86. */
#include "arch/x86_64/instructions.h"

#include "arch/cpu.h"
#include "arch/interrupt.h"
#include "arch/timer.h"
#include "arch/x86_64/layout.h"

bool irq_mask(void)
{
	bool unmasked = flags_read() & FLAGS_INTERRUPT;

	asm volatile("cli" ::: "memory");
	return unmasked;
}

void irq_restore(bool unmasked)
{
	if (unmasked)
		asm volatile("sti" ::: "memory");
	else
		asm volatile("cli" ::: "memory");
}

void cpu_relax(void)
{
	asm volatile("pause" ::: "memory");
}

uint8_t port_read(uint16_t port)
{
	uint8_t value;

	asm volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
	return value;
}

void port_write(uint16_t port, uint8_t value)
{
	asm volatile("outb %0, %1" ::"a"(value), "Nd"(port));
}

uint64_t clock_ticks(void)
{
	uint32_t low, high;

	asm volatile("lfence; rdtsc" : "=a"(low), "=d"(high)::"memory");
	return (uint64_t)high << 32 | low;
}
