/* The first instructions. The header is Linux's: Documentation/arch/riscv/boot-image-header.rst. */
#include "arch/riscv64/assembly.h"

#define R_RISCV_RELATIVE	3
#define RELOCATION_SIZE		24
#define BOOT_STACK_SIZE		0x20000		/* half of it for calls to firmware */

	.section .text.head, "ax"
	.globl	_start
_start:
	j	linux_entry
	.balign	8
	.quad	0x200000			/* offset from the start of RAM */
	.quad	image_end - _start
	.quad	0				/* flags: little-endian */
	.long	2, 0				/* version 0.2 */
	.quad	0
	.ascii	"RISCV\0\0\0"
	.ascii	"RSC\x05"
	.long	0

/* a0: the hart's id. a1: the device tree. Paging is off. */
linux_entry:
	csrci	sstatus, SSTATUS_SIE
	/* The first hart boots. Without hart state management, the others come unasked. */
	lla	t0, harts_entered
	li	t1, 1
	amoadd.w t1, t1, (t0)
	beqz	t1, 1f
	tail	smp_secondary_entry
1:	lla	sp, boot_stack_top
	jal	prepare_image
	tail	linux_main

/* See boot/uefi/handover.h. Paging may be on, one to one, and interrupts may be unmasked. */
	.globl	uefi_entry
uefi_entry:
	addi	sp, sp, -16
	sd	ra, 0(sp)
	sd	s0, 8(sp)
	mv	s0, sp
	li	t1, 1
	sw	t1, harts_entered, t0
	jal	prepare_image
	lla	sp, boot_stack_top
	call	uefi_main
	mv	sp, s0
	ld	ra, 0(sp)
	ld	s0, 8(sp)
	addi	sp, sp, 16
	ret

/* Relocates the image and zeroes its .bss. It uses no stack, and preserves a0 and a1. */
prepare_image:
	lla	t0, _start
	lla	t1, __relocations_start
	lla	t2, __relocations_end
	li	t3, R_RISCV_RELATIVE
1:	bgeu	t1, t2, 2f
	ld	t4, 0(t1)
	lwu	t5, 8(t1)
	ld	t6, 16(t1)
	addi	t1, t1, RELOCATION_SIZE
	bne	t5, t3, 1b
	add	t4, t4, t0
	add	t6, t6, t0
	sd	t6, (t4)
	j	1b

2:	lla	t1, __bss_start
	lla	t2, image_end
3:	.irp	offset, 0, 8, 16, 24, 32, 40, 48, 56
	sd	zero, \offset(t1)
	.endr
	addi	t1, t1, 64
	bltu	t1, t2, 3b
	ret

	.data
	.balign	4
harts_entered:
	.long	0

	.bss
	.balign	16
	.space	BOOT_STACK_SIZE
boot_stack_top:
