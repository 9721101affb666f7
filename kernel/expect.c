/* What a test's body calls. */
#include <string.h>

#include "arch/cpu.h"
#include "kernel/alarm.h"
#include "kernel/case.h"
#include "lib/fatal.h"

static void check(struct run *run, const char *what, enum comparison comparison, uint64_t observed,
		  uint64_t least, uint64_t most)
{
	struct case_state *state = case_of(run);

	if (++state->checks % 4 == 0)
		case_show_life(run);
	if (observed >= least && observed <= most)
		return;
	if (state->ending != ENDING_FAILED) {
		state->failure.observed = observed;
		state->failure.least = least;
		state->failure.most = most;
	}
	case_fail(run, what, comparison, NULL);
}

void expect_equal(struct run *run, const char *what, uint64_t observed, uint64_t expected)
{
	check(run, what, SHOW_NUMBERS, observed, expected, expected);
}

void expect_bits(struct run *run, const char *what, uint64_t observed, uint64_t expected)
{
	check(run, what, SHOW_BITS, observed, expected, expected);
}

void expect_between(struct run *run, const char *what, uint64_t observed, uint64_t least,
		    uint64_t most)
{
	check(run, what, SHOW_NUMBERS, observed, least, most);
}

void expect_at_least(struct run *run, const char *what, uint64_t observed, uint64_t least)
{
	check(run, what, SHOW_NUMBERS, observed, least, UINT64_MAX);
}

void expect_at_most(struct run *run, const char *what, uint64_t observed, uint64_t most)
{
	check(run, what, SHOW_NUMBERS, observed, 0, most);
}

void expect_that(struct run *run, const char *what, bool holds)
{
	check(run, what, SHOW_TRUTH, holds, true, true);
}

void expect_trap(struct run *run, const char *what, enum trap observed, enum trap expected)
{
	check(run, what, SHOW_TRAPS, observed, expected, expected);
}

void skip(struct run *run, const char *format, ...)
{
	struct case_state *state = case_of(run);
	va_list arguments;

	va_start(arguments, format);
	phrase_capture(&state->skip_reason, format, arguments);
	va_end(arguments);
	if (state->ending == ENDING_OPEN)
		state->ending = ENDING_SKIPPED;
	guarded_escape();
}

void detail(struct run *run, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	phrase_capture(&case_of(run)->failure.detail, format, arguments);
	va_end(arguments);
}

void excuse(struct run *run, enum erratum_id erratum)
{
	case_of(run)->failure.erratum = has_erratum(run->pmu, erratum) ? erratum : ERRATUM_NONE;
}

void run_defer(struct run *run, void (*undo)(struct run *run, void *context), void *context)
{
	struct case_state *state = case_of(run);

	if (state->deferred_count == DEFERRED_LIMIT)
		fatal("a test defers too many steps");
	state->deferred[state->deferred_count++] = (struct deferred){ undo, context };
}

void *run_scratch(struct run *run, size_t size)
{
	if (size > SCRATCH_SIZE)
		fatal("a test asks for too much scratch memory");
	return memset(case_of(run)->scratch, 0, size);
}

bool run_sleep(struct run *run, uint64_t nanoseconds, bool (*done)(void *context), void *context)
{
	bool unmasked = irq_mask(), finished;

	alarm_set(ALARM_SLEEP, nanoseconds, NULL);
	while (!(finished = done && done(context)) && alarm_is_set(ALARM_SLEEP)) {
		if (run->pmu)
			run->pmu->regs->halt(run->pmu->regs, NULL);
		else
			cpu_sleep();
	}
	alarm_cancel(ALARM_SLEEP);
	irq_restore(unmasked);
	return finished;
}
