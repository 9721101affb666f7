/* Entry for interrupts and exceptions. It builds a struct trap_frame. */
#include "arch/x86_64/asm.h"

#define PUSHES_ERROR_CODE 0x60227d00 /* a bit for each exception that does */

	.balign VECTOR_STUB_SIZE
global vector_stubs
	vector = 0
	.rept VECTOR_COUNT
	.if vector >= EXCEPTION_COUNT || !((PUSHES_ERROR_CODE >> (vector & 31)) & 1)
	push $0
	.endif
	push $vector
	jmp save_and_handle
	.balign VECTOR_STUB_SIZE
	vector = vector + 1
	.endr

/*
 * Any IRET in the handler unblocks NMIs, and the next NMI would overwrite a frame on the IST stack.
 * So the frame is copied to the NMI stack at once, below whatever is already running there. No
 * instruction before the copy can raise an exception.
 */
global nmi_entry
	push_all rax, rcx
	mov %rsp, %rcx
	mov %gs:LOCAL_NMI_TOP, %rsp
	mov %rsp, %rax
	sub 16 + 24(%rcx), %rax
	cmp $NMI_STACK_SIZE, %rax
	jae 1f
	sub %rax, %rsp
	and $-16, %rsp
1:	.irp word, 32, 24, 16, 8, 0
	push 16 + \word(%rcx)
	.endr
	mov 8(%rcx), %rax
	mov (%rcx), %rcx
	push $0
	push $VECTOR_NMI

save_and_handle:
	push_all r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax
	sub $16, %rsp
	mov %rsp, %rdi
	cld
	call trap_handle
	add $16, %rsp
	pop_all rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
	add $16, %rsp
	iretq
