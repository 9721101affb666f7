#include "arch/riscv64/assembly.h"

/* All but zero, sp, tp and the registers of the call itself: a0, a1, a6 and a7. */
#define CHECKED	1, 3, 5, 6, 7, 8, 9, 12, 13, 14, 15, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#define PATTERN	0x5a0

function sbi_call_with
	ecall
	ret

/* Sets bit n of a0 unless xn equals a1. */
.macro compare n
	beq	x\n, a1, 1f
	li	a1, 1 << \n
	or	a0, a0, a1
1:
.endm

function sbi_call_clobbers
	addi	sp, sp, -256
	sd	a0, 0(sp)
	mv	a7, a0
	li	a6, 0
	.irp	n, CHECKED
	sd	x\n, 8 * \n(sp)
	li	x\n, -PATTERN - \n
	.endr
	ecall
	li	a0, 0
	li	a1, 0
	compare	16
	ld	a1, 0(sp)
	compare	17
	.irp	n, CHECKED
	li	a1, -PATTERN - \n
	compare	\n
	ld	x\n, 8 * \n(sp)
	.endr
	addi	sp, sp, 256
	ret
