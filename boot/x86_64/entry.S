/* The kernel's first instructions, for each kind of loader. */
#include "arch/x86_64/asm.h"
#include "boot/x86_64/protocols.h"

#define AT(label)     ((label) - here)(%ebp)
#define PAGE	      4096
#define TABLE_FLAGS   0x03
#define LARGE_FLAGS   0x83
#define LARGE_PAGE    0x200000
#define DIRECTORIES   4 /* of 1 GiB each */
/* 64 KiB for the kernel, and the 128 KiB that UEFI promises to its services. */
#define STACK_SIZE    (192 * 1024)

	.code32
global linux_entry_32
	mov %esi, %ebx
	mov $PROTOCOL_LINUX, %eax
	jmp multiboot_entry

global pvh_entry
	mov $PROTOCOL_PVH, %eax

/* EAX names the protocol, and EBX points at the loader's information. Paging is off. */
global multiboot_entry
	cli
	cld
	mov %eax, %esi
	/* Find the load address with a CALL, using one word of the boot information as stack. */
	mov (%ebx), %edx
	lea 4(%ebx), %esp
	call here
here:	pop %ebp
	mov %edx, (%ebx)

	lea AT(image_bss), %edi
	lea AT(image_end), %ecx
	sub %edi, %ecx
	shr $2, %ecx
	xor %eax, %eax
	rep stosl
	lea AT(stack_top), %esp

	/* Identity-map the low 4 GiB. paging_init() replaces these tables. */
	lea AT(directories), %edi
	mov $LARGE_FLAGS, %eax
1:	mov %eax, (%edi)
	add $8, %edi
	add $LARGE_PAGE, %eax
	jnc 1b
	lea AT(directories + TABLE_FLAGS), %eax
	.irp n, 0, 1, 2, 3
	mov %eax, AT(level3 + 8 * \n)
	add $PAGE, %eax
	.endr
	lea AT(level3 + TABLE_FLAGS), %eax
	mov %eax, AT(level4)
	lea AT(level4 + TABLE_FLAGS), %eax
	mov %eax, AT(level5)

	lea AT(level4), %edx
	mov %cr4, %eax
	and $CR4_LA57, %eax
	jz 2f
	lea AT(level5), %edx
2:	or $CR4_PAE, %eax
	mov %eax, %cr4
	mov %edx, %cr3

	push %ebx
	mov $0x80000001, %eax
	cpuid
	pop %ebx
	bt $29, %edx
	jnc no_long_mode

	mov $MSR_EFER, %ecx
	rdmsr
	or $EFER_LONG_MODE, %eax
	wrmsr
	lea AT(gdt), %eax
	push %eax
	pushw $gdt_end - gdt - 1
	lgdt (%esp)
	mov $CR0_KERNEL, %eax
	mov %eax, %cr0
	lea AT(long_mode), %eax
	push $KERNEL_CODE
	push %eax
	lret

/* Prints the error on COM1 and in VGA text. It polls the UART for up to about 10 ms a byte. */
no_long_mode:
	lea AT(needs_64_bits), %esi
	mov $0xb8000, %edi
1:	mov $0x3fd, %edx
	mov $10000, %ecx
2:	in %dx, %al
	test $0x20, %al
	loopz 2b
	lodsb
	mov $0x3f8, %edx
	out %al, %dx
	mov $0x4f, %ah
	stosw
	cmpb $0, (%esi)
	jne 1b
3:	hlt
	jmp 3b

	.code64
long_mode:
	lea stack_top(%rip), %rsp
	mov %esi, %edi
	mov %ebx, %esi
	call relocate_image
	call loader_main

/* RSI points at the zero page. */
global linux_entry_64
	cli
	cld
	lea image_bss(%rip), %rdi
	lea image_end(%rip), %rcx
	sub %rdi, %rcx
	shr $3, %rcx
	xor %eax, %eax
	rep stosq
	lea stack_top(%rip), %rsp
	mov $PROTOCOL_LINUX_64, %edi
	call relocate_image
	call loader_main

global uefi_entry
	push %rbp
	mov %rsp, %rbp
	lea stack_top(%rip), %rsp
	call relocate_image
	call uefi_main
	leave
	ret

/*
 * Relocates the image, which is linked at 0. The relocations are in ELF's DT_RELR form: an even
 * entry is the offset of a pointer, an odd one a bitmap of the next 63 words. It preserves RDI
 * and RSI.
 */
relocate_image:
	lea image_start(%rip), %r8
	lea relocations_start(%rip), %rcx
	lea relocations_end(%rip), %r9
next_entry:
	cmp %r9, %rcx
	jb 1f
	ret
1:	mov (%rcx), %rax
	add $8, %rcx
	test $1, %al
	jnz 2f
	lea (%r8, %rax), %rdx
	add %r8, (%rdx)
	jmp next_entry
2:	mov $63, %r10d
3:	add $8, %rdx
	shr %rax
	test $1, %al
	jz 4f
	add %r8, (%rdx)
4:	dec %r10d
	jnz 3b
	jmp next_entry

	.balign 8
gdt:	.quad 0, 0x00af9b000000ffff
gdt_end:
needs_64_bits:
	.asciz "Bail out! pmutest needs a 64-bit CPU\r\n# result: ERROR\r\n"

	.bss
	.balign PAGE
level5:	.skip PAGE
level4:	.skip PAGE
level3:	.skip PAGE
directories:
	.skip DIRECTORIES * PAGE
	.skip STACK_SIZE
stack_top:
