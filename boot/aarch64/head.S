/* The first instructions. The header is that of Linux's Documentation/arch/arm64/booting.rst. */
#include "arch/aarch64/assembly.h"

#define FLAG_4K_PAGES		2
#define FLAG_ANY_ADDRESS	8
#define R_AARCH64_RELATIVE	1027
#define BOOT_STACK_SIZE		0x20000		/* half of it for calls to firmware */

	.section .text.head, "ax"
	.globl	_start
_start:
	b	linux_entry
	.long	0
	.quad	0				/* offset from a 2 MiB boundary */
	.quad	image_end - _start
	.quad	FLAG_4K_PAGES | FLAG_ANY_ADDRESS
	.quad	0, 0, 0
	.ascii	"ARM\x64"
	.long	0

/* x0: the device tree. The MMU is off. */
linux_entry:
	msr	daifset, #0xf
	msr	spsel, #1
	address	x1, boot_stack_top
	mov	sp, x1
	bl	prepare_image
	b	linux_main

/* See boot/uefi/handover.h. The firmware's MMU is on, and interrupts may be unmasked. */
	.globl	uefi_entry
uefi_entry:
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	bl	prepare_image
	address	x1, boot_stack_top
	mov	sp, x1
	bl	uefi_main
	mov	sp, x29
	ldp	x29, x30, [sp], #16
	ret

/* Relocates the image and zeroes its .bss. It uses no stack, and preserves x0. */
prepare_image:
	adr	x9, _start
	address	x10, __relocations_start
	address	x11, __relocations_end
1:	cmp	x10, x11
	b.hs	2f
	ldp	x12, x13, [x10], #16
	ldr	x14, [x10], #8
	cmp	w13, #R_AARCH64_RELATIVE
	b.ne	1b
	add	x14, x14, x9
	str	x14, [x9, x12]
	b	1b

2:	address	x10, __bss_start
	address	x11, image_end
3:	.rept	4
	stp	xzr, xzr, [x10], #16
	.endr
	cmp	x10, x11
	b.lo	3b
	ret

	.bss
	.balign	16
	.space	BOOT_STACK_SIZE
boot_stack_top:
