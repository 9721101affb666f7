/*
 * An instruction names its system register, so reaching one by number takes a stub for each. A
 * sample makes several accesses, and pays 12 instructions for each.
 */
#include "arch/aarch64/assembly.h"

#define SYSREG_FIRST	0x070000000000c000	/* see sysreg_table.h */
#define SYSREG_SPAN	0x3000
#define TRAP_UNDEFINED	2
#define STUB_BITS	5
#define WRITE_STUB	16
#define MRS_X3		0xd5380003
#define MSR_X2		0xd5180002

/* Stub 0 stands for every register that is not listed. */
	.section .text.sysreg_stubs, "ax"
	.balign	1 << STUB_BITS
label sysreg_stubs
	str	xzr, [x2]
	.balign	WRITE_STUB
	mov	w0, #TRAP_UNDEFINED
	ret

	.section .rodata.sysreg_list, "a"
	.balign	2
label sysreg_list

/* Registers with op0 = 3 and every op2, for a range of CRm. */
.macro registers op1, crn, first_crm, last_crm
	.set	index, \op1 << 11 | \crn << 7 | \first_crm << 3
	.rept	(\last_crm - \first_crm + 1) * 8
	register index
	.set	index, index + 1
	.endr
.endm

.macro register index
	.section .rodata.sysreg_list
	.short	\index
	.section .text.sysreg_stubs
	.balign	1 << STUB_BITS
	mov	w0, #0
	.inst	MRS_X3 | (\index) << 5
	str	x3, [x2]
	ret
	mov	w0, #0
	.inst	MSR_X2 | (\index) << 5
	isb
	ret
.endm

	registers 0, 0, 0, 0			/* MIDR_EL1, MPIDR_EL1, REVIDR_EL1 */
	registers 0, 0, 1, 7			/* the feature registers */
	register (4 << 7 | 2 << 3 | 2)		/* CurrentEL */
	registers 0, 9, 13, 14			/* PMINTENSET_EL1, PMMIR_EL1 and their kin */
	registers 3, 9, 4, 4			/* PMICNTR_EL0 */
	registers 3, 9, 6, 6			/* PMICFILTR_EL0 */
	registers 3, 9, 12, 14			/* PMCR_EL0 to PMOVSSET_EL0 */
	registers 3, 14, 8, 15			/* PMEVCNTRn_EL0, PMEVTYPERn_EL0, PMCCFILTR_EL0 */
	register (4 << 11 | 1 << 7 | 1 << 3 | 1)	/* MDCR_EL2 */

label sysreg_stubs_end
	.section .rodata.sysreg_list
label sysreg_list_end

.macro dispatch other, stub
	ldr	x3, =SYSREG_FIRST
	sub	x3, x1, x3
	cmp	x3, #SYSREG_SPAN
	b.hs	\other
	adrp	x4, sysreg_stub_numbers
	ldrb	w3, [x4, x3]
	adr	x4, sysreg_stubs + \stub
	add	x4, x4, x3, lsl #STUB_BITS
	br	x4
.endm

function sysreg_read
	dispatch other_read, 0

function sysreg_write
	dispatch other_write, WRITE_STUB
