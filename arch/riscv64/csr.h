/* The kernel's own CSRs. RISC-V Instruction Set Manual, volume II, "Supervisor-Level ISA". */
#pragma once

#include "arch/riscv64/assembly.h"
#include "lib/bits.h"

#define CAUSE_INTERRUPT BIT(63)

/* Each is a cause, and a bit of sie and sip. */
enum { INTERRUPT_SOFTWARE = 1, INTERRUPT_TIMER = 5, INTERRUPT_OVERFLOW = 13 };

#define csr_read(name)                                                           \
	({                                                                       \
		uint64_t value_;                                                 \
		__asm__ volatile("csrr %0, " #name : "=r"(value_) : : "memory"); \
		value_;                                                          \
	})
#define csr_change(operation, name, value) \
	__asm__ volatile(operation " " name ", %0" : : "rK"((uint64_t)(value)) : "memory")
#define csr_write(name, value) csr_change("csrw", #name, value)
#define csr_set(name, bits)    csr_change("csrs", #name, bits)
#define csr_clear(name, bits)  csr_change("csrc", #name, bits)

#define instruction(text) __asm__ volatile(text : : : "memory")
