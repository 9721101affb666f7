/* The code that runs while a CPU's MMU is off. */
#include "arch/aarch64/assembly.h"

#define MPIDR_AFFINITY	0xff00ffffff

.macro switch_translation el, flush
	mrs	x6, sctlr_\el
	bic	x6, x6, #1
	msr	sctlr_\el, x6
	isb
	.ifc	\el, el2
	msr	hcr_el2, x5
	isb
	.endif
	msr	mair_\el, x1
	msr	tcr_\el, x2
	msr	ttbr0_\el, x3
	isb
	tlbi	\flush
	ic	iallu
	dsb	nsh
	isb
	msr	sctlr_\el, x4
	isb
	ret
.endm

function translation_load
	ldp	x1, x2, [x0]
	ldp	x3, x4, [x0, #16]
	ldr	x5, [x0, #32]
	branch_if_el2 x6, 1f
	switch_translation el1, vmalle1
1:	switch_translation el2, alle2

/*
 * A spin table passes no argument, and may release several CPUs at once. So each waits here
 * until starting_cpu names it.
 */
function secondary_entry
	msr	daifset, #0xf
	msr	spsel, #1
	/* The translation suits one level only. At another, the CPU stays out and times out. */
	address	x0, kernel_translation
	ldr	x1, [x0, #32]
	cmp	x1, #0
	cset	x1, ne
	mrs	x2, currentel
	cmp	x1, x2, lsr #3
	b.ne	cpu_halt
	bl	translation_load

	mrs	x1, mpidr_el1
	ldr	x2, =MPIDR_AFFINITY
	and	x1, x1, x2
	address	x2, starting_cpu
	sevl
1:	wfe
	ldar	x0, [x2]
	cbz	x0, 1b
	ldp	x3, x4, [x0]
	cmp	x1, x4
	b.ne	1b
	mov	sp, x3
	b	secondary_main

function cpu_halt
	msr	daifset, #0xf
1:	wfi
	b	1b
