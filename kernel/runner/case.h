/* Runs one case, so that no exception, trap, hang or interrupt storm in it ends the run. */
#pragma once

#include "kernel/runner/result.h"

/* Call it on each CPU, while the boot CPU waits. */
void case_init_cpu(void);
/* The NMIs that a CPU has taken so far. */
struct irq_stats case_nmis(unsigned int cpu);

/*
 * Fails the case that this CPU is running, and then does not return. Otherwise it returns true for
 * the page fault of page_fault_provoke(), and false for an exception outside any case.
 */
bool case_handle_exception(const struct frame *frame, const struct exception *exception);
/* Fails the case that this CPU is running. It returns only if there is none. */
void case_handle_io_error(const struct io_error *error);
/* The hook is called for each page fault of page_fault_provoke(). */
void case_set_page_fault_hook(void (*hook)(const struct frame *frame));

enum case_status { CASE_OK, CASE_FAILED, CASE_SKIPPED };

#define CLEANUP_LIMIT	     8
#define SIGHTINGS_OF_A_FAULT 4 /* for case_miss_recurs() */

struct case_state {
	struct test_case tc;
	enum case_status status;
	uint64_t checks;
	uint64_t watched_since; /* when the watchdog was last set */
	unsigned int renewals;	/* how often checks have restarted the watchdog */
	struct failure failure; /* its detail and erratum are set ahead of any failure */
	struct deferred_format skip_reason;
	/* From case_defer(). */
	struct cleanup {
		void (*undo)(struct test_case *tc, void *context);
		void *context;
	} cleanup[CLEANUP_LIMIT];
	unsigned int cleanup_count;
	void *scratch;
	bool deviated, lost_interrupt;
	bool smi_before_wait;
	bool saw_miss;	   /* the one in tc.miss */
	bool watches_smis; /* it has called case_smi_came() */
	bool smi_unseen;   /* the failed counter would have counted an SMI, and nothing tells of one
			    */
	uint64_t smis;	   /* the count at its start, or at the last such call */
};

static inline struct case_state *case_state_of(struct test_case *tc)
{
	return container_of(tc, struct case_state, tc);
}

/*
 * Runs the body once, and resets the PMU. The result lasts until this CPU's next attempt. With
 * `suspect`, a failure follows an earlier one, so the case is given less time.
 */
struct case_state *case_attempt(const struct test_case *start, bool suspect);
/* Whether an SMI has come since the attempt began, which the case did not allow for itself. */
bool case_was_disturbed(const struct case_state *state);
/* A case that still makes checks is slow, not hung. This works a limited number of times. */
void case_renew_watchdog(struct test_case *tc);
/* Ends the case. `frame` adds the CPU's registers, and may be NULL. */
__attribute__((noreturn)) void case_fail(struct test_case *tc, const char *check,
					 enum comparison comparison, const struct frame *frame);
