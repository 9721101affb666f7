/*
 * The whole saved frame, and hooks for single exceptions.
 *
 * Handlers start with the trap flag clear, and may set it. An NMI that arrives while the NMI
 * handler runs, as it can after any IRET, waits as it would in hardware: the handler is called
 * once more when it returns, with the same frame. A wrapper from irq_set_wrapper() is called at
 * once instead, nested.
 */
#pragma once

#include "arch/interrupt.h"
#include "arch/x86_64/layout.h"

struct trap_frame {
	struct frame frame;
	uint64_t rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15;
	uint64_t vector, error_code;
	uint64_t rip, cs, rflags, rsp, ss;
};

/* For a frame that came from hardware. Changes take effect when the handler returns. */
static inline struct trap_frame *trap_frame_of(const struct frame *frame)
{
	return container_of(frame, struct trap_frame, frame);
}

/* Returns true to resume at trap->rip, or false to treat it as an unexpected exception. */
typedef bool exception_hook(struct trap_frame *trap);

/*
 * Sets the hook of one vector below 32, for all CPUs; NULL removes it. The hook runs on the
 * interrupted stack with interrupts masked. It never sees a trap that struct pmu_io returns.
 */
void trap_set_hook(unsigned int vector, exception_hook *hook);

/* Called by vectors.S. */
void trap_handle(struct trap_frame *trap);
