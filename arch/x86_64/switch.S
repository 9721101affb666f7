/* Switching stacks for threads and guarded calls, and reloading the segment registers. */
#include "arch/x86_64/asm.h"

/* TSS.RSP0 is saved too, since it points into the stack of the thread that entered ring 3. */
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

/* Returns by IRET, which unblocks NMIs. */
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
