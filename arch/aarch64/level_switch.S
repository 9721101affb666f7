#include "arch/aarch64/assembly.h"

/* level_enter(a, b, c, code, pstate, return address) */
function level_enter
	stp	x29, x30, [sp, #-16]!
	mov	x30, x5
	branch_if_el2 x5, 1f
	msr	elr_el1, x3
	msr	spsr_el1, x4
	eret
1:	msr	elr_el2, x3
	msr	spsr_el2, x4
	eret

/*
 * EL1's vectors under a kernel at EL2. They only forward the exception by HVC. The AArch32 entries
 * are never used. The linker script puts them in the second half of a page.
 */
	.section .text.guest_vectors, "ax"
	.balign	2048
label vectors_guest
	.rept	12
	hvc	#0
	.balign	128
	.endr
label vectors_guest_end
	.org	2048 - 4

/*
 * Code at a lower level returns here. An SVC from EL0 would pass through EL1, and a kernel at EL2
 * must not disturb EL1's counts; this read of CTR_EL0 traps straight to the kernel's level. It is
 * the last instruction of its page, since an emulator that counts whole translation blocks would
 * sometimes count the next instruction too.
 */
label level_leave
	mrs	xzr, ctr_el0

function level_return
	msr	daifset, #2
	ldp	x29, x30, [sp], #16
	ret
