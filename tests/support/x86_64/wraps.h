/* Puts a counter's wrap on each instruction of each loop that a hypervisor intercepts. */
#pragma once

#include "tests/support/x86_64/steps.h"

/* Runs the job between two writes of a gate, and checks what the overflow did. */
typedef void wrap_trial(struct test_case *tc, const struct job *job, void *context);

/*
 * The counter under test must be set to count instructions at that level, with one gate shut. Each
 * trial finds it armed, and the step named with case_detail().
 */
void wraps_sweep(struct test_case *tc, enum level level, wrap_trial *trial, void *context);
/*
 * The same for a test of freezing, at both levels, with the interrupt enabled and claimed. The
 * gate is the counter's privilege filter, since a freeze may clear the global control. `check` runs
 * after each interrupt, and must end the freeze; the counter's flag is still set.
 */
void wraps_sweep_freezing(struct test_case *tc, void (*check)(struct test_case *tc, void *context),
			  void *context);
