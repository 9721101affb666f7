/* The one load whose page fault is expected. The handler resumes at page_fault_load_end. */
#include "arch/x86_64/asm.h"

global page_fault_load
	mov (%rdi), %rax
global page_fault_load_end
	ret
