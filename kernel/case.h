/* Running one test's cases on one CPU, so that no fault, hang or storm gets past its case. */
#pragma once

#include "kernel/notes.h"
#include "kernel/target.h"
#include "kernel/test.h"

enum comparison { SHOW_NOTHING, SHOW_NUMBERS, SHOW_BITS, SHOW_TRUTH, SHOW_TRAPS };

struct failure {
	const char *check;
	enum comparison comparison; /* SHOW_NOTHING: a fault, a hang or a storm */
	uint64_t observed, least, most;
	struct phrase detail;
	unsigned int counter;
	enum event_id event;
	enum delivery delivery;
	enum erratum_id erratum;
	struct register_dump registers;
	struct named_value cpu_registers[FRAME_REGISTERS + 2];
	unsigned int cpu_register_count;
};

/* Of all of one test's cases on one CPU. */
struct outcome {
	unsigned int passed, failed, excused, skipped, empty, retries, other_failures;
	uint64_t ran_on, failed_on, skipped_on; /* counters */
	struct phrase skip_reason;
	struct failure failure; /* the first; one with no excuse goes before one with */
	struct notes notes;
};

/* What the boot CPU asks of the others. */
struct assignment {
	const struct target *target;
	const struct test *test;
	const struct cpuset *cpus;
	uint64_t ruled_out; /* counters */
};

/* Once, on the boot CPU, before any other starts. */
void cases_init(void);
/* On each CPU, while the boot CPU waits. */
void cases_init_cpu(void *unused);
/* The events for which the test has a case on this counter. */
uint64_t events_under_test(const struct test *test, const struct counter *counter);
/* Takes a struct assignment. */
void cases_run(void *assignment);
struct outcome *outcome_of(unsigned int cpu);
/* The NMIs that a CPU has taken so far. */
struct tally cases_nmis(unsigned int cpu);

/* Called for each fault of page_fault_provoke(). */
void provoked_fault_set_hook(void (*hook)(const struct frame *frame));

/* For the checks: the case that this run belongs to. */

enum ending { ENDING_OPEN, ENDING_FAILED, ENDING_SKIPPED };

#define DEFERRED_LIMIT 8

struct case_state {
	struct run run;
	enum ending ending;
	uint64_t checks;
	uint64_t watched_since; /* when the watchdog was last set */
	unsigned int renewals;	/* of the watchdog, by checks */
	struct failure failure; /* its detail and erratum are set ahead of any failure */
	struct phrase skip_reason;
	struct deferred {
		void (*undo)(struct run *run, void *context);
		void *context;
	} deferred[DEFERRED_LIMIT];
	unsigned int deferred_count;
	void *scratch;
};

static inline struct case_state *case_of(struct run *run)
{
	return container_of(run, struct case_state, run);
}

/* A case that still makes checks is slow, not hung; but it is not given for ever. */
void case_show_life(struct run *run);
/* Ends the case. `frame` adds the CPU's registers, and may be NULL. */
__attribute__((noreturn)) void case_fail(struct run *run, const char *check,
					 enum comparison comparison, const struct frame *frame);
