/*
 * MRS and MSR encode their system register in the instruction, so access by number needs a stub
 * for each register. sysreg_table.h says how they are called.
 */
#include "arch/aarch64/assembly.h"
#include "arch/aarch64/sysreg_table.h"

#define MRS_X1	0xd5380001
#define MSR_X0	0xd5180000

	.section .rodata.sysreg_stub_numbers, "a"
label sysreg_stub_numbers

	.section .text.sysreg_stubs, "ax"
	.balign	SYSREG_STUB_SIZE
label sysreg_stubs
	.set	stub_count, 0
	/* Pair 0 serves every register that is not listed. */
	.rept	2
	mov	w0, #STUB_UNDEFINED
	ret
	.balign	SYSREG_STUB_SIZE
	.endr

/* The index is op1:CRn:CRm:op2, with op0 = 3. Indexes must rise from one use to the next. */
.macro register index
	.set	stub_count, stub_count + 1
	.section .rodata.sysreg_stub_numbers
	.org	\index
	.byte	stub_count

	.section .text.sysreg_stubs
	.inst	MRS_X1 | (\index) << 5
	str	x1, [x0]
	mov	w0, #0
	ret

	.inst	MSR_X0 | (\index) << 5
	isb
	mov	w0, #0
	ret
.endm

/* The registers with every op2, for a range of CRm. */
.macro registers op1, crn, first_crm, last_crm
	.set	index, \op1 << 11 | \crn << 7 | \first_crm << 3
	.rept	(\last_crm - \first_crm + 1) * 8
	register index
	.set	index, index + 1
	.endr
.endm

	registers 0, 0, 0, 0			/* MIDR_EL1, MPIDR_EL1, REVIDR_EL1 */
	registers 0, 0, 1, 7			/* the feature registers */
	register (4 << 7 | 2 << 3 | 2)		/* CurrentEL */
	registers 0, 9, 13, 14			/* PMINTENSET_EL1, PMMIR_EL1 and their neighbours */
	registers 3, 9, 4, 4			/* PMICNTR_EL0 */
	registers 3, 9, 6, 6			/* PMICFILTR_EL0 */
	registers 3, 9, 12, 14			/* PMCR_EL0 to PMOVSSET_EL0 */
	registers 3, 14, 8, 15			/* PMEVCNTRn_EL0, PMEVTYPERn_EL0, PMCCFILTR_EL0 */
	register (4 << 11 | 1 << 7 | 1 << 3 | 1)	/* MDCR_EL2 */

label sysreg_stubs_end

	.if	stub_count > 255
	.error	"a stub's number no longer fits in a byte of sysreg_stub_numbers"
	.endif
	.section .rodata.sysreg_stub_numbers
	.org	SYSREG_INDEX_LIMIT
