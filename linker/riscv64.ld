/* One image for every loader, linked at 0. Code and data never share a page. */
OUTPUT_ARCH(riscv)
ENTRY(_start)

PHDRS {
	code PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
}

SECTIONS {
	. = 0;
	.text : {
		image_start = .;
		KEEP(*(.text.head))
		*(.text .text.* .plt)
	} :code

	.rodata : ALIGN(4096) {
		image_data = .;
		*(.rodata .rodata.* .srodata .srodata.*)
	} :data
	.rela.dyn : ALIGN(8) {
		__relocations_start = .;
		*(.rela*) /* a registry's relocation section has no second dot in its name */
		__relocations_end = .;
	}

	.got : { *(.got .got.plt) }
	.dynamic : { *(.dynamic) }
	.data : {
		INCLUDE linker/run_data.ld
		*(.data .data.* .sdata .sdata.*)
	}
	/* The linker puts the registries here. */
	.bss : ALIGN(64) {
		__bss_start = .;
		INCLUDE linker/run_bss.ld
		*(.bss .bss.* .sbss .sbss.* COMMON)
		. = ALIGN(4096);
		image_end = .;
	}

	/DISCARD/ : { *(.interp .dynsym .dynstr .hash .gnu.hash .eh_frame .note.* .comment) }
}
