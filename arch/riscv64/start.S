/* Where the other harts enter the kernel, with their struct cpu_local in a1. */
#include "arch/riscv64/assembly.h"

function smp_secondary_entry
	mv	tp, a1
	ld	sp, 0(tp)
	ld	t0, 8(tp)
	jr	t0
