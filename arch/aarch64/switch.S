/* Switching stacks, for threads and for guarded calls. */
#include "arch/aarch64/assembly.h"

/* Pushes a struct saved_registers, and stores the stack pointer at x0. */
.macro save_registers
	stp	x19, x20, [sp, #-96]!
	stp	x21, x22, [sp, #16]
	stp	x23, x24, [sp, #32]
	stp	x25, x26, [sp, #48]
	stp	x27, x28, [sp, #64]
	stp	x29, x30, [sp, #80]
	mov	x9, sp
	str	x9, [x0]
.endm

function thread_switch
	save_registers
	mov	x0, x1
label thread_resume
	ldr	x9, [x0]
	mov	sp, x9
	mov	w0, #0
restore_registers:
	ldp	x21, x22, [sp, #16]
	ldp	x23, x24, [sp, #32]
	ldp	x25, x26, [sp, #48]
	ldp	x27, x28, [sp, #64]
	ldp	x29, x30, [sp, #80]
	ldp	x19, x20, [sp], #96
	ret

function resumable_call
	save_registers
	mov	x0, x2
	blr	x1
	mov	w0, #1
	b	restore_registers

function thread_begin
	mov	x0, x20
	blr	x19
	udf	#0
