/* The workloads that every architecture has. */
#include "arch/x86_64/workload_asm.h"

WORKLOAD_KEEPING_RCX(spin_loop, "add $1, %rax; add $1, %rdx", .instructions = 4, .branches = 1,
		     .conditional_branches = 1);

WORKLOAD_KEEPING_RCX(branch_loop,
		     "   test %r15, %r15\n"
		     "   jz 1f\n"
		     "   jnz 2f\n"
		     "1: ud2\n"
		     "2: jmp 3f\n"
		     "   ud2\n"
		     "3:",
		     .instructions = 6, .branches = 4, .conditional_branches = 3);

/* Each access has a cache line of its own, so none is merged or forwarded. */
WORKLOAD_KEEPING_RCX(memory_loop,
		     "mov (%rbp), %rax; mov 64(%rbp), %rdx; mov 128(%rbp), %rsi\n"
		     "mov %r15, 192(%rbp); mov %r15, 256(%rbp)",
		     .instructions = 7, .branches = 1, .conditional_branches = 1, .loads = 3,
		     .stores = 2);

/* The fences keep the load after the flush, and the next flush after the load. */
WORKLOAD_KEEPING_RCX(cache_miss_loop,
		     "clflush 2048(%rbp); mfence; lfence; mov 2048(%rbp), %rax; lfence",
		     .instructions = 7, .branches = 1, .conditional_branches = 1, .loads = 1,
		     .traits = WORK_MISSES_CACHE);

/* Branches on the top bit of a linear congruential generator. Both paths are equally long. */
WORKLOAD_KEEPING_RCX(mispredict_loop,
		     "   imul $1664525, %r8, %r8\n"
		     "   add $1013904223, %r8\n"
		     "   js 1f\n"
		     "   jmp 2f\n"
		     "1: jmp 2f\n"
		     "   ud2\n"
		     "2:",
		     .instructions = 6, .branches = 3, .conditional_branches = 2,
		     .traits = WORK_MISPREDICTS);
