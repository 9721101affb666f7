/*
 * The ELF file around the flat image. A multiboot loader goes by the image's own header, a PVH
 * loader by the note, and a VMM that takes the file for a vmlinux by the entry point.
 *
 * The build defines LOAD_AT, and ENTRY_PVH, ENTRY_64 and KERNEL_SIZE as offsets from it.
 */
OUTPUT_FORMAT(elf64-x86-64)
OUTPUT_ARCH(i386:x86-64)
ENTRY(entry_64)

PHDRS
{
	image PT_LOAD FLAGS(7);
	note PT_NOTE;
}

XEN_ELFNOTE_PHYS32_ENTRY = 18;
entry_64 = LOAD_AT + ENTRY_64;

SECTIONS
{
	.data LOAD_AT : { *(.data) } :image
	/* It lies where the kernel's .bss will be. */
	.note.Xen (TYPE = SHT_NOTE) : ALIGN(4) {
		LONG(4) LONG(8) LONG(XEN_ELFNOTE_PHYS32_ENTRY)
		LONG(0x006e6558) /* "Xen" */
		QUAD(LOAD_AT + ENTRY_PVH)
	} :image :note
	.bss : { . = ABSOLUTE(LOAD_AT + KERNEL_SIZE); } :image
}
