/* Switching stacks and privilege modes. */
#include "arch/riscv64/assembly.h"

#define SAVED_SIZE	112

/* Stores or loads a struct saved_registers at the stack pointer. */
.macro each_saved operation
	\operation ra, 0(sp)
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	\operation s\n, 8 + 8 * \n(sp)
	.endr
.endm

.macro save_registers
	addi	sp, sp, -SAVED_SIZE
	each_saved sd
	sd	sp, (a0)
.endm

function thread_switch
	save_registers
	mv	a0, a1
label thread_resume
	ld	sp, (a0)
	li	a0, 0
restore_registers:
	each_saved ld
	addi	sp, sp, SAVED_SIZE
	ret

label resumable_call
	save_registers
	mv	a0, a2
	jalr	a1
	li	a0, 1
	j	restore_registers

function thread_begin
	mv	a0, s1
	jalr	s0
	unimp

/* level_enter(a0, a1, a2, code, return address), in the mode that sstatus names. */
function level_enter
	addi	sp, sp, -16
	sd	ra, (sp)
	mv	ra, a4
	csrw	sepc, a3
	sret
label level_leave
	ecall
label level_return
	csrci	sstatus, SSTATUS_SIE
	ld	ra, (sp)
	addi	sp, sp, 16
	ret
