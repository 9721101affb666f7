/* Copied to a page below 1 MiB, where a started CPU goes from real mode to long mode. */
#include "arch/x86_64/asm.h"

#define AT(label)  ((label) - smp_trampoline)
#define CODE32	   0x18
#define CR0_PROTECT 1

	.section .rodata
	.code16
global smp_trampoline
	cli
	cld
	mov %cs, %bx
	mov %bx, %ds
	movzwl %bx, %ebx
	shl $4, %ebx
	lea AT(gdt)(%ebx), %eax
	mov %eax, AT(gdt_pointer) + 2
	lea AT(protected_mode)(%ebx), %eax
	mov %eax, AT(to_protected_mode)
	lea AT(long_mode)(%ebx), %eax
	mov %eax, AT(to_long_mode)
	lgdtl AT(gdt_pointer)
	mov %cr0, %eax
	or $CR0_PROTECT, %eax
	mov %eax, %cr0
	ljmpl *AT(to_protected_mode)

	.code32
protected_mode:
	mov $KERNEL_DATA, %eax
	mov %eax, %ds
	mov %eax, %ss
	mov TRAMPOLINE_CR4(%ebx), %eax
	mov %eax, %cr4
	mov TRAMPOLINE_CR3(%ebx), %eax
	mov %eax, %cr3
	mov $MSR_EFER, %ecx
	rdmsr
	or $EFER_LONG_MODE, %eax
	wrmsr
	mov $CR0_KERNEL, %eax
	mov %eax, %cr0
	ljmpl *AT(to_long_mode)(%ebx)

	.code64
long_mode:
	mov %ebx, %ebx
	mov TRAMPOLINE_STACK(%rbx), %rsp
	mov TRAMPOLINE_LOCAL(%rbx), %rdi
	call *TRAMPOLINE_ENTRY(%rbx)

	.balign 8
gdt:	.quad 0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x00cf9b000000ffff
gdt_pointer:
	.word . - gdt - 1
	.long 0
to_protected_mode:
	.long 0
	.word CODE32
to_long_mode:
	.long 0
	.word KERNEL_CODE
global smp_trampoline_end
