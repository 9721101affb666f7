/* Runs a workload or a register access in ring 0 or 3. workload_asm.h lists the registers. */
#include "arch/x86_64/asm.h"

#define USER_STACK_SIZE 512 /* leaves the stack below it aligned to 16 */
#define IRET_FRAME_SIZE 40

.macro load_launch
	mov LAUNCH_CODE(%rdi), %r11
	mov LAUNCH_SCRATCH(%rdi), %rbp
	mov LAUNCH_SEED(%rdi), %r8
	mov LAUNCH_MSR(%rdi), %r12d
	mov LAUNCH_SHUT(%rdi), %r13d
	mov LAUNCH_SHUT + 4(%rdi), %r14d
	mov %r12d, %ecx
	mov LAUNCH_OPEN(%rdi), %eax
	mov LAUNCH_OPEN + 4(%rdi), %edx
	mov LAUNCH_SECOND(%rdi), %rsi
	mov LAUNCH_FIRST(%rdi), %rdi
	mov %rdi, %r15
.endm

global launch_in_kernel
	push_callee_saved
	load_launch
	call *%r11
	pop_callee_saved
	ret

global launch_in_kernel_with
	push_callee_saved
	pushfq
	mov %rsi, %r10
	load_launch
	lea 1f(%rip), %r9
	push %r9
	mov %rsp, %r9
	push $KERNEL_DATA
	push_all r9, r10
	push $KERNEL_CODE
	push %r11
	iretq
1:	popfq
	pop_callee_saved
	ret

/*
 * The user stack is part of the caller's stack, and entries from ring 3 push just below it. So a
 * thread can be switched out while in ring 3, and resume on another CPU.
 */
global launch_in_user
	pushfq
	pop %rsi
global launch_in_user_with
	push_callee_saved
	push %gs:LOCAL_RING0_STACK
	pushfq
	mov %rsi, %r10
	load_launch
	or $FLAGS_USER_IO, %r10
	lea leave_user(%rip), %r9
	push %r9
	mov %rsp, %r9
	sub $USER_STACK_SIZE, %rsp
	mov %rsp, %gs:LOCAL_RING0_STACK
	push $USER_DATA
	push_all r9, r10
	push $USER_CODE
	push %r11
	jrcxz 1f
	wrmsr
1:	iretq

leave_user:
	int $VECTOR_USER_RETURN

global launch_user_return
	mov %rax, %rbx
	mov %r12d, %ecx
	jrcxz 1f
	mov %r13d, %eax
	mov %r14d, %edx
	wrmsr
1:	mov $KERNEL_DATA, %eax
	mov %eax, %ss
	add $IRET_FRAME_SIZE + USER_STACK_SIZE + 8, %rsp
	popfq
	pop %gs:LOCAL_RING0_STACK
	mov %rbx, %rax
	pop_callee_saved
	ret
