/* Single instructions that may trap. Each is called as a stub, and skipped if it does. */
#pragma once

/* The CSRs that the register interface reaches, besides the 32 counters. */
#define STUB_CSRS                                                                                  \
	0x104, 0x144, 0xda0, 0x106, 0x120, 0x150, 0x151, 0x152, 0x153, 0x155, 0x156, 0x157, 0x306, \
		0x320, 0x321, 0x323, 0xb00, 0xb02, 0xb03, 0xc80, 0xc82, 0xc83
#define STUB_FIRST_COUNTER 0xc00
#define STUB_COUNTERS	   32

#ifndef __ASSEMBLER__
#include "arch/riscv64/level.h"

/* Takes TRAP_NONE and the operand in a0 and a1, and returns the trap and the value there. */
struct stub {
	uint32_t code[2];
};

struct csr_stubs {
	struct stub write[3]; /* by CSR_OPERATION */
	struct stub read;
};

#pragma GCC visibility push(hidden)
/* The counters, and then STUB_CSRS. */
extern const struct csr_stubs stubs_for_csrs[];
extern const struct stub stub_load, stub_store, stub_illegal, stub_page_fault;
extern const char stubs_end[];
#pragma GCC visibility pop

static inline struct level_result stub_call(const struct stub *stub, uint64_t operand)
{
	return ((struct level_result(*)(uint64_t, uint64_t))stub)(0, operand);
}
#endif
