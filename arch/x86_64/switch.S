/* Leaving one flow of control for another: threads, guarded calls and segments. */
#include "arch/x86_64/asm.h"

/* The stack for entries from ring 3 belongs to the thread that went there. */
.macro save_registers at
	push_callee_saved
	push %gs:LOCAL_RING0_STACK
	mov %rsp, (\at)
.endm

.macro restore_registers
	pop %gs:LOCAL_RING0_STACK
	pop_callee_saved
	ret
.endm

global thread_switch
	save_registers %rdi
	mov (%rsi), %rsp
	restore_registers

global thread_start
	mov %rbp, %rdi
	call *%rbx
	ud2

global guard_enter
	save_registers %rdx
	mov %rdi, %rax
	mov %rsi, %rdi
	call *%rax
	mov $1, %eax
1:	restore_registers

/* By IRET, which unblocks NMIs. */
global guard_leave
	lea 1b(%rip), %rcx
	xor %eax, %eax
	push $KERNEL_DATA
	push %rdi
	push $FLAGS_FIXED
	push $KERNEL_CODE
	push %rcx
	iretq

global segments_load
	mov %esi, %ss
	.irp segment, ds, es, fs, gs
	mov %edx, %\segment
	.endr
	pop %rax
	movzwl %di, %edi
	push_all rdi, rax
	lretq
