/*
 * Wraps the kernel's flat image as a bzImage: Linux's Documentation/arch/x86/boot.rst. The build
 * defines ENTRY_32, ENTRY_64 and KERNEL_SIZE, as offsets in that image.
 *
 * A loader enters in real mode, or fills the zero page itself and enters in protected or long mode.
 * In real mode, the file's first page becomes the zero page.
 */
	.equ	MAP_ENTRIES, 0x1e8
	.equ	MAP, 0x2d0
	.equ	MAP_ENTRY_SIZE, 20
	.equ	MAP_ENTRY_LIMIT, 128
	.equ	SMAP, 0x534d4150
	.equ	LOADED_HIGH, 0x01
	.equ	XLF_KERNEL_64, 0x01
	.equ	XLF_CAN_BE_LOADED_ABOVE_4G, 0x02
	.equ	XLF_EFI_KEXEC, 0x10
	.equ	XLF_5LEVEL, 0x20 | 0x40
	.equ	BOOT_CS, 0x10
	.equ	BOOT_DS, 0x18

	.code16
start:
	.org	0x1f1
	.byte	(protected - start) / 512 - 1	/* setup_sects */
	.short	0
	.long	(end - protected) / 16		/* syssize */
	.short	0, 0xffff, 0			/* vid_mode: as it is */
	.short	0xaa55
	.byte	0xeb, header_end - 1f		/* a short jump, which also gives the header's size */
1:	.ascii	"HdrS"
	.short	0x020f
	.long	0
	.short	0x1000
	.short	name - start - 0x200		/* kernel_version */
	.byte	0, LOADED_HIGH
	.short	0
code32_start:
	.long	0x100000
	.org	0x22c
	.long	0x7fffffff			/* initrd_addr_max */
	.long	0x200000			/* kernel_alignment */
	.byte	1, 12				/* relocatable, to any page */
	.short	XLF_KERNEL_64 | XLF_CAN_BE_LOADED_ABOVE_4G | XLF_EFI_KEXEC | XLF_5LEVEL
	.long	8191				/* cmdline_size */
	.org	0x258
	.quad	0x1000000			/* pref_address */
	.long	kernel - protected + KERNEL_SIZE /* init_size */
	.long	0
	.long	kernel_info - protected
header_end:
	jmp	real_mode

	.org	0x1000
name:	.asciz	"pmutest"

/*
 * The protocol puts CS 0x20 above the file's segment, but kvmtool puts it at that segment, so IP
 * must tell. Loaders differ in the other segments too, but give a stack.
 */
real_mode:
	cld
	call	1f
1:	pop	%ax
	sub	$1b - start, %ax
	sar	$4, %ax
	mov	%cs, %bx
	add	%bx, %ax
	mov	%ax, %ds
	mov	%ax, %es

	xor	%ebx, %ebx
	mov	$MAP, %di
1:	mov	$0xe820, %eax
	mov	$SMAP, %edx
	mov	$MAP_ENTRY_SIZE, %ecx
	push	%di
	int	$0x15
	pop	%di
	jc	2f
	cmp	$SMAP, %eax
	jne	2f
	add	$MAP_ENTRY_SIZE, %di
	incb	MAP_ENTRIES
	cmpb	$MAP_ENTRY_LIMIT, MAP_ENTRIES
	je	2f
	test	%ebx, %ebx
	jnz	1b

2:	call	test_a20
	jne	3f
	mov	$0x2401, %ax
	int	$0x15
	call	test_a20
	jne	3f
	in	$0x92, %al
	or	$2, %al
	and	$0xfe, %al			/* bit 0 would reset the machine */
	out	%al, $0x92

3:	cli
	xor	%esi, %esi
	mov	%ds, %si
	shl	$4, %esi
	add	%esi, gdt_base - start
	add	%esi, far_target - start
	mov	code32_start - start, %edi
	lgdtl	gdt - start
	mov	%cr0, %eax
	or	$1, %al
	mov	%eax, %cr0
	ljmpl	*far_target - start

/* Sets ZF if address line 20 is masked, so that a store below 1 MiB shows above it too. */
test_a20:
	xor	%ax, %ax
	mov	%ax, %fs
	dec	%ax
	mov	%ax, %gs
	pushw	%fs:0x200
	mov	%gs:0x210, %ax
	not	%ax
	mov	%ax, %fs:0x200
	cmp	%gs:0x210, %ax
	popw	%fs:0x200
	ret

	.code32
flat_mode:
	mov	$BOOT_DS, %eax
	mov	%eax, %ds
	mov	%eax, %es
	mov	%eax, %ss
	jmp	*%edi

far_target:
	.long	flat_mode - start
	.short	BOOT_CS

/* The CPU ignores the first descriptor, so that holds the operand of LGDT. */
	.balign	8
gdt:	.short	BOOT_DS + 7
gdt_base:
	.long	gdt - start
	.short	0
	.quad	0, 0x00cf9b000000ffff, 0x00cf93000000ffff

	.balign	512
protected:
	jmp	kernel + ENTRY_32

	.org	protected + 0x200
	.code64
	jmp	kernel + ENTRY_64

	.balign	4
kernel_info:
	.ascii	"LToP"
	.long	16, 16
	.long	9				/* the highest type of setup_data */

	.org	protected + 0x1000
kernel:	.incbin	"kernel.bin"
	.balign	16
end:
