/* Where the trap flag is set. It first traps after the instruction that follows the POPF. */
#include "arch/x86_64/asm.h"

.macro set_trap_flag
	pushfq
	orq $FLAGS_TRAP, (%rsp)
	popfq
.endm

/* (argument, body). The #DB handler clears the flag at step_body_returned. */
global step_body
	sub $8, %rsp
	set_trap_flag
	call *%rsi
global step_body_returned
	add $8, %rsp
	ret

/* Entered in place of the function at R11, with the flag clear. */
global step_over
	sub $8, %rsp
	call *%r11
	add $8, %rsp
	set_trap_flag
	ret
