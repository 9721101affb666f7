/* Where each hart but the first goes from the image's entry, with its id in a0. */
#include "arch/riscv64/assembly.h"

/* A hart that nobody waits for halts. */
function smp_secondary_entry
	fence
	ld	tp, smp_starting
	beqz	tp, 1f
	fence
	ld	t0, 16(tp)
	bne	t0, a0, 1f
	ld	sp, 0(tp)
	ld	t0, 8(tp)
	jr	t0
1:	tail	cpu_halt

/* Not in .bss, since a hart may come here before that is zeroed. */
	.data
	.balign	8
label smp_starting
	.quad	0
