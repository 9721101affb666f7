/* The least that a machine can be asked to do: PSCI SYSTEM_OFF. */
	mov	w0, #0x84000000
	add	w0, w0, #8
	hvc	#0
	b	.
