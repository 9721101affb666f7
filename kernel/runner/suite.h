/* The registered tests: their order, their dependencies, and the targets that they apply to. */
#pragma once

#include "kernel/runner/target.h"
#include "kernel/runner/test.h"

#define TEST_NAME_LIMIT 96 /* of a full name, with its final NUL */

/* Sorted by stage, then by file and line. A test's index here never changes. */
extern const struct test **suite_tests;
extern unsigned int suite_size;

/*
 * Sorts the tests, checks their registrations and resolves their `after`. Call it after
 * targets_list(). Returns NULL, or what is wrong with a test's registration.
 */
const char *suite_init(void);
/* Whether the `after` of one test names another, of the same stage or an earlier one. */
bool suite_depends_on(unsigned int index, unsigned int other);
/* The first such test from `from` on; suite_size if there is none. */
unsigned int suite_next_dependency(unsigned int index, unsigned int from);

#define for_each_dependency(other, index)                                                \
	for (unsigned int other = suite_next_dependency(index, 0); (other) < suite_size; \
	     (other) = suite_next_dependency(index, (other) + 1))

/* Writes the full name, such as "intel.count.alive". Returns `name`. */
char *test_name(char name[TEST_NAME_LIMIT], const struct target *target, const struct test *test);
/* Whether the test exists for this target, whatever the options say. */
bool test_applies(const struct target *target, const struct test *test);
