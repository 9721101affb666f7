/* What the vector saves, and what it calls. */
#pragma once

#include "arch/interrupt.h"

#define GENERAL_REGISTERS 32

/* vector.S depends on this layout. It restores only the registers that a C function may change. */
struct trap_frame {
	struct frame frame;
	union {
		uint64_t status; /* sstatus */
		uint64_t x[GENERAL_REGISTERS];
	};
};

void trap_exception(struct trap_frame *saved, uint64_t cause);
void trap_interrupt(struct trap_frame *saved, uint64_t cause);
