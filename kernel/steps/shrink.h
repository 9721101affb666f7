/* Drops the steps of a script that neither its failure nor its expectation needs. */
#pragma once

#include "kernel/runner/test.h"
#include "kernel/steps/inputs.h"

struct shrinking {
	struct script *script; /* its last step fails */
	/* Room for as many steps as the script has, twice. */
	struct script_step *spare[2];
	struct inputs *inputs;
	uint64_t observed; /* at the last step of the result */
	/* If it fails only now and then: how often to run it, each time from a reset PMU. Else 0.
	 */
	unsigned int repeats;
};

/* Runs on the CPU of the case, as case_attempt() does. Returns NULL, or why there is no script. */
const char *shrink_script(struct shrinking *shrinking, const struct test_case *start);
