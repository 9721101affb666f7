/* Calling code in U-mode, or in S-mode through an SRET. */
#pragma once

#include "arch/workload.h"

struct level_result {
	uint64_t a0, a1;
};

#pragma GCC visibility push(hidden)
/* U-mode code returns to level_leave, whose ECALL the handler turns into a jump to level_return. */
extern const char level_leave[], level_return[];
#pragma GCC visibility pop

/* Call with interrupts masked; it returns with them masked. */
struct level_result level_call(uint64_t a0, uint64_t a1, uint64_t a2, const void *code,
			       enum level level, bool unmasked);
/* Undoes what an abandoned level_call() changed. */
void level_recover(void);
