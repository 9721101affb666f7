/* What each CPU keeps for itself, and its descriptor tables. */
#pragma once

#include "arch/x86_64/layout.h"
#include "lib/memory.h"

struct __attribute__((packed)) task_state {
	uint32_t reserved;
	uint64_t ring_stack[3];
	uint64_t interrupt_stack[8]; /* from 1 */
	uint16_t reserved_too[5];
	uint16_t io_map;
};

struct gate_descriptor {
	uint64_t low, high;
};

struct cpu_local {
	struct cpu_local *self;
	uint64_t number;
	struct task_state tss;
	void *nmi_top;

	struct guard *guard; /* the innermost guarded call */
	volatile bool nmi_running, nmi_waiting;
	uint64_t clock_base;
	uint64_t workload_seed;
	struct debug_store *debug_store;
	uint64_t gdt[7];

	_Alignas(16) uint8_t nmi_landing[128];
	uint8_t double_fault_stack[7 * KIB];
	uint8_t nmi_stack[NMI_STACK_SIZE];
	_Alignas(PAGE_SIZE) uint8_t scratch[PAGE_SIZE];
};

_Static_assert(offsetof(struct cpu_local, tss.ring_stack) == LOCAL_RING0_STACK, "see layout.h");
_Static_assert(offsetof(struct cpu_local, nmi_top) == LOCAL_NMI_TOP, "see layout.h");

/* Volatile, since a thread may wake on another CPU. */
static inline struct cpu_local *this_cpu(void)
{
	struct cpu_local *local;

	asm volatile("mov %%gs:0, %0" : "=r"(local));
	return local;
}

/* Moves the boot CPU to the kernel's GDT, IDT and TSS. Loaders call it before kernel_main(). */
void boot_cpu_load_tables(void);
void cpu_load_tables(struct cpu_local *local);
/* Loads CS, and SS; the other segment registers get `other`. */
void segments_load(uint16_t code, uint16_t stack, uint16_t other);
/* An interrupt gate for ring 0, on the current stack. */
struct gate_descriptor idt_interrupt_gate(uint16_t code_segment, uintptr_t entry);
