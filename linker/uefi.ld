/*
 * The UEFI application, laid out as a PE file whose offsets are its addresses. No section is both
 * writable and executable, and signing tools require that there are no gaps. The kernel's code
 * ends one section and its data opens the next, so the distance between them stays as linked.
 *
 * The build defines PE_MACHINE, KERNEL_ENTRY and KERNEL_SIZE.
 */
ENTRY(loader_entry)

PAGE = 4096;
READABLE_DATA = 0x40000040;
DISCARDABLE_DATA = 0x42000040;
WRITABLE_DATA = 0xc0000040;
CODE = 0x60000020;

SECTIONS
{
	. = 0;
	/* Microsoft, "PE Format". */
	.header : {
		HIDDEN(loader_start = .);
		SHORT(0x5a4d)
		. = 0x3c;
		LONG(ABSOLUTE(pe_header))

		/*
		 * x86 QEMU refuses -initrd unless it finds version 2.00 of Linux's setup header, and
		 * then writes into that. Other loaders want its boot flag too, which is left out.
		 */
		. = 0x202;
		LONG(0x53726448) SHORT(0x0200)
		. = 0x280;

		pe_header = .;
		LONG(0x4550) SHORT(PE_MACHINE) SHORT(5) /* sections */
		LONG(0) LONG(0) LONG(0) /* no time stamp, no symbols */
		SHORT(section_table - optional_header)
		SHORT(0x0226) /* executable, large addresses, stripped of all but relocations */

		optional_header = .;
		SHORT(0x20b) SHORT(0)
		LONG(SIZEOF(.text)) LONG(ABSOLUTE(file_end) - SIZEOF(.text) - PAGE) LONG(0)
		LONG(ABSOLUTE(loader_entry)) LONG(ADDR(.text))
		QUAD(0) LONG(PAGE) LONG(PAGE) /* base; alignment in memory and in the file */
		QUAD(0) QUAD(0) /* versions */
		LONG(ABSOLUTE(memory_end)) LONG(PAGE) LONG(0) /* image, headers, checksum */
		SHORT(10) SHORT(0x0140) /* an EFI application; relocatable and NX-compatible */
		QUAD(0) QUAD(0) QUAD(0) QUAD(0) LONG(0) /* stack and heap */
		LONG(16) /* directories, of which only the relocations' is used */
		. += 5 * 8;
		LONG(ADDR(.reloc)) LONG(12)
		. += 10 * 8;

		/* Name; size and address in memory; size and offset in the file; flags. */
		section_table = .;
		QUAD(0x636f6c65722e) /* .reloc */
		LONG(12) LONG(ADDR(.reloc)) LONG(PAGE) LONG(ADDR(.reloc))
		QUAD(0) LONG(0) LONG(DISCARDABLE_DATA)
		QUAD(0x746162732e) /* .sbat */
		LONG(SIZEOF(.sbat)) LONG(ADDR(.sbat)) LONG(PAGE) LONG(ADDR(.sbat))
		QUAD(0) LONG(0) LONG(READABLE_DATA)
		QUAD(0x617461642e) /* .data */
		LONG(ADDR(.text) - ADDR(.data)) LONG(ADDR(.data))
		LONG(ADDR(.text) - ADDR(.data)) LONG(ADDR(.data))
		QUAD(0) LONG(0) LONG(WRITABLE_DATA)
		QUAD(0x747865742e) /* .text */
		LONG(SIZEOF(.text)) LONG(ADDR(.text)) LONG(SIZEOF(.text)) LONG(ADDR(.text))
		QUAD(0) LONG(0) LONG(CODE)
		QUAD(0x617461646b2e) /* .kdata */
		LONG(ABSOLUTE(memory_end) - ADDR(.kdata)) LONG(ADDR(.kdata))
		LONG(SIZEOF(.kdata)) LONG(ADDR(.kdata))
		QUAD(0) LONG(0) LONG(WRITABLE_DATA)
	}

	/* Both programs relocate themselves, but some firmware needs a table. This one is empty. */
	.reloc ALIGN(PAGE) : { LONG(PAGE) LONG(12) LONG(0) }
	.sbat ALIGN(PAGE) : { KEEP(*(.sbat)) }

	.data ALIGN(PAGE) : {
		*(.data .data.* .got .got.plt .rodata .rodata.* .bss .bss.* COMMON)
		*(.sdata .sdata.* .srodata .srodata.* .sbss .sbss.*)
	}
	.dynamic : { HIDDEN(loader_dynamic = .); *(.dynamic) }
	.rela.dyn : { *(.rela*) }
	.dynsym : { *(.dynsym) }
	.dynstr : { *(.dynstr) }
	.hash : { *(.hash) }
	.gnu.hash : { *(.gnu.hash) }

	.text ALIGN(PAGE) : {
		*(.text .text.* .plt .plt.* .iplt)
		. = ALIGN(PAGE);
		kernel_start = .;
		HIDDEN(kernel_entry = . + KERNEL_ENTRY);
		KEEP(*(.kernel))
	}
	.kdata : {
		KEEP(*(.kernel_data))
		. = ALIGN(PAGE);
		file_end = .;
	}
	memory_end = ALIGN(kernel_start + KERNEL_SIZE, PAGE);

	/DISCARD/ : { *(.eh_frame .note.* .comment .interp) }
}

ASSERT(ADDR(.kdata) % PAGE == 0, "the kernel's data must start on a page of its own")
