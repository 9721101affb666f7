/* Halting until an interrupt comes. */
#include "arch/x86_64/asm.h"

/* If an interrupt is taken just before either HLT, trap_handle() skips the HLT. */
global cpu_sleep
	sti
global sleep_instruction
	hlt
	cli
	ret

global gated_halt
	mov %edi, %ecx
	mov %esi, %eax
	mov %rsi, %rdx
	shr $32, %rdx
	sti
	wrmsr
global gated_halt_instruction
	hlt
	cli
	ret
