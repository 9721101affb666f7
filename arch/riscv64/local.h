/* What each hart keeps for itself. The tp register points at it, in U-mode too. */
#pragma once

#include "arch/riscv64/csr.h"
#include "arch/riscv_io.h"
#include "lib/boot_info.h"
#include "lib/cpuset.h"

struct guard;

/* A hart's scratch page holds these for cache_miss_loop, which depends on the offsets. */
struct scratch_page {
	uint8_t free[PAGE_SIZE / 2];
	uint64_t sweep_base, sweep_mask, sweep_offset;
};

struct hart_pages {
	_Alignas(PAGE_SIZE) struct scratch_page scratch;
	_Alignas(PAGE_SIZE) volatile uint64_t shared[SBI_MEMORY_SIZE / sizeof(uint64_t)];
};

struct cpu_local {
	/* start.S depends on the offsets of these three. */
	void *stack_top;
	void (*entry)(void); /* never returns */
	uint64_t hart;

	unsigned int number;
	uint64_t extensions; /* HART_HAS_... */
	uint32_t pending;    /* BIT(irq) for each that irq_send() sent */
	uint64_t deadline;   /* in ticks; all ones while the timer is off */
	uint64_t hidden_sie; /* sie, while U-mode runs with interrupts masked; else 0 */
	uint64_t argument[SBI_ARGUMENTS];
	struct hart_pages *pages;
	struct guard *guard;
};

/* NULL for a CPU that has not started. */
extern struct cpu_local *cpu_locals[CPU_LIMIT];

static inline struct cpu_local *this_cpu(void)
{
	struct cpu_local *local;

	/* Volatile, since an interrupt may move the thread to another hart. */
	__asm__ volatile("mv %0, tp" : "=r"(local));
	return local;
}

/* Masks interrupts and halts forever. */
__attribute__((noreturn)) void cpu_halt(void);
