/* What each CPU keeps for itself. TPIDR_EL1 points at it, and TPIDRRO_EL0 holds its number. */
#pragma once

#include "arch/aarch64/sysreg.h"
#include "lib/cpuset.h"

#define LINE_LIMIT 1020 /* SGIs, PPIs and SPIs; the extended ranges are not used */
#define NO_LINE	   1023

struct guard;

struct cpu_local {
	/* start.S depends on the offsets of these three. */
	void *stack_top;
	uint64_t mpidr;
	void (*entry)(struct cpu_local *local); /* never returns */

	volatile void *gic_interface; /* NULL with GICv3, which has system registers */
	volatile void *private_lines; /* the registers of its SGIs and PPIs */
	uint32_t in_service;	      /* the value read from IAR, or NO_LINE */
	uint32_t line_taken;
	uint8_t gic_target; /* GICv2 */

	bool timer_is_silent; /* the timer ends cpu_sleep(), and calls no handler */
	unsigned int number;
	void *scratch; /* a page for workloads */
	struct guard *guard;
	uint8_t irq_of_line[LINE_LIMIT]; /* enum irq */
};

/* NULL for a CPU that has not started. */
extern struct cpu_local *cpu_locals[CPU_LIMIT];

static inline struct cpu_local *this_cpu(void)
{
	return (struct cpu_local *)read_sysreg(tpidr_el1);
}

/* Makes `local` the calling CPU's. */
void cpu_adopt(struct cpu_local *local);
/* Installs the vectors and sets up the levels below the kernel's. The MMU is on. */
void cpu_set_up_levels(void);
