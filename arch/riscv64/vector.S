/* Trap entry. U-mode code has no stack and leaves sp and tp alone, so every trap is alike. */
#include "arch/riscv64/assembly.h"

#define FRAME_SIZE	272
#define STATUS		16	/* in the place of x0 */
#define X(n)		(16 + 8 * (n))
#define CALLER_SAVED	1, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31

/* Fills a struct trap_frame. */
function trap_vector
	addi	sp, sp, -FRAME_SIZE
	.irp	n, CALLER_SAVED, 3, 4, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
	sd	x\n, X(\n)(sp)
	.endr
	addi	t0, sp, FRAME_SIZE
	sd	t0, X(2)(sp)
	csrr	t0, sepc
	sd	t0, 0(sp)
	csrr	t0, sstatus
	sd	t0, STATUS(sp)
	andi	t0, t0, SSTATUS_SPP
	seqz	t0, t0
	sd	t0, 8(sp)
	mv	a0, sp
	csrr	a1, scause
	bltz	a1, 1f
	call	trap_exception
	j	2f
1:	call	trap_interrupt

2:	ld	t0, STATUS(sp)
	csrw	sstatus, t0
	ld	t0, 0(sp)
	csrw	sepc, t0
	/* Ends any reservation, or an SC in the interrupted code could succeed wrongly. */
	sc.d	zero, t0, (sp)
	.irp	n, CALLER_SAVED
	ld	x\n, X(\n)(sp)
	.endr
	addi	sp, sp, FRAME_SIZE
	sret
