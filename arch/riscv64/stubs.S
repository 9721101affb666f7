#include "arch/riscv64/assembly.h"
#include "arch/riscv64/stubs.h"

	.option	norvc

.macro stub instruction:vararg
	\instruction
	ret
.endm

.macro csr_stubs number
	stub	csrw \number, a1
	stub	csrs \number, a1
	stub	csrc \number, a1
	stub	csrr a1, \number
.endm

function stubs_for_csrs
	.set	counter, STUB_FIRST_COUNTER
	.rept	STUB_COUNTERS
	csr_stubs counter
	.set	counter, counter + 1
	.endr
	.irp	number, STUB_CSRS
	csr_stubs \number
	.endr
label stub_load
	stub	ld a1, (a1)
label stub_store
	stub	sd zero, (a1)
label stub_illegal
	stub	unimp
label stubs_end

/* This one's trap goes to the exception hook. */
label stub_page_fault
	stub	ld a1, (a1)
