/* Every access that a lower level can make to the PMU, for the tests of what traps. */
#pragma once

#include "tests/support/armv8/steps.h"

struct access {
	const char *name;
	reg_t reg;
	bool writes;
	uint64_t opened_by; /* bits of PMUSERENR, any of which lets EL0 make it */
	bool always;	    /* EL0 needs no such bit */
	unsigned int counter;
	uint64_t value; /* that a write changes something with */
	reg_t shows;	/* where the kernel sees what it reads or writes */
};

/* Fills the counters, none of which moves by itself, and calls `visit` for each access. */
void for_each_access(struct test_case *tc,
		     void (*visit)(struct test_case *tc, const struct access *access,
				   void *context),
		     void *context);
/* Makes it. If it traps, it must change nothing; if not, it must act as the kernel's does. */
enum trap try_access(struct test_case *tc, const struct access *access, enum level level);
