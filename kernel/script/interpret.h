/* Takes a script's steps on the PMU of a test case, below any workaround of its driver. */
#pragma once

#include "kernel/runner/test.h"
#include "kernel/script/script.h"

/* The first step that went otherwise than the script says. */
struct script_miss {
	const struct script_step *step; /* NULL if there was none */
	uint64_t observed;		/* the value, or the enum trap of an access */
};

/* How long `wait` waits. The brief wait is too short to call an interrupt lost. */
enum script_patience { SCRIPT_WAIT_BRIEFLY, SCRIPT_WAIT_FULLY };

/* The PMU must be reset, and is left as the script leaves it. */
struct script_miss script_interpret(struct test_case *tc, const struct script *script,
				    enum script_patience patience);
/* The counter whose value is at this address, or NO_COUNTER. `alias` may be NULL. */
unsigned int script_counter_at(struct pmu *pmu, reg_t reg, struct alias *alias);
