/*
 * Ties a failed check to the steps that gave its value, so that a script can expect the same. A
 * guess counts only if the check passes once the tracer corrects that one access.
 */
#pragma once

#include "kernel/steps/trace.h"

enum tie_kind { TIE_NONE, TIE_VALUE, TIE_TRAP, TIE_INTERRUPTS };

struct tie {
	enum tie_kind kind;
	/* The access. For TIE_INTERRUPTS, the step from which they are counted. */
	const struct trace_entry *entry;
	const struct trace_entry *other;  /* the read whose value is subtracted, or NULL */
	uint32_t traps;			  /* for TIE_TRAP: the right results */
	struct script_expectation expect; /* without its names */
};

/* It runs the case again up to 24 times. The trace must be whole. */
struct tie tie_failure(const struct trace *trace, const struct test_case *start);
/* Whether the step only passes time: a sleep, or a plain loop in the kernel. */
bool tie_is_waiting(const struct trace_entry *entry);
