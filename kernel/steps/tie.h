/*
 * Ties a failed check to the steps that gave its value, so that a script can expect the same. A
 * guess counts only if the check passes, or its value follows, once the tracer changes that one
 * access.
 */
#pragma once

#include "kernel/steps/trace.h"

enum tie_kind { TIE_NONE, TIE_VALUE, TIE_TRAP, TIE_INTERRUPTS };

struct tie {
	enum tie_kind kind;
	const struct trace_entry *entry; /* the access; NULL for TIE_INTERRUPTS */
	/* Where interrupts are counted from, if they or a handler's read are expected. */
	const struct trace_entry *from;
	const struct trace_entry *until;  /* where that count ends; NULL: with the trace */
	const struct trace_entry *other;  /* the read whose value is subtracted, or NULL */
	uint32_t traps;			  /* for TIE_TRAP: the right results */
	struct script_expectation expect; /* without its names */
};

/* It runs the case again up to 32 times. The trace must be whole. */
struct tie tie_failure(const struct trace *trace, const struct test_case *start);
/* Whether the step only passes time: a sleep, or a plain loop in the kernel. */
bool tie_is_waiting(const struct trace_entry *entry);
