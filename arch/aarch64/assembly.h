/* Macros for the assembly files. */
#pragma once

/* clang-format off */
.macro function name
	.section .text.\name, "ax"
	.balign	4
	.globl	\name
	.hidden	\name
	.type	\name, %function
\name:
.endm

.macro label name
	.globl	\name
	.hidden	\name
\name:
.endm

.macro address register, symbol
	adrp	\register, \symbol
	add	\register, \register, :lo12:\symbol
.endm

.macro branch_if_el2 scratch, target
	mrs	\scratch, currentel
	tbnz	\scratch, #3, \target
.endm
/* clang-format on */
