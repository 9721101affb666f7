/* The least that a machine can be asked to do: the SBI's system reset, as a shutdown. */
	li	a7, 0x53525354
	li	a6, 0
	li	a0, 0
	li	a1, 0
	ecall
	j	.
