/* Runs a failed case again, with the tracer in place of its register interface. */
#pragma once

#include "kernel/runner/result.h"
#include "kernel/script/script.h"

#define TRACE_LIMIT 8192

/* An access holds the value that was read or written, and in `traps` the result that it had. */
struct trace_entry {
	struct script_step step;
	uint64_t checks;     /* that the case had made before it */
	uint64_t interrupts; /* taken so far, the one being handled included */
	bool in_handler, masked;
};

struct trace {
	struct trace_entry *entry; /* a ring of TRACE_LIMIT */
	uint64_t length;	   /* the earliest are lost if it exceeds that */
	bool failed;
	struct failure failure;
	uint64_t checks, interrupts; /* when the case ended */
};

/* The result of one access, changed on its way to the test. So are its repeats that are new. */
struct trace_change {
	const struct trace_entry *entry;
	uint64_t add, flip;
	uint64_t mask;	/* of the value, after both */
	uint64_t shift; /* added to the value, and to the same check's earlier reads of it */
	bool of_equals; /* the same check's other reads of that value change too */
	/* In place of all that: these bits read as set after each write that sets them, anywhere.
	 */
	uint64_t kept_bits;
	bool of_trap; /* in place of the value */
	enum trap trap;
};

struct trace_effect {
	bool passes;
	uint64_t observed; /* as in the trace, unless the same check fails with another value */
};

/* Both run on the case's own CPU, while all others wait. `start` is as for case_attempt(). */
void trace_record(struct trace *trace, const struct test_case *start);
/* Says how the check that failed in the trace goes, once this change is made. */
struct trace_effect trace_try_change(const struct trace *trace, const struct test_case *start,
				     const struct trace_change *change);
/* Takes the tracer out. Only for the boot CPU, after it has lost the CPU that was tracing. */
void trace_abandon(void);

static inline enum trap trace_trap_of(const struct trace_entry *entry)
{
	return (enum trap)lowest_bit(entry->step.access.traps);
}
