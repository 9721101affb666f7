/* The exact limits of a test's checks. No model fault is off by just one on each of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "kernel/runner/case.h"
#include "kernel/runner/notes.h"

static const struct test test = { .ground = GROUND_MANUAL };
static struct case_state current = { .tc.test = &test };
static jmp_buf ended;
static unsigned int deviations;

void case_renew_watchdog(struct test_case *tc)
{
	(void)tc;
}

void case_fail(struct test_case *tc, const char *check, enum comparison comparison,
	       const struct frame *frame)
{
	(void)tc, (void)check, (void)comparison, (void)frame;
	longjmp(ended, 1);
}

void guarded_escape(void)
{
	longjmp(ended, 1);
}

struct notes *notes_of(unsigned int cpu)
{
	(void)cpu;
	return NULL;
}

void notes_add_deviation(struct notes *notes, const struct deviation *added)
{
	(void)notes, (void)added;
	deviations++;
}

unsigned int cpu_current(void);
unsigned int cpu_current(void)
{
	return 0;
}

typedef void check_function(struct test_case *tc, const char *what, uint64_t observed,
			    uint64_t limit);

static bool holds(check_function *check, uint64_t observed, uint64_t limit)
{
	if (setjmp(ended))
		return false;
	check(&current.tc, "a value", observed, limit);
	return true;
}

/* A bit for each of 4, 5 and 6 that passes against 5. */
static unsigned int passing(check_function *check)
{
	return holds(check, 4, 5) | holds(check, 5, 5) << 1 | holds(check, 6, 5) << 2;
}

static void expect_just(struct test_case *tc, const char *what, uint64_t observed, uint64_t limit)
{
	expect_between(tc, what, observed, limit, limit);
}

static void limits_are_inclusive_and_no_wider(void **state)
{
	(void)state;
	assert_int_equal(passing(expect_equal), 0x2);
	assert_int_equal(passing(expect_bits), 0x2);
	assert_int_equal(passing(expect_just), 0x2);
	assert_int_equal(passing(expect_at_least), 0x6);
	assert_int_equal(passing(expect_at_most), 0x3);
}

static void a_preference_only_deviates(void **state)
{
	(void)state;
	for (uint64_t observed = 3; observed <= 6; observed++)
		assert_int_equal(prefer_between(&current.tc, "a value", observed, 4, 5),
				 observed == 4 || observed == 5);
	assert_int_equal(deviations, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(limits_are_inclusive_and_no_wider),
		cmocka_unit_test(a_preference_only_deviates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
