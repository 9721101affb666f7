/* What the application carries besides its code. linker/uefi.ld places it. */
	.section .kernel, "ax"
	.incbin KERNEL_IMAGE, 0, KERNEL_CODE_SIZE

	.section .kernel_data, "aw"
	.incbin KERNEL_IMAGE, KERNEL_CODE_SIZE

/* Shim's SBAT.md. The number after the name goes up with each fix of a Secure Boot hole. */
	.section .sbat, "a"
	.ascii "sbat,1,SBAT Version,sbat,1,https://github.com/rhboot/shim/blob/main/SBAT.md\n"
	.ascii "pmutest,1,pmutest,pmutest,", VERSION, ",docs/fleet-boot.md\n"

	.section .note.GNU-stack, "", %progbits
