/* Running code at EL0, or at EL1 under a kernel at EL2. */
#pragma once

#include "arch/aarch64/sysreg.h"
#include "arch/workload.h"

#pragma GCC visibility push(hidden)
extern const char level_leave[], level_return[];
extern const char vectors_el1[], vectors_el2[], vectors_guest[], vectors_guest_end[];
#pragma GCC visibility pop

struct level_call {
	const void *code; /* a function that uses no stack and keeps x18 to x29 */
	uint64_t argument[3];
	enum level level; /* in a kernel at EL1, LEVEL_GUEST is the kernel's own level */
	bool unmasked;
};

static inline uint64_t kernel_mode(void)
{
	return at_el2() ? MODE_EL2 : MODE_EL1;
}

/*
 * Enters the code by an exception return, and returns its result. Call it with interrupts masked;
 * it returns with them masked.
 */
uint64_t level_call(const struct level_call *call);
/* Restores HCR_EL2 after a level_call() that will never return. */
void level_recover(void);
