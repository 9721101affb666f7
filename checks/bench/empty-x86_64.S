/* The least that a machine can be asked to do: a multiboot kernel that resets it at once. */
#define MAGIC	       0x1badb002
#define HAS_ADDRESSES  0x10000
#define LOAD_AT	       0x100000
#define RESET_CONTROL  0xcf9
#define RESET_NOW      6

	.code32
header:
	.long	MAGIC, HAS_ADDRESSES, -(MAGIC + HAS_ADDRESSES)
	.long	LOAD_AT, LOAD_AT, 0, 0, LOAD_AT + entry - header
entry:
	mov	$RESET_CONTROL, %dx
	mov	$RESET_NOW, %al
	out	%al, %dx
1:	hlt
	jmp	1b
	/* QEMU reads 8 KiB while it looks for the header. */
	.balign	8192
