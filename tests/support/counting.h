/* Steps that counting tests share. Each acts on run->counter and run->event. */
#pragma once

#include "kernel/runner/test.h"

/* Long enough to tell from any overhead, short enough that few runs are disturbed. */
#define SHORT_LOOPS 1000

#define JOB(work, loops, level) (&(const struct job){ &(work), loops, level })
/* With a user-only filter, the test's own register steps are not counted. */
#define USER_JOB(loops)	  JOB(spin_loop, loops, LEVEL_USER)
#define KERNEL_JOB(loops) JOB(spin_loop, loops, LEVEL_KERNEL)

/* What a count may be. */
struct range {
	uint64_t least, most;
};

/* Makes counter n the one under test, with its steadiest event. False if it has none. */
bool use_counter(struct test_case *tc, unsigned int n);
/* Selects the event at these levels, with no interrupt, and zeroes the counter. */
void select_event(struct test_case *tc, unsigned int levels);
/* use_counter() and select_event() for each of these that has an event. Returns those. */
uint64_t select_each(struct test_case *tc, uint64_t counters, unsigned int levels);
/* The same for every counter of the case, in user mode. Skips if none has an event. */
uint64_t select_all(struct test_case *tc);
void arm_counter(struct test_case *tc, uint64_t period);
void start_counter(struct test_case *tc);
void stop_counter(struct test_case *tc);
uint64_t read_counter(struct test_case *tc);
/* Of all counters. */
uint64_t overflow_flags(struct test_case *tc);
void acknowledge_counter(struct test_case *tc);
/* Only the work: no PMU register is touched. */
void do_job(struct test_case *tc, const struct job *job);
/* The work between the two writes of the gate, or between start() and stop(). */
void gated_job(struct test_case *tc, uint64_t counters, const struct job *job);
/* One gated run of a selected counter, from zero. */
uint64_t count_job(struct test_case *tc, const struct job *job);
/* The least of a few: interrupts, SMIs and exits from a guest only add events. */
uint64_t least_count(struct test_case *tc, const struct job *job);
/* The same, but a run that gives no more than `expected` needs no other. */
uint64_t least_count_down_to(struct test_case *tc, const struct job *job, uint64_t expected);

/* The shortest spin_loop that is sure to move the counter. */
uint64_t few_loops(const struct test_case *tc);
/* Whether the event has an exact value. */
bool is_retired_event(const struct test_case *tc);
/* How many of the event one loop must cause; 0 where there is no such number. */
uint64_t events_per_loop(const struct test_case *tc, const struct workload *work);
/* How far above `expected` an erratum may put even the least of many runs; usually 0. */
uint64_t overcount(const struct test_case *tc, uint64_t expected);
/* How far above `expected` a single healthy run may read. 0 with CAN_COUNT_EXACTLY. */
uint64_t count_noise(const struct test_case *tc, uint64_t expected);
/*
 * What a user-level job adds to a user-only counter: measured for a retired event (and checked
 * against the job's length), else "at least 1". Uses the counter, and leaves it selected for
 * user mode, stopped and zeroed.
 */
struct range calibrate_job(struct test_case *tc, const struct job *job);
struct range range_times(struct range range, uint64_t times);
/* Allows for count_noise(), and for one more event for each interrupt taken in this case. */
void expect_count(struct test_case *tc, const char *what, uint64_t observed, struct range range);
/*
 * Runs user-level work until a running counter has counted more than `events` since arm(). With
 * a retired event that is one job, and the counter is not read.
 */
void work_past(struct test_case *tc, uint64_t events);
