/* Where the other CPUs enter the kernel, with their MMUs off. */
#include "arch/aarch64/assembly.h"

#define MPIDR_AFFINITY	0xff00ffffff
#define LOCAL_ENTRY	16	/* in struct cpu_local */

	.section .bss.smp_starting_cpu, "aw", %nobits
	.balign	8
label smp_starting_cpu
	.skip	8

/*
 * A spin table passes no argument, and may release several CPUs at once. So each waits here
 * until smp_starting_cpu names it.
 */
function smp_secondary_entry
	msr	daifset, #0xf
	msr	spsel, #1
	/* The page table settings suit only the kernel's level. A CPU at another level halts. */
	address	x0, kernel_translation
	ldr	x1, [x0, #32]
	cmp	x1, #0
	cset	x1, ne
	mrs	x2, currentel
	cmp	x1, x2, lsr #3
	b.ne	cpu_halt
	bl	translation_load

	mrs	x1, mpidr_el1
	ldr	x2, =MPIDR_AFFINITY
	and	x1, x1, x2
	address	x2, smp_starting_cpu
	sevl
1:	wfe
	ldar	x0, [x2]
	cbz	x0, 1b
	ldp	x3, x4, [x0]
	cmp	x1, x4
	b.ne	1b
	mov	sp, x3
	ldr	x3, [x0, #LOCAL_ENTRY]
	br	x3

function cpu_halt
	msr	daifset, #0xf
1:	wfi
	b	1b
