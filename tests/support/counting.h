/* Steps that counting tests share. Each acts on run->counter and run->event. */
#pragma once

#include "kernel/test.h"

/* Long enough to tell from any overhead, short enough that few runs are disturbed. */
#define SHORT_LOOPS 1000

#define JOB(work, loops, level) (&(const struct job){ &(work), loops, level })
/* With a user-only filter, the test's own register steps are not counted. */
#define USER_JOB(loops)	  JOB(spin_loop, loops, LEVEL_USER)
#define KERNEL_JOB(loops) JOB(spin_loop, loops, LEVEL_KERNEL)

/* What a count may be. */
struct span {
	uint64_t least, most;
};

/* Makes counter n the one under test, with its steadiest event. False if it has none. */
bool use_counter(struct run *run, unsigned int n);
/* Selects the event at these levels, with no interrupt, and zeroes the counter. */
void select_event(struct run *run, unsigned int levels);
void start_counter(struct run *run);
void stop_counter(struct run *run);
uint64_t read_counter(struct run *run);
/* Only the work: no PMU register is touched. */
void do_job(struct run *run, const struct job *job);
/* The work between the two writes of the gate, or between start() and stop(). */
void gated_job(struct run *run, uint64_t counters, const struct job *job);
/* One gated run of a selected counter, from zero. */
uint64_t count_job(struct run *run, const struct job *job);
/* The least of a few: interrupts, SMIs and exits from a guest only add events. */
uint64_t least_count(struct run *run, const struct job *job);
/* The same, but a run that gives no more than `expected` needs no other. */
uint64_t least_count_down_to(struct run *run, const struct job *job, uint64_t expected);

/* The shortest spin_loop that is sure to move the counter. */
uint64_t few_loops(const struct run *run);
/* Whether the event has an exact value. */
bool is_retired_event(const struct run *run);
/* How many of the event one loop must cause; 0 where there is no such number. */
uint64_t events_per_loop(const struct run *run, const struct workload *work);
/* How far above `expected` an erratum may put even the least of many runs; usually 0. */
uint64_t overcount(const struct run *run, uint64_t expected);
/* How far above `expected` a single healthy run may read. 0 with CAN_COUNT_EXACTLY. */
uint64_t count_noise(const struct run *run, uint64_t expected);
/*
 * What a user-level job adds to a user-only counter: measured for a retired event (and checked
 * against the job's length), else "at least 1". Uses the counter, and leaves it selected for
 * user mode, stopped and zeroed.
 */
struct span calibrate_job(struct run *run, const struct job *job);
struct span span_times(struct span span, uint64_t times);
/* Allows for count_noise(), and for one more event for each interrupt taken in this case. */
void expect_count(struct run *run, const char *what, uint64_t observed, struct span span);
/*
 * Runs user-level work until a running counter has counted more than `events` since arm(). With
 * a retired event that is one job, and the counter is not read.
 */
void work_past(struct run *run, uint64_t events);

/* Single register steps, with CAN_STEP. A step that traps fails the case. */

struct knob knob_of(struct run *run, enum control control);
bool has_control(struct run *run, enum control control);
void turn(struct run *run, enum control control, bool on);
bool is_on(struct run *run, enum control control);
uint64_t counter_mask(const struct run *run);
/* The counter's register itself, at the driver's own address. */
uint64_t read_value(struct run *run);
/* Returns what the counter must now hold, which a narrow write makes differ from `value`. */
uint64_t write_value(struct run *run, uint64_t value);
/* The same two, at any of its addresses. */
uint64_t read_alias(struct run *run, const struct alias *alias);
uint64_t write_alias(struct run *run, const struct alias *alias, uint64_t value);
/* Those that nothing but the test may change: a status also reports the machine's own affairs. */
uint64_t steady_bits(const struct run *run, const struct pmu_register *described);
/* Every control register still reads as in `before`, which follows pmu->described. */
void expect_controls_kept(struct run *run, const uint64_t *before, const char *what);
