/* For assembly files. */
#pragma once

#include "arch/x86_64/layout.h"

/* clang-format off */
#ifdef __ASSEMBLER__
.macro global name
	.globl \name
	.hidden \name
\name:
.endm

.macro push_all registers:vararg
	.irp register, \registers
	push %\register
	.endr
.endm

.macro pop_all registers:vararg
	.irp register, \registers
	pop %\register
	.endr
.endm

.macro push_callee_saved
	push_all rbx, rbp, r12, r13, r14, r15
.endm

.macro pop_callee_saved
	pop_all r15, r14, r13, r12, rbp, rbx
.endm

	.section .note.GNU-stack, "", @progbits
	.text
#endif
