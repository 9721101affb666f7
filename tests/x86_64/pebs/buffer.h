/* What the PEBS tests share: a buffer between guard bytes, and steps that fill and read it. */
#pragma once

#include "drivers/pmu/x86_64/intel/pebs.h"
#include "tests/support/x86_64/steps.h"

#define PERIOD 1009

struct pebs_buffer {
	struct pebs pebs;
	uint64_t counters; /* those that can be tested */
	size_t record_size, size;
};

/*
 * Skips the case if there is no PEBS. The buffer is in case_scratch(), and is detached when the
 * case ends.
 */
struct pebs_buffer *pebs_buffer_open(struct test_case *tc);
/* The counters whose PEBS event is exact, so that the number of records is known in advance. */
uint64_t pebs_buffer_exact_counters(const struct pebs_buffer *buffer);
/* Makes counter n the one under test, with its PEBS event. */
void pebs_buffer_use_counter(struct test_case *tc, const struct pebs_buffer *buffer,
			     unsigned int n);
/* Fails the case if the write that `what` names has trapped. Does not count as a check. */
void pebs_fail_on_trap(struct test_case *tc, const char *what, enum trap trap);

/* Empties the buffer. `room` and `threshold` are numbers of records. */
void pebs_buffer_reset(struct test_case *tc, struct pebs_buffer *buffer, size_t room,
		       size_t threshold);
void pebs_buffer_start(struct test_case *tc, struct pebs_buffer *buffer, uint64_t counters);
void pebs_buffer_stop(struct test_case *tc, struct pebs_buffer *buffer);
/* Runs the counter under test, which must be armed, until it has written a record. */
void pebs_buffer_await_record(struct test_case *tc, struct pebs_buffer *buffer);

/* Returns the number of records, and checks that the buffer holds only whole ones. */
uint64_t pebs_buffer_count(struct test_case *tc, const struct pebs_buffer *buffer);
struct pebs_record pebs_buffer_record(const struct pebs_buffer *buffer, uint64_t n);
/* Returns how many of the PEBS_GUARD_SIZE bytes at `guard` were overwritten. */
uint64_t pebs_guard_bytes_changed(const uint8_t *guard);
