/* The kernel and the SBAT data that the application embeds. linker/uefi.ld places them. */
	.section .kernel, "ax"
	.incbin KERNEL_IMAGE, 0, KERNEL_CODE_SIZE

	.section .kernel_data, "aw"
	.incbin KERNEL_IMAGE, KERNEL_CODE_SIZE

/* See shim's SBAT.md. Raise the number after the name with each fix of a Secure Boot bypass. */
	.section .sbat, "a"
	.ascii "sbat,1,SBAT Version,sbat,1,https://github.com/rhboot/shim/blob/main/SBAT.md\n"
	.ascii "pmutest,1,pmutest,pmutest,", VERSION, ",README.md\n"

	.section .note.GNU-stack, "", %progbits
