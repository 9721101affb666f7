/* The checks that a test's body makes. */
#include "kernel/runner/case.h"
#include "kernel/runner/notes.h"
#include "lib/options.h"

static unsigned int strict;

OPTION(.name = "strict", .form = "off|on", .parse = option_choice, .store = &strict,
       .help = "Make each deviation a failure, for a machine that is known to be exact. "
	       "Default: off");

static bool compare(struct test_case *tc, bool has_ground, const char *what,
		    enum comparison comparison, uint64_t observed, uint64_t least, uint64_t most)
{
	struct case_state *state = case_state_of(tc);

	if (++state->checks % 4 == 0)
		case_renew_watchdog(tc);
	if (observed >= least && observed <= most)
		return true;
	if (!has_ground && !strict) {
		state->deviated = true;
		notes_add_deviation(notes_of(tc->cpu),
				    &(struct deviation){ what, comparison, observed, least, most,
							 state->failure.detail, tc->cpu,
							 tc->counter, .times = 1 });
		return false;
	}
	if (state->status != CASE_FAILED) {
		state->failure.observed = observed;
		state->failure.least = least;
		state->failure.most = most;
		state->failure.only_strict = !has_ground;
	}
	case_fail(tc, what, comparison, NULL);
}

static void check(struct test_case *tc, const char *what, enum comparison comparison,
		  uint64_t observed, uint64_t least, uint64_t most)
{
	/* The rest of the test relies on this check, so even a deviation ends the case. */
	if (!compare(tc, tc->test->ground != GROUND_NONE, what, comparison, observed, least, most))
		guarded_escape();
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

bool prefer_equal(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected)
{
	return compare(tc, false, what, SHOW_NUMBERS, observed, expected, expected);
}

bool prefer_bits(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected)
{
	return compare(tc, false, what, SHOW_BITS, observed, expected, expected);
}

bool prefer_between(struct test_case *tc, const char *what, uint64_t observed, uint64_t least,
		    uint64_t most)
{
	return compare(tc, false, what, SHOW_NUMBERS, observed, least, most);
}

bool prefer_that(struct test_case *tc, const char *what, bool holds)
{
	return compare(tc, false, what, SHOW_TRUTH, holds, true, true);
}

bool prefer_trap(struct test_case *tc, const char *what, enum trap observed, enum trap expected)
{
	return compare(tc, false, what, SHOW_TRAPS, observed, expected, expected);
}

bool case_miss_recurs(struct test_case *tc, uint64_t amount)
{
	struct case_state *state = case_state_of(tc);

	if (tc->test->scope == SCOPE_TOGETHER || state->saw_miss)
		return false;
	if (!tc->miss.sightings)
		tc->miss = (struct recurring_miss){ state->checks, amount, 0 };
	if (tc->miss.check != state->checks || tc->miss.amount != amount)
		return false;
	state->saw_miss = true;
	return ++tc->miss.sightings >= SIGHTINGS_OF_A_FAULT;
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
