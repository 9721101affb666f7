/* The workloads that every architecture has. */
#include "arch/aarch64/workload_asm.h"

WORKLOAD(spin_loop,
	 "add x3, x3, #1\n"
	 "eor x2, x2, x3",
	 .instructions = 4, .branches = 1, .conditional_branches = 1);

/* Each taken branch skips an instruction, so that its target is never the next instruction. */
WORKLOAD(branch_loop,
	 "cbz x0, 1f\n"
	 "cbnz x0, 2f\n"
	 "1: udf #0\n"
	 "2: b 3f\n"
	 "udf #0\n"
	 "3:",
	 .instructions = 5, .branches = 4, .conditional_branches = 3);

WORKLOAD(memory_loop,
	 "ldr x3, [x1]\n"
	 "ldr x4, [x1, #64]\n"
	 "ldr x5, [x1, #128]\n"
	 "str x3, [x1, #192]\n"
	 "str x4, [x1, #256]",
	 .instructions = 7, .branches = 1, .conditional_branches = 1, .loads = 3, .stores = 2);

WORKLOAD(cache_miss_loop,
	 "dc civac, x1\n"
	 "dsb sy\n"
	 "ldr x3, [x1]",
	 .instructions = 5, .branches = 1, .conditional_branches = 1, .loads = 1,
	 .traits = WORK_MISSES_CACHE);

/*
 * Branches on a bit of Marsaglia's xorshift. Both paths are two instructions long and end in a
 * jump, so that every iteration retires the same.
 */
WORKLOAD(mispredict_loop,
	 "eor x2, x2, x2, lsl #13\n"
	 "eor x2, x2, x2, lsr #7\n"
	 "eor x2, x2, x2, lsl #17\n"
	 "tbz x2, #32, 1f\n"
	 "add x3, x3, #1\n"
	 "b 2f\n"
	 "1: sub x3, x3, #1\n"
	 "b 2f\n"
	 "udf #0\n"
	 "2:",
	 .instructions = 8, .branches = 3, .conditional_branches = 2, .traits = WORK_MISPREDICTS);
