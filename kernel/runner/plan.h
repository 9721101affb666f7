/* Which tests run on which target, and in what order. */
#pragma once

#include "kernel/runner/target.h"
#include "kernel/runner/test.h"

#define TEST_NAME_LIMIT 96

struct planned {
	const struct test *test;
	unsigned int index; /* its place in an order that no pass changes */
};

/* Every registered test: by stage and source, each after those that it names in `after`. */
extern struct planned *plan;
extern unsigned int plan_length;

/* Marks the targets that are selected. Returns NULL, or what is wrong with the options. */
const char *plan_make(void);
/* Puts the tests in this pass's order. */
void plan_order(void);

/* Returns `name`. */
char *test_name(char name[TEST_NAME_LIMIT], const struct target *target, const struct test *test);
/* Whether the test exists for this target at all. */
bool test_applies(const struct target *target, const struct test *test);
/* Whether pmu=, run= and skip= take it in. */
bool test_is_listed(const struct target *target, const struct test *test);
/* And, if it needs an option of its own, whether that was given. */
bool test_is_selected(const struct target *target, const struct test *test);
