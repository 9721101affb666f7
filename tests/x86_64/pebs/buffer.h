/* What the PEBS tests share: a buffer between guards, and the steps that fill and read it. */
#pragma once

#include "drivers/pmu/x86_64/intel/pebs.h"
#include "tests/support/x86_64/steps.h"

#define PERIOD	   1009
#define GUARD_SIZE KIB
#define ROOM	   (16 * KIB)

struct buffer {
	struct pebs pebs;
	uint64_t counters; /* those that can be tested */
	size_t record_size, size;
	uint8_t before[GUARD_SIZE];
	_Alignas(64) uint8_t bytes[ROOM + GUARD_SIZE];
};

/* Skips the case without PEBS. It lives in case_scratch(), and is detached when the case ends. */
struct buffer *open_buffer(struct test_case *tc);
/* The counters whose records can be counted in advance. */
uint64_t exact_counters(const struct buffer *buffer);
/* Makes counter n the one under test, with its PEBS event. */
void use_pebs_counter(struct test_case *tc, const struct buffer *buffer, unsigned int n);
void expect_pebs_write(struct test_case *tc, enum trap trap);

/* Both are numbers of records. */
void empty_buffer(struct test_case *tc, struct buffer *buffer, size_t room, size_t threshold);
void start_pebs(struct test_case *tc, struct buffer *buffer, uint64_t counters);
void stop_pebs(struct test_case *tc, struct buffer *buffer);
/* Runs the counter under test, which is armed, until it has written one. */
void write_one_record(struct test_case *tc, struct buffer *buffer);

/* Checks that the buffer holds whole records only. */
uint64_t records_in(struct test_case *tc, const struct buffer *buffer);
struct pebs_record record_at(const struct buffer *buffer, uint64_t n);
/* Of the GUARD_SIZE bytes before the buffer, or after it. */
uint64_t bytes_changed(const uint8_t *guard);
