/* The stubs of sysreg_table.S: a read and a write for each system register of hardware_io. */
#pragma once

/* A register's index is its SYSREG() minus SYSREG_FIRST. */
#define SYSREG_FIRST	   SYSREG(3, 0, 0, 0, 0)
#define SYSREG_INDEX_LIMIT 0x3000
#define SYSREG_STUB_SIZE   16
#define STUB_UNDEFINED	   2

#ifndef __ASSEMBLER__
#include "arch/pmu_io.h"

_Static_assert(STUB_UNDEFINED == TRAP_UNDEFINED, "the assembler cannot read enum trap");

/*
 * A read stores to the address in `operand`; a write writes `operand`. A stub uses no stack, so it
 * runs at any exception level. If its access traps, the handler makes it return the enum trap.
 */
typedef enum trap sysreg_stub(uint64_t operand);

struct sysreg_stub_pair {
	char read[SYSREG_STUB_SIZE], write[SYSREG_STUB_SIZE];
};

#pragma GCC visibility push(hidden)
extern const struct sysreg_stub_pair sysreg_stubs[], sysreg_stubs_end[];
/* For each index, its position in sysreg_stubs[]. */
extern const uint8_t sysreg_stub_numbers[SYSREG_INDEX_LIMIT];
#pragma GCC visibility pop
#endif
