/* Exception entry, assembled once for a kernel at EL1 and once for one at EL2. */
#include "arch/aarch64/assembly.h"

#define FRAME_SIZE	272
#define X(n)		(16 + 8 * (n))
#define SPSR_LEVEL	0xc

/* Fills a struct exception_frame. It must fit the 32 instructions of a vector. */
.macro vector el, handler
	.balign	128
	sub	sp, sp, #FRAME_SIZE
	stp	x0, x1, [sp, #X(0)]
	stp	x2, x3, [sp, #X(2)]
	stp	x4, x5, [sp, #X(4)]
	stp	x6, x7, [sp, #X(6)]
	stp	x8, x9, [sp, #X(8)]
	stp	x10, x11, [sp, #X(10)]
	stp	x12, x13, [sp, #X(12)]
	stp	x14, x15, [sp, #X(14)]
	stp	x16, x17, [sp, #X(16)]
	stp	x18, x19, [sp, #X(18)]
	stp	x20, x21, [sp, #X(20)]
	stp	x22, x23, [sp, #X(22)]
	stp	x24, x25, [sp, #X(24)]
	stp	x26, x27, [sp, #X(26)]
	stp	x28, x29, [sp, #X(28)]
	mrs	x0, spsr_\el
	stp	x30, x0, [sp, #X(30)]
	tst	x0, #SPSR_LEVEL
	cset	x1, eq
	mrs	x0, elr_\el
	stp	x0, x1, [sp]
	mov	x0, sp
	bl	\handler
	b	return_from_\el
.endm

.macro vectors el
	.balign	2048
label vectors_\el
	.rept	4
	vector	\el, exception_synchronous
	vector	\el, exception_irq
	vector	\el, exception_unexpected
	vector	\el, exception_unexpected
	.endr
.endm

.macro exception_return el
return_from_\el:
	msr	daifset, #2
	ldp	x30, x0, [sp, #X(30)]
	msr	spsr_\el, x0
	ldr	x0, [sp]
	msr	elr_\el, x0
	ldp	x0, x1, [sp, #X(0)]
	ldp	x2, x3, [sp, #X(2)]
	ldp	x4, x5, [sp, #X(4)]
	ldp	x6, x7, [sp, #X(6)]
	ldp	x8, x9, [sp, #X(8)]
	ldp	x10, x11, [sp, #X(10)]
	ldp	x12, x13, [sp, #X(12)]
	ldp	x14, x15, [sp, #X(14)]
	ldp	x16, x17, [sp, #X(16)]
	ldr	x18, [sp, #X(18)]
	add	sp, sp, #FRAME_SIZE
	eret
.endm

	.section .text.vectors, "ax"
	vectors	el1
	vectors	el2
	exception_return el1
	exception_return el2
