/* Switches the calling level to other page tables, with the MMU off in between. */
#include "arch/aarch64/assembly.h"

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
