/* Macros for the assembly files. */
#pragma once

#define SSTATUS_SIE  0x002
#define SSTATUS_SPIE 0x020
#define SSTATUS_SPP  0x100

#ifdef __ASSEMBLER__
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
/* clang-format on */
#endif
