/*
 * A few small kernel threads, for the tests of contexts. A test's own thread is their scheduler,
 * on each CPU that has called context_cpu_open().
 */
#pragma once

#include "arch/thread.h"
#include "kernel/perfmon/context.h"

#define TASKS_PER_CPU 3

enum task_request { TASK_YIELDS, TASK_SLEEPS, TASK_STOPS, TASK_MOVES, TASK_EXITS };

struct task {
	struct context_task monitored;
	void (*body)(struct task *task);
	void *argument;
	volatile uint64_t switches, preemptions, moves, blocks;
	_Atomic bool stopped, ended;

	/* The scheduler's. */
	struct thread thread;
	struct task *next;
	struct scheduler *home;
	_Atomic unsigned int cpu;
	_Atomic bool woken;
	enum task_request request; /* why it last left the CPU */
};

/* For the scheduling thread. */

/* Forgets this CPU's tasks, in any state. They stay readable until the next task_create(). */
void task_reset_all(void);
/* A stopped task on this CPU. Its body runs with interrupts unmasked. */
struct task *task_create(void (*body)(struct task *task), void *argument);
/* Whether this CPU has a task to run. An interrupt comes when that changes. */
bool task_is_ready(void);
/* Runs the task that has waited longest, until it leaves the CPU. False if none is ready. */
bool task_run_next(void);

/* For any thread, on any CPU. */

/* False unless it is stopped, and no call on its context is under way. */
bool task_continue(struct task *task);
/* Ends its present task_sleep(), or else its next. */
void task_wake(struct task *task);
/* How many IRQ_CALL interrupts this CPU has served. */
uint64_t task_calls_taken(void);
/* That CPU's buffer, allocated from its NUMA domain. */
struct sample_buffer *task_sample_buffer(unsigned int cpu);

/* For the running task. */

void task_yield(void);
/* May end for no reason, so check the condition in a loop. */
void task_sleep(void);
/* Until task_continue(). Meanwhile others may use its context. */
void task_stop(void);
void task_move(unsigned int cpu);
/* One timer tick takes the CPU from it after so long, unless it leaves before. */
void task_set_slice(uint64_t nanoseconds);
/* Halts the CPU until that tick, unless `preemptions` has already passed `before`. */
void task_await_preemption(const struct task *task, uint64_t before);
/* Call before user-mode work: a blocking context that is frozen sleeps here until its restart. */
void task_before_user(void);
