/* Steps that counting tests share. Each acts on tc->counter and tc->event. */
#pragma once

#include "tests/support/edges.h"

/*
 * Iterations: enough to stand out from any overhead, and few enough that most runs are undisturbed.
 */
#define SHORT_LOOPS 1000

#define JOB(work, loops, level) (&(const struct job){ &(work), loops, level })
/* With a user-only filter, the test's own register steps are not counted. */
#define USER_JOB(loops)	  JOB(spin_loop, loops, LEVEL_USER)
#define KERNEL_JOB(loops) JOB(spin_loop, loops, LEVEL_KERNEL)

/*
 * Makes counter n the one under test, with the first of STEADY_EVENTS that it has. False if none.
 */
bool use_counter(struct test_case *tc, unsigned int n);
/* Selects the event at these levels, with no interrupt, and zeroes the counter. */
void select_event(struct test_case *tc, unsigned int levels);
/*
 * Does use_counter() and select_event() for each of these that has an event. Returns those
 * counters.
 */
uint64_t select_each(struct test_case *tc, uint64_t counters, unsigned int levels);
/* The same for every counter of the case, in user mode. Skips if none has an event. */
uint64_t select_all(struct test_case *tc);
void arm_counter(struct test_case *tc, uint64_t period);
void start_counter(struct test_case *tc);
void stop_counter(struct test_case *tc);
uint64_t read_counter(struct test_case *tc);
/* The overflow flags of all counters. */
uint64_t overflow_flags(struct test_case *tc);
void acknowledge_counter(struct test_case *tc);
/* Runs the job, and touches no PMU register. */
void do_job(struct test_case *tc, const struct job *job);
/*
 * Runs the job with these counters enabled: by one write each way if the PMU can, else by start()
 * and stop().
 */
void gated_job(struct test_case *tc, uint64_t counters, const struct job *job);
/* Zeroes the selected counter, and returns its count for one gated_job(). */
uint64_t count_job(struct test_case *tc, const struct job *job);
/* The lowest count of a few runs, since interrupts, SMIs and VM exits only add events. */
uint64_t least_count(struct test_case *tc, const struct job *job);
/* The same, but it stops at the first run that gives no more than `expected`. */
uint64_t least_count_down_to(struct test_case *tc, const struct job *job, uint64_t expected);

/* The fewest iterations of spin_loop that are sure to advance the counter. */
uint64_t few_loops(const struct test_case *tc);
/* Whether the event has an exact value. */
bool is_retired_event(const struct test_case *tc);
/* How many events one iteration must cause; 0 if the event has no exact count. */
uint64_t events_per_loop(const struct test_case *tc, const struct workload *work);
/*
 * What a job without intercepts adds, with its edge: a user-level one to a user-only counter, or a
 * kernel-level one in a gated window. For an event with no exact count, "at least 1".
 */
struct range job_events(const struct test_case *tc, const struct job *job);
/* The same, and it leaves the counter selected for user mode, stopped and zeroed. */
struct range calibrate_job(struct test_case *tc, const struct job *job);
struct range range_times(struct range range, uint64_t times);
/*
 * Runs user-level work until a running counter has counted more than `events` since arm(). With
 * a retired event that is one job, and the counter is not read.
 */
void work_past(struct test_case *tc, uint64_t events);
