/* What a test's body calls. */
#include <string.h>

#include "arch/cpu.h"
#include "kernel/alarm.h"
#include "kernel/runner/case.h"
#include "lib/fatal.h"

static void check(struct test_case *tc, const char *what, enum comparison comparison,
		  uint64_t observed, uint64_t least, uint64_t most)
{
	struct case_state *state = case_state_of(tc);

	if (++state->checks % 4 == 0)
		case_show_life(tc);
	if (observed >= least && observed <= most)
		return;
	if (state->ending != ENDING_FAILED) {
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

void skip(struct test_case *tc, const char *format, ...)
{
	struct case_state *state = case_state_of(tc);
	va_list arguments;

	va_start(arguments, format);
	deferred_format_capture(&state->skip_reason, format, arguments);
	va_end(arguments);
	if (state->ending == ENDING_OPEN)
		state->ending = ENDING_SKIPPED;
	guarded_escape();
}

void detail(struct test_case *tc, const char *format, ...)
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

void case_defer(struct test_case *tc, void (*undo)(struct test_case *tc, void *context),
		void *context)
{
	struct case_state *state = case_state_of(tc);

	if (state->deferred_count == DEFERRED_LIMIT)
		fatal("a test defers too many steps");
	state->deferred[state->deferred_count++] = (struct deferred){ undo, context };
}

void *case_scratch(struct test_case *tc, size_t size)
{
	if (size > SCRATCH_SIZE)
		fatal("a test asks for too much scratch memory");
	return memset(case_state_of(tc)->scratch, 0, size);
}

bool case_sleep(struct test_case *tc, uint64_t nanoseconds, bool (*done)(void *context),
		void *context)
{
	bool unmasked = irq_mask(), finished;

	alarm_set(ALARM_SLEEP, nanoseconds, NULL);
	while (!(finished = done && done(context)) && alarm_is_set(ALARM_SLEEP)) {
		if (tc->pmu)
			tc->pmu->io->halt(tc->pmu->io, NULL);
		else
			cpu_sleep();
	}
	alarm_cancel(ALARM_SLEEP);
	irq_restore(unmasked);
	return finished;
}
