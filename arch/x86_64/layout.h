/* Numbers that C and assembly share. */
#pragma once

#define KERNEL_CODE  0x08
#define KERNEL_DATA  0x10
#define USER_CODE    0x1b
#define USER_DATA    0x23
#define TSS_SELECTOR 0x28

#define VECTOR_DEBUG		  1
#define VECTOR_NMI		  2
#define VECTOR_BREAKPOINT	  3
#define VECTOR_UNDEFINED	  6
#define VECTOR_DOUBLE_FAULT	  8
#define VECTOR_GENERAL_PROTECTION 13
#define VECTOR_PAGE_FAULT	  14
#define EXCEPTION_COUNT		  32
#define VECTOR_USER_RETURN	  0x80
/* Above the PMU's class, so that the watchdog gets through a storm. */
#define VECTOR_TIMER	0xf0
#define VECTOR_WAKE	0xf1
#define VECTOR_CALL	0xf2
#define VECTOR_SPURIOUS 0xff
#define VECTOR_COUNT	256

#define VECTOR_STUB_SIZE 16

#define FLAGS_FIXED	0x0002
#define FLAGS_TRAP	0x0100
#define FLAGS_INTERRUPT 0x0200
#define FLAGS_USER_IO	0x3000

/* Protection, paging, write protection and a native FPU; caches on. */
#define CR0_KERNEL 0x80010033
#define CR4_PAE	   0x0020
#define CR4_LA57   0x1000
/* PAE, machine checks and SSE. No SMEP or SMAP: both rings run the same workloads. */
#define CR4_KERNEL 0x0660

#define MSR_EFER       0xc0000080
#define EFER_LONG_MODE 0x100

/* Offsets in struct cpu_local, which GS points at in both rings. */
#define LOCAL_RING0_STACK 0x14
#define LOCAL_NMI_TOP	  0x78
#define NMI_STACK_SIZE	  0x4000

/* Offsets in struct launch. */
#define LAUNCH_CODE    0
#define LAUNCH_FIRST   8
#define LAUNCH_SECOND  16
#define LAUNCH_SCRATCH 24
#define LAUNCH_SEED    32
#define LAUNCH_MSR     40
#define LAUNCH_OPEN    48
#define LAUNCH_SHUT    56

/* Offsets in the page through which other CPUs start. */
#define TRAMPOLINE_CR3	 0xf00
#define TRAMPOLINE_CR4	 0xf08
#define TRAMPOLINE_STACK 0xf10
#define TRAMPOLINE_ENTRY 0xf18
#define TRAMPOLINE_LOCAL 0xf20
