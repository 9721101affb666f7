/* The one load whose data abort is expected. The handler resumes at the next instruction. */
#include "arch/aarch64/assembly.h"

function page_fault_load
	ldr	xzr, [x0]
	ret
