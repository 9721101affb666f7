/*
 * Stands in for U-Boot on QEMU's i.MX 8M Plus. It starts the watchdog, which then cannot be stopped,
 * with a period of 4 seconds, and starts the kernel at KERNEL.
 */
	.equ	KERNEL, 0x41000000
	.equ	WCR, 0x30280000
	.equ	WCR_WT_4_SECONDS, 7 << 8
	.equ	WCR_WDA_SRS_WDE, 1 << 5 | 1 << 4 | 1 << 2

	ldr	x1, =WCR
	mov	w2, #WCR_WT_4_SECONDS | WCR_WDA_SRS_WDE
	strh	w2, [x1]

	ldr	x1, =KERNEL
	br	x1
