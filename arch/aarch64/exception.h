/* What the vectors save, and what they call. */
#pragma once

#include "arch/interrupt.h"

#define GENERAL_REGISTERS 31

/* vectors.S depends on this layout. It does not restore x19 to x29 from here. */
struct exception_frame {
	struct frame frame;
	uint64_t x[GENERAL_REGISTERS];
	uint64_t spsr;
};

void exception_synchronous(struct exception_frame *saved);
void exception_irq(struct exception_frame *saved);
void exception_unexpected(struct exception_frame *saved);
