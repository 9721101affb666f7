/*
 * Stands in for a board's firmware on QEMU's virt machine (with highmem=off). It parks CPUs 1 and
 * 2 on one spin table, gives the serial card in PCI slot 1 an address, and starts the kernel that
 * QEMU has loaded at KERNEL. At EL2 it only leaves HCR_EL2.E2H set, as some CPUs must.
 */
	.equ	KERNEL, 0x41000000
	.equ	SPIN_TABLE, 0x40f00000
	.equ	SLOT_1, 0x3f008000
	.equ	PORT, 0x100
	.equ	PSCI_CPU_ON, 0xc4000003
	.equ	HCR_E2H, 1 << 34

	mov	x19, x0
	mrs	x0, currentel
	tbz	x0, #3, at_el1
	mov	x0, #HCR_E2H
	msr	hcr_el2, x0
	isb
	b	start

at_el1:
	.irp	cpu, 1, 2
	ldr	x0, =PSCI_CPU_ON
	mov	x1, #\cpu
	adr	x2, parked
	hvc	#0
	.endr

	ldr	x0, =SLOT_1
	mov	w1, #PORT
	str	w1, [x0, #0x10]		/* its first base address */
	mov	w1, #1
	strh	w1, [x0, #4]		/* answer to I/O accesses */

start:
	mov	x0, x19
	ldr	x1, =KERNEL
	br	x1

parked:
	wfe
	ldr	x0, =SPIN_TABLE
	ldr	x0, [x0]
	cbz	x0, parked
	br	x0
