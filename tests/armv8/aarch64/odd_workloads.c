/* Loops of instructions that a core does not run as one operation each: it splits, fuses or drops
 * them. */
#include "arch/aarch64/sysreg.h"
#include "arch/aarch64/workload_asm.h"

#define ISAR0_ATOMIC BITS(23, 20)
#define PFR0_SIMD    BITS(23, 20)
#define NO_SIMD	     0xf

WORKLOAD(ordered_loop,
	 "ldar x3, [x1]\n"
	 "stlr x3, [x1]\n"
	 "ldrsb x4, [x1, #1]\n"
	 "ldur x5, [x1, #61]",
	 .instructions = 6, .branches = 1, .conditional_branches = 1);

/* Hints, which a core may retire without executing, and accesses to state that nothing traps. */
WORKLOAD(hint_loop,
	 "nop\n"
	 "yield\n"
	 "hint #34\n" /* bti c */
	 "mrs x3, nzcv\n"
	 "msr nzcv, x3\n"
	 "mrs x4, tpidrro_el0",
	 .instructions = 8, .branches = 1, .conditional_branches = 1, .traits = WORK_SLOW);

/* Pairs that cores fuse into one operation, and that still count as two instructions. */
WORKLOAD(fused_loop,
	 "adrp x3, .\n"
	 "add x3, x3, #1\n"
	 "movz x4, #1\n"
	 "movk x4, #1, lsl #16\n"
	 "adr x5, 1f\n"
	 "br x5\n"
	 "1: cmp x4, #0\n"
	 "b.eq 1b",
	 .instructions = 10, .branches = 3, .conditional_branches = 2);

static bool has_atomics(void)
{
	return field_get(ISAR0_ATOMIC, read_sysreg(id_aa64isar0_el1));
}

/* Encoded by hand, since the kernel is built for Armv8.0. */
WORKLOAD(atomic_loop,
	 ".inst 0xf8220023\n" /* ldadd x2, x3, [x1] */
	 ".inst 0xf8238024\n" /* swp x3, x4, [x1] */
	 ".inst 0xc8a37c24",  /* cas x3, x4, [x1] */
	 .instructions = 5, .branches = 1, .conditional_branches = 1, .traits = WORK_LOCKED,
	 .available = has_atomics);

static bool has_vectors(void)
{
	return field_get(PFR0_SIMD, read_sysreg(id_aa64pfr0_el1)) != NO_SIMD;
}

WORKLOAD(vector_memory_loop,
	 ".inst 0x4c400020\n" /* ld4 {v0.16b-v3.16b}, [x1] */
	 ".inst 0x4c000020",  /* st4 {v0.16b-v3.16b}, [x1] */
	 .instructions = 4, .branches = 1, .conditional_branches = 1, .available = has_vectors);
