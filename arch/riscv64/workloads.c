/* The workloads that every architecture has, and one for each kind of instruction. */
#include "arch/riscv64/workload_asm.h"

#define ONE_BRANCH .branches = 1, .conditional_branches = 1

WORKLOAD(spin_loop,
	 "addi a3, a3, 1\n"
	 "xor a2, a2, a3",
	 .instructions = 4, ONE_BRANCH);

/* Each taken branch skips an instruction, so that its target is never the next instruction. */
WORKLOAD(branch_loop,
	 "beqz a0, 1f\n"
	 "bnez a0, 2f\n"
	 "1: unimp\n"
	 "2: j 3f\n"
	 "unimp\n"
	 "3:",
	 .instructions = 5, .branches = 4, .conditional_branches = 3);

WORKLOAD(memory_loop,
	 "ld a3, 0(a1)\n"
	 "ld a4, 64(a1)\n"
	 "ld a5, 128(a1)\n"
	 "sd a3, 192(a1)\n"
	 "sd a4, 256(a1)",
	 .instructions = 7, ONE_BRANCH, .loads = 3, .stores = 2);

/* Many harts cannot flush a line, so this reads on through memory, from where it last stopped. */
WORKLOAD(cache_miss_loop,
	 "addi t0, a1, 2040\n"
	 "ld t1, 8(t0)\n"
	 "ld t2, 16(t0)\n"
	 "ld t3, 24(t0)\n"
	 "addi t3, t3, 1984\n"
	 "sd t3, 24(t0)\n"
	 "and t3, t3, t2\n"
	 "add t3, t3, t1\n"
	 "ld t3, 0(t3)",
	 .instructions = 11, ONE_BRANCH, .loads = 4, .stores = 1, .traits = WORK_MISSES_CACHE);

/*
 * Branches on a bit of Marsaglia's xorshift. Both paths are two instructions long and end in a
 * jump, so that every iteration retires the same.
 */
WORKLOAD(mispredict_loop,
	 "slli t0, a2, 13\n"
	 "xor a2, a2, t0\n"
	 "srli t0, a2, 7\n"
	 "xor a2, a2, t0\n"
	 "slli t0, a2, 17\n"
	 "xor a2, a2, t0\n"
	 "bltz a2, 1f\n"
	 "addi a3, a3, 1\n"
	 "j 2f\n"
	 "1: addi a3, a3, -1\n"
	 "j 2f\n"
	 "unimp\n"
	 "2:",
	 .instructions = 11, .branches = 3, .conditional_branches = 2, .traits = WORK_MISPREDICTS);

WORKLOAD(tlb_miss_loop,
	 "sfence.vma\n"
	 "ld a3, 0(a1)\n"
	 "sfence.vma\n"
	 "sd a3, 0(a1)",
	 .instructions = 6, ONE_BRANCH, .traits = WORK_KERNEL_ONLY | WORK_SLOW);

/* Pairs that some harts fuse, which still retire as two. */
WORKLOAD(compressed_loop,
	 ".option rvc\n"
	 "c.lui a3, 1\n"
	 "c.addi a3, 1\n"
	 "c.slli a3, 32\n"
	 "c.srli a3, 32\n"
	 "c.nop\n"
	 "c.mv a4, a3",
	 .instructions = 8, ONE_BRANCH);

WORKLOAD(atomic_loop,
	 "amoadd.d a3, a2, (a1)\n"
	 "amoswap.w.aqrl a3, a2, (a1)\n"
	 "lr.d a3, (a1)\n"
	 "sc.d a4, a3, (a1)",
	 .instructions = 6, ONE_BRANCH, .traits = WORK_LOCKED);

WORKLOAD(divide_loop,
	 "mulh a3, a2, a2\n"
	 "divu a4, a3, a0\n"
	 "rem a5, a2, zero",
	 .instructions = 5, ONE_BRANCH, .traits = WORK_DIVIDES);

WORKLOAD(fence_loop,
	 "fence\n"
	 "fence.i",
	 .instructions = 4, ONE_BRANCH, .traits = WORK_SLOW);

WORKLOAD(csr_loop,
	 "csrr a3, sscratch\n"
	 "csrw sscratch, a3",
	 .instructions = 4, ONE_BRANCH, .traits = WORK_KERNEL_ONLY);

/* From S-mode the ECALL would reach the firmware, so it asks only for the SBI's version. */
WORKLOAD(ecall_loop,
	 "mv t0, a0\n"
	 "li a7, 0x10\n"
	 "li a6, 0\n"
	 "ecall\n"
	 "mv a0, t0",
	 .instructions = 6, .traits = WORK_TAKES_EXCEPTIONS | WORK_SLOW);

WORKLOAD(ebreak_loop, "ebreak", .instructions = 2, .traits = WORK_TAKES_EXCEPTIONS | WORK_SLOW);

WORKLOAD(illegal_loop, "unimp", .instructions = 2, .traits = WORK_TAKES_EXCEPTIONS | WORK_SLOW);
