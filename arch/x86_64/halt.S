/* Halting until an interrupt comes. */
#include "arch/x86_64/asm.h"

/* An interrupt that comes just before either HLT steps over it; see trap_handle(). */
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
