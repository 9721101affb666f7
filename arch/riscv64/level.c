#include "arch/riscv64/level.h"

#include "arch/riscv64/local.h"

/* In switch.S. */
struct level_result level_enter(uint64_t a0, uint64_t a1, uint64_t a2, const void *code,
				const void *return_address);

void level_recover(void)
{
	struct cpu_local *local = this_cpu();

	csr_set(sie, local->hidden_sie);
	local->hidden_sie = 0;
}

struct level_result level_call(uint64_t a0, uint64_t a1, uint64_t a2, const void *code,
			       enum level level, bool unmasked)
{
	bool user = level == LEVEL_USER;
	struct level_result result;

	/* In U-mode, sstatus.SIE masks nothing. */
	if (user && !unmasked) {
		this_cpu()->hidden_sie = csr_read(sie);
		csr_write(sie, 0);
	}
	csr_clear(sstatus, SSTATUS_SPP | SSTATUS_SPIE);
	csr_set(sstatus, (user ? 0 : SSTATUS_SPP) | (unmasked ? SSTATUS_SPIE : 0));
	result = level_enter(a0, a1, a2, code, user ? level_leave : level_return);
	if (user && !unmasked)
		level_recover();
	return result;
}
