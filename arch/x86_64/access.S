/* Register accesses that may raise #GP or #UD. None uses the stack, so one RET serves them all. */
#include "arch/x86_64/asm.h"

/* KVM, with force_emulation_prefix set, emulates the next instruction. Elsewhere it is #UD. */
.macro prefix forced
	.if \forced
	ud2
	.ascii "kvm"
	.endif
.endm

.macro succeed
	xor %eax, %eax
	ret
.endm

.macro reader name, instruction, forced
global \name
	mov %edi, %ecx
	prefix \forced
	\instruction
	mov %eax, (%rsi)
	mov %edx, 4(%rsi)
	succeed
.endm

.macro accesses kind, forced
	reader \kind\()_rdmsr, rdmsr, \forced
	reader \kind\()_rdpmc, rdpmc, \forced

global \kind\()_wrmsr
	mov %edi, %ecx
	mov (%rsi), %eax
	mov 4(%rsi), %edx
	prefix \forced
	wrmsr
	succeed

/* The index holds the leaf and the subleaf; the value is two words, for all four registers. */
global \kind\()_cpuid
	mov %rbx, %r8
	mov %edi, %eax
	shr $32, %rdi
	movzbl %dil, %ecx
	prefix \forced
	cpuid
	mov %eax, (%rsi)
	mov %ebx, 4(%rsi)
	mov %ecx, 8(%rsi)
	mov %edx, 12(%rsi)
	mov %r8, %rbx
	succeed
.endm

global access_begin
	accesses access, 0
	accesses forced, 1

global access_read_cr4
	mov %cr4, %rax
	mov %rax, (%rsi)
	succeed

global access_write_cr4
	mov (%rsi), %rax
	mov %rax, %cr4
	succeed
global access_end

global access_failed
	ret
