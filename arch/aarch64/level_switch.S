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
 * The way back from a lower level. An SVC from EL0 would pass through EL1, whose counts a kernel
 * at EL2 must not disturb; this read traps straight to the kernel's level. It ends its page,
 * since a translator that counts whole blocks would sometimes count the next instruction too.
 */
	.balign	4096
	.skip	4096 - 4
label level_leave
	mrs	xzr, ctr_el0
	udf	#0

label level_return
	msr	daifset, #2
	ldp	x29, x30, [sp], #16
	ret
