/* The addresses by which a RISC-V hart and its SBI firmware are reached through struct pmu_io. */
#pragma once

#include "arch/pmu_io.h"

/*
 * A write to CSR_SET() or CSR_CLEAR() changes only the bits given, in one instruction. An illegal
 * access gives TRAP_UNDEFINED, or TRAP_PROTECTION if it is made AT_LEVEL(LEVEL_USER).
 */
#define CSR_NUMBER	  BITS(11, 0)
#define CSR_OPERATION	  BITS(13, 12)
#define CSR(number)	  REG(SPACE_CSR, number)
#define CSR_SET(number)	  REG(SPACE_CSR, 0x1000 | (number))
#define CSR_CLEAR(number) REG(SPACE_CSR, 0x2000 | (number))

/*
 * Reading SBI_CALL() makes the call, with the arguments last written to SBI_ARGUMENT(). It gives
 * the call's value, or TRAP_SBI() of its error. A handler may make calls too, so mask interrupts
 * from the first argument on.
 */
#define SBI_EXTENSION		      BITS(47, 16)
#define SBI_FUNCTION		      BITS(15, 0)
#define SBI_CALL(extension, function) REG(SPACE_SBI, (reg_t)(extension) << 16 | (function))

#define HART_REGISTER	BITS(19, 16)
#define HART_NUMBER	BITS(15, 0)
#define SBI_ARGUMENTS	6
#define SBI_ARGUMENT(n) REG(SPACE_HART, 0x00000 | (n)) /* a0 to a5 */

/* Each hart has page-aligned memory to share with firmware, which is reached in 64-bit words. */
#define SBI_MEMORY_SIZE	 8192
#define SBI_MEMORY(byte) REG(SPACE_HART, 0x10000 | (byte))
/* Writing an offset makes argument n the address of that byte of the memory. */
#define SBI_POINTER(n) REG(SPACE_HART, 0x20000 | (n))

#define HART_ID		REG(SPACE_HART, 0x30000)
#define HART_EXTENSIONS REG(SPACE_HART, 0x30001) /* HART_HAS_..., from the firmware's tables */
#define HART_FORBIDDEN	REG(SPACE_HART, 0x30002) /* a page of the firmware's own; 0: unknown */
/* A read calls the PMU's function 0. Bit n is set if the call changed xn, other than a0 and a1. */
#define HART_CLOBBERED REG(SPACE_HART, 0x30003)

/*
 * A write does once what SBI firmware event 0 to 5 counts: a misaligned load or store, a load or
 * store at HART_FORBIDDEN, an illegal instruction, or a call that sets the timer as it is.
 */
#define HART_CAUSE(code) REG(SPACE_HART, 0x40000 | (code))

enum hart_extension {
	HART_HAS_SSCOFPMF = BIT(0),
	HART_HAS_SMCNTRPMF = BIT(1),
	HART_HAS_SSCCFG = BIT(2),
	HART_HAS_HYPERVISOR = BIT(3),
	HART_HAS_XANDESPMU = BIT(4),
};
