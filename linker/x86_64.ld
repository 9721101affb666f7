/* One flat, position-independent image: code, then constants and data from a new page. */
OUTPUT_FORMAT(elf64-x86-64)
ENTRY(multiboot_entry)
EXTERN(uefi_entry pvh_entry linux_entry_32 linux_entry_64)

PHDRS
{
	text PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
	dynamic PT_DYNAMIC;
}

/* Where a multiboot loader puts the image, unless it can choose. */
LOAD_AT = 0x200000;

WHOLE_FILE = 0;
MULTIBOOT1_MAGIC = 0x1badb002;
MULTIBOOT1_FLAGS = 0x00010002; /* the addresses below are valid; we want a memory map */
MULTIBOOT2_MAGIC = 0xe85250d6;

SECTIONS
{
	. = 0;
	/* The multiboot headers hold 32-bit addresses, which an object file of a PIE cannot. */
	.text : {
		image_start = .;
		LONG(MULTIBOOT1_MAGIC) LONG(MULTIBOOT1_FLAGS)
		LONG(0 - MULTIBOOT1_MAGIC - MULTIBOOT1_FLAGS)
		LONG(LOAD_AT) LONG(LOAD_AT)
		LONG(WHOLE_FILE) LONG(LOAD_AT + ABSOLUTE(image_end))
		LONG(LOAD_AT + ABSOLUTE(multiboot_entry))

		multiboot2_header = .;
		LONG(MULTIBOOT2_MAGIC) LONG(0) LONG(multiboot2_end - multiboot2_header)
		LONG(0 - MULTIBOOT2_MAGIC - (multiboot2_end - multiboot2_header))
		/* Each tag opens with its type, whether it is optional, and its size. */
		SHORT(2) SHORT(0) LONG(24) /* addresses */
		LONG(LOAD_AT + ABSOLUTE(multiboot2_header)) LONG(LOAD_AT)
		LONG(WHOLE_FILE) LONG(LOAD_AT + ABSOLUTE(image_end))
		SHORT(3) SHORT(0) LONG(12) /* entry */
		LONG(LOAD_AT + ABSOLUTE(multiboot_entry)) LONG(0)
		SHORT(4) SHORT(1) LONG(12) /* console: VGA text will do */
		LONG(2) LONG(0)
		SHORT(5) SHORT(1) LONG(20) /* framebuffer: any mode */
		LONG(0) LONG(0) LONG(0) LONG(0)
		SHORT(10) SHORT(1) LONG(24) /* relocatable: any page, as low as possible */
		LONG(LOAD_AT) LONG(0xffffffff) LONG(4096) LONG(1)
		SHORT(0) SHORT(0) LONG(8)
		multiboot2_end = .;

		*(.text .text.*)
	} :text

	.rodata : ALIGN(4096) {
		image_data = .;
		*(.rodata .rodata.*)
	} :data
	.relr.dyn : ALIGN(8) {
		relocations_start = .;
		*(.relr.dyn)
		relocations_end = .;
	}
	.rela.dyn : { *(.rela*) }
	.dynsym : { *(.dynsym) }
	.dynstr : { *(.dynstr) }
	.hash : { *(.hash) }
	.gnu.hash : { *(.gnu.hash) }

	.data : {
		INCLUDE linker/run_data.ld
		*(.data .data.* .got .got.plt)
	}
	/* The linker puts the registries here, after .data. */
	.dynamic : { *(.dynamic) } :data :dynamic
	.data_end : ALIGN(8) {
		QUAD(0)
		image_bss = .;
	} :data
	.bss : {
		INCLUDE linker/run_bss.ld
		*(.bss .bss.* COMMON)
		. = ALIGN(4096);
		image_end = .;
	}

	/DISCARD/ : { *(.eh_frame .note.* .comment .interp) }
}

ASSERT(ADDR(.bss) - ABSOLUTE(image_bss) < 4096, "a section lies past the end of the loaded data")
ASSERT(SIZEOF(.rela.dyn) == 0, "a pointer is not aligned, so DT_RELR cannot hold its relocation")
