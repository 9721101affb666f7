/*
 * One loop for each class of instruction. There is none for x87, because healthy CPUs count some
 * x87 instructions twice. A loop states its loads and stores only if all CPUs agree on them.
 */
#include "arch/x86_64/trap.h"
#include "arch/x86_64/workload_asm.h"

WORKLOAD(arithmetic_loop,
	 "mov %r15, %rax; mov $7, %ecx; mul %rcx; div %rcx; shl %cl, %rax; bsf %rcx, %rdx\n"
	 "cmovz %rax, %rdx; setc %al; bswap %rax; xchg %rax, %rdx; nop; nopl 0(%rax, %rax)\n"
	 "push %rax; pop %rax",
	 .instructions = 16, .branches = 1, .conditional_branches = 1, .traits = WORK_DIVIDES);

WORKLOAD_KEEPING_RCX(locked_loop,
		     "lock addq $1, 512(%rbp); xchg %rax, 576(%rbp); lock cmpxchg %rdx, 640(%rbp)",
		     .instructions = 5, .branches = 1, .conditional_branches = 1,
		     .traits = WORK_LOCKED);

/* A REP string instruction counts once, however often it repeats. */
WORKLOAD(string_loop,
	 "lea 1024(%rbp), %rdi; mov $5, %ecx; rep stosb\n"
	 "lea 1152(%rbp), %rsi; mov $3, %ecx; rep movsq\n"
	 "rep movsb; lodsb",
	 .instructions = 10, .branches = 1, .conditional_branches = 1);

WORKLOAD_KEEPING_RCX(call_loop,
		     "   call 1f; jmp 2f\n"
		     "1: ret\n"
		     "2:",
		     .instructions = 5, .branches = 4, .conditional_branches = 1);

WORKLOAD_KEEPING_RCX(indirect_loop,
		     "   lea 2f(%rip), %rax; jmp *%rax\n"
		     "1: ret\n"
		     "2: lea 1b(%rip), %rax; call *%rax",
		     .instructions = 7, .branches = 4, .conditional_branches = 1);

/* A far return and an interrupt return, each to the next instruction in the same ring. */
WORKLOAD_KEEPING_RCX(far_loop,
		     "   mov %cs, %edx; push %rdx; lea 1f(%rip), %rax; push %rax; lretq\n"
		     "1: mov %rsp, %rsi; mov %ss, %eax; push %rax; push %rsi; pushfq; push %rdx\n"
		     "   lea 2f(%rip), %rax; push %rax; iretq\n"
		     "2:",
		     .instructions = 16, .branches = 3, .conditional_branches = 1,
		     .traits = WORK_FAR | WORK_SLOW);

WORKLOAD_KEEPING_RCX(fence_loop, "mfence; lfence; sfence", .instructions = 5, .branches = 1,
		     .conditional_branches = 1);

/* A move to CR2 serialises and, unlike CPUID, is not intercepted by hypervisors. */
WORKLOAD_KEEPING_RCX(serialising_loop, "mov %cr2, %rax; mov %rax, %cr2", .instructions = 4,
		     .branches = 1, .conditional_branches = 1,
		     .traits = WORK_KERNEL_ONLY | WORK_SLOW);

/* Nehalem miscounts some opcodes as conditional branches. This loop avoids them. */
WORKLOAD_KEEPING_RCX(floating_loop,
		     "xorps %xmm0, %xmm0; cvtsi2sd %r15, %xmm0; addsd %xmm0, %xmm0\n"
		     "mulsd %xmm0, %xmm0; sqrtsd %xmm0, %xmm1",
		     .instructions = 7, .branches = 1, .conditional_branches = 1,
		     .traits = WORK_FLOATING_POINT);

#define VECTOR_DIVIDE_ERROR 0
#define DIVIDE_LENGTH	    2

static bool divide_errors_skipped(void);

/* The DIV raises #DE and never retires. The counts exclude the ring 0 exception handler. */
WORKLOAD_KEEPING_RCX(faulting_loop, "xor %esi, %esi; div %esi", .instructions = 3, .branches = 1,
		     .conditional_branches = 1, .traits = WORK_TAKES_EXCEPTIONS | WORK_SLOW,
		     .available = divide_errors_skipped);

static bool skip_division(struct trap_frame *trap)
{
	if (!workload_holds(&faulting_loop, trap->rip))
		return false;
	trap->rip += DIVIDE_LENGTH;
	return true;
}

static bool divide_errors_skipped(void)
{
	trap_set_hook(VECTOR_DIVIDE_ERROR, skip_division);
	return true;
}
