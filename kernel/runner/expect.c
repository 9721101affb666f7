/* The checks that a test's body makes. */
#include "kernel/runner/case.h"

static void check(struct test_case *tc, const char *what, enum comparison comparison,
		  uint64_t observed, uint64_t least, uint64_t most)
{
	struct case_state *state = case_state_of(tc);

	if (++state->checks % 4 == 0)
		case_renew_watchdog(tc);
	if (observed >= least && observed <= most)
		return;
	if (state->status != CASE_FAILED) {
		state->failure.observed = observed;
		state->failure.least = least;
		state->failure.most = most;
	}
	case_fail(tc, what, comparison, NULL);
}

void expect_equal(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected)
{
	check(tc, what, SHOW_NUMBERS, observed, expected, expected);
}

void expect_bits(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected)
{
	check(tc, what, SHOW_BITS, observed, expected, expected);
}

void expect_between(struct test_case *tc, const char *what, uint64_t observed, uint64_t least,
		    uint64_t most)
{
	check(tc, what, SHOW_NUMBERS, observed, least, most);
}

void expect_at_least(struct test_case *tc, const char *what, uint64_t observed, uint64_t least)
{
	check(tc, what, SHOW_NUMBERS, observed, least, UINT64_MAX);
}

void expect_at_most(struct test_case *tc, const char *what, uint64_t observed, uint64_t most)
{
	check(tc, what, SHOW_NUMBERS, observed, 0, most);
}

void expect_that(struct test_case *tc, const char *what, bool holds)
{
	check(tc, what, SHOW_TRUTH, holds, true, true);
}

void expect_trap(struct test_case *tc, const char *what, enum trap observed, enum trap expected)
{
	check(tc, what, SHOW_TRAPS, observed, expected, expected);
}

void case_detail(struct test_case *tc, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	deferred_format_capture(&case_state_of(tc)->failure.detail, format, arguments);
	va_end(arguments);
}

void expect_erratum(struct test_case *tc, enum erratum_id erratum)
{
	case_state_of(tc)->failure.erratum = has_erratum(tc->pmu, erratum) ? erratum : ERRATUM_NONE;
}
