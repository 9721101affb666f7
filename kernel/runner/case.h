/* Running one case, so that no fault, hang or storm gets past it. */
#pragma once

#include "kernel/runner/test.h"
#include "lib/deferred_format.h"

enum comparison { SHOW_NOTHING, SHOW_NUMBERS, SHOW_BITS, SHOW_TRUTH, SHOW_TRAPS };

struct failure {
	const char *check;
	enum comparison comparison; /* SHOW_NOTHING: a fault, a hang or a storm */
	uint64_t observed, least, most;
	struct deferred_format detail;
	unsigned int counter;
	enum event_id event;
	enum delivery delivery;
	enum erratum_id erratum;
	struct register_dump registers;
	struct named_value cpu_registers[FRAME_REGISTERS + 2];
	unsigned int cpu_register_count;
};

/* Once, on the boot CPU, before any other starts. */
void case_init(void);
/* On each CPU, while the boot CPU waits. */
void case_init_cpu(void);
/* The NMIs that a CPU has taken so far. */
struct irq_stats case_nmis(unsigned int cpu);

/* Called for each fault of page_fault_provoke(). */
void provoked_fault_set_hook(void (*hook)(const struct frame *frame));

enum ending { ENDING_OPEN, ENDING_FAILED, ENDING_SKIPPED };

#define DEFERRED_LIMIT 8

struct case_state {
	struct test_case tc;
	enum ending ending;
	uint64_t checks;
	uint64_t watched_since; /* when the watchdog was last set */
	unsigned int renewals;	/* of the watchdog, by checks */
	struct failure failure; /* its detail and erratum are set ahead of any failure */
	struct deferred_format skip_reason;
	struct deferred {
		void (*undo)(struct test_case *tc, void *context);
		void *context;
	} deferred[DEFERRED_LIMIT];
	unsigned int deferred_count;
	void *scratch;
};

static inline struct case_state *case_state_of(struct test_case *tc)
{
	return container_of(tc, struct case_state, tc);
}

/* Runs the body once, and resets the PMU. The result lasts until this CPU's next attempt. */
struct case_state *case_attempt(const struct test_case *start);
/* A case that still makes checks is slow, not hung; but it is not given for ever. */
void case_show_life(struct test_case *tc);
/* Ends the case. `frame` adds the CPU's registers, and may be NULL. */
__attribute__((noreturn)) void case_fail(struct test_case *tc, const char *check,
					 enum comparison comparison, const struct frame *frame);
