/* What the vectors save, and what they call. */
#pragma once

#include "arch/interrupt.h"

#define GENERAL_REGISTERS 31

/* vectors.S knows the layout. Changes to x19 to x29 have no effect. */
struct exception_frame {
	struct frame frame;
	uint64_t x[GENERAL_REGISTERS];
	uint64_t spsr;
};

void exception_synchronous(struct exception_frame *saved);
void exception_irq(struct exception_frame *saved);
void exception_unexpected(struct exception_frame *saved);
