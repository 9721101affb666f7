/*
 * Stands in for a loader that tidies nothing up, on QEMU's virt machine. It leaves PSTATE.PAN set,
 * the timers due and the PMU's cycle counter about to interrupt, and starts the kernel at KERNEL.
 */
	.arch	armv8.1-a
	.equ	KERNEL, 0x41000000
	.equ	HCR_E2H_TGE, 1 << 34 | 1 << 27
	.equ	CYCLE_COUNTER, 1 << 31

	mrs	x1, currentel
	tbz	x1, #3, 1f
	ldr	x1, =HCR_E2H_TGE
	msr	hcr_el2, x1
	isb
1:	msr	pan, #1

	mov	x1, #1
	msr	cntv_ctl_el0, x1
	msr	cntp_ctl_el0, x1
	msr	pmcr_el0, x1
	mov	x1, #CYCLE_COUNTER
	msr	pmcntenset_el0, x1
	msr	pmintenset_el1, x1
	msr	pmovsset_el0, x1

	ldr	x1, =KERNEL
	br	x1
