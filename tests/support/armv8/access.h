/* Every access that a lower level can make to the PMU, for the tests of what traps. */
#pragma once

#include "tests/support/armv8/steps.h"

struct access {
	const char *name;
	reg_t reg;
	bool writes;
	uint64_t opened_by; /* any of these PMUSERENR bits allows it at EL0 */
	bool always;	    /* EL0 needs no such bit */
	unsigned int counter;
	uint64_t value; /* for a write: a value that changes the register */
	reg_t shows;	/* the register in which the kernel sees its effect */
};

/* Gives the counters values that stay still, and calls `callback` for each access. */
void armv8_for_each_access(struct test_case *tc,
			   void (*callback)(struct test_case *tc, const struct access *access,
					    void *context),
			   void *context);
/*
 * Makes the access at that level. If it traps, it must change nothing. If not, it must have the
 * same effect as in the kernel.
 */
enum trap armv8_try_access(struct test_case *tc, const struct access *access, enum level level);
