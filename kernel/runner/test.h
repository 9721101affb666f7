/* How to register a built-in test, and what its body can call. */
#pragma once

#include "drivers/pmu/errata.h"
#include "drivers/pmu/irq.h"
#include "lib/cpuset.h"
#include "lib/random.h"

enum scope {
	SCOPE_EACH_CPU, /* at the same time, unless CPUs count each other's work */
	SCOPE_IN_TURN,	/* each CPU, never two at once */
	SCOPE_ONE_CPU,
	SCOPE_TOGETHER, /* one case on all CPUs at once; see case_barrier() */
};

enum stage {
	STAGE_FOUNDATION = -4, /* every later test depends on it */
	STAGE_ISOLATION,       /* if it fails, later tests run on one CPU at a time */
	STAGE_EDGES,	       /* it measures for later tests, so it runs whatever run= says */
	STAGE_EXACTNESS,       /* as STAGE_FOUNDATION, but it needs the isolation test's answer */
	STAGE_NORMAL,
	STAGE_LAST,    /* may upset the machine, or takes long; for "kernel", after every PMU */
	STAGE_CLOSING, /* judges what all the other tests of its PMU have left */
};

/* Why a miss in one of the test's expect_...() checks may fail a machine. */
enum ground {
	GROUND_UNSTATED, /* the kernel refuses to start */
	GROUND_MANUAL,	 /* the vendor's manual promises it */
	GROUND_PEER,	 /* a suite that runs on silicon asserts the same, as tightly */
	GROUND_GROSS,	 /* no tool could use such a counter, as when events are lost */
	GROUND_NONE,	 /* a miss is a deviation, and ends the case */
};

struct test_case;

struct test {
	const char *name; /* area.case; the runner puts the PMU in front */
	void (*body)(struct test_case *tc);
	const char *file;
	unsigned int line;

	const char *rule; /* one sentence */
	enum ground ground;
	const char *peer; /* for GROUND_PEER, such as "kvm-unit-tests, x86/pmu.c" */
	enum topic topic;
	const char *manual; /* in place of the driver's reference for the topic */
	const char *covers; /* ids in docs/reference/coverage.md, such as "kind:C1 peer:C18" */

	/*
	 * Comma-separated globs of PMU names. "intel" includes "model.intel"; "kernel" runs the
	 * test without a PMU. NULL: every PMU whose driver can have all of `needs`.
	 *
	 * Here and in `after`, the kernel refuses to start if an entry matches nothing. Outside an
	 * architecture's folders, write an entry that only it has as "x86_64:intel".
	 */
	const char *pmus;
	uint64_t needs;		   /* CAN_... With CAN_INTERRUPT, the runner routes the interrupt */
	const char *feature;	   /* one that the PMU must list */
	unsigned int min_counters; /* usable ones */
	unsigned int min_cpus;
	bool judges_cpus; /* it depends on which CPUs start, so a rerun keeps cpus= as given */
	/*
	 * Comma-separated globs of other tests' area.case, which then run earlier. If a counter
	 * fails one of them and then this test, the report says that the second failure follows.
	 */
	const char *after;
	bool finds_dead; /* a counter that fails it is dead, so dependent tests leave it out */

	/* Without either of the first two, there is one case on each CPU. */
	uint64_t each_counter_of; /* BIT(EVENT_...): a case for each of these on each counter */
	bool each_counter;	  /* a case for each counter, with its steadiest event */
	uint64_t except_counters; /* those that get no case of their own */
	bool each_delivery;	  /* repeat each case with an NMI, if the PMU has CAN_NMI */
	enum scope scope;
	enum stage stage;

	bool provokes_unknown_nmi; /* on hardware: announced, and skipped by unknown-nmi=avoid */
	bool (*wanted)(void);	   /* if given, the test exists only when this says so */
	bool ignores_run_option;   /* it runs whenever `wanted` says so, whatever run= says */
	bool mandatory;		   /* skip= and xfail= do not apply to it either */
};

DECLARE_REGISTRY(tests, struct test);

#define TEST(area, id, ...)                                           \
	static void area##_##id(struct test_case *tc);                \
	REGISTER(tests, (&(const struct test){ .name = #area "." #id, \
					       .body = area##_##id,   \
					       .file = __FILE__,      \
					       .line = __LINE__,      \
					       __VA_ARGS__ }));       \
	static void area##_##id(struct test_case *tc)

#define SCRATCH_SIZE (32 * KIB)

/* One case: a test on one CPU, and perhaps one counter. It starts from a reset PMU. */
struct test_case {
	const struct test *test;
	struct pmu *pmu; /* NULL for "kernel" */
	unsigned int cpu;
	uint64_t counters; /* the usable ones that this attempt may use */
	/*
	 * The counter and event under test, which a failure names; NO_COUNTER and EVENT_COUNT
	 * without each_counter. A body that loops over counters itself may set them.
	 */
	unsigned int counter;
	enum event_id event;
	enum delivery delivery;
	volatile struct pmu_irq *interrupts;
	struct random random; /* from the seed, the test, the CPU and the case */

	/* The CPUs that take part, and this one's place among them. */
	const struct cpuset *cpus;
	unsigned int rank, ranks;

	/*
	 * 0, or a new number each time that a failed case is run again for its steps. Its reads may
	 * then be falsified, so it must leave nothing for later tests.
	 */
	unsigned int rerun;

	/* For case_miss_recurs(). It is carried from one attempt to the next. */
	struct recurring_miss {
		uint64_t check, amount;
		unsigned int sightings;
	} miss;
};

#define NO_COUNTER COUNTER_LIMIT

/*
 * Checks. The first that fails ends the case, and the run goes on with the next. A case that
 * neither checks nor skips is an error. `what` names the value, and must last. Not for handlers.
 */
void expect_equal(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected);
/* The same, shown in hexadecimal. */
void expect_bits(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected);
void expect_between(struct test_case *tc, const char *what, uint64_t observed, uint64_t least,
		    uint64_t most);
void expect_at_least(struct test_case *tc, const char *what, uint64_t observed, uint64_t least);
void expect_at_most(struct test_case *tc, const char *what, uint64_t observed, uint64_t most);
/* `what` is a statement, such as "the overflow flag is set". */
void expect_that(struct test_case *tc, const char *what, bool holds);
void expect_trap(struct test_case *tc, const char *what, enum trap observed, enum trap expected);

/*
 * Checks of what no ground promises. A miss is printed as a deviation, and the case goes on; with
 * strict=on it fails as above. Each returns whether the check held.
 */
bool prefer_equal(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected);
bool prefer_bits(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected);
bool prefer_between(struct test_case *tc, const char *what, uint64_t observed, uint64_t least,
		    uint64_t most);
bool prefer_that(struct test_case *tc, const char *what, bool holds);
bool prefer_trap(struct test_case *tc, const char *what, enum trap observed, enum trap expected);

/*
 * Tells a fault from noise, for a small miss of the coming check. The runner repeats the case for
 * as long as its first such miss comes again, by the same amount. True at the fourth sighting;
 * never for SCOPE_TOGETHER.
 */
bool case_miss_recurs(struct test_case *tc, uint64_t amount);

/* The formats below are printed later, so each %s must name a string that lasts. */

/* Ends the case as skipped, whatever it has checked so far. */
__attribute__((noreturn))
PRINTF(2, 3) void case_skip(struct test_case *tc, const char *format, ...);
/* Says which step the next checks belong to. Cheap enough for any loop. */
PRINTF(2, 3) void case_detail(struct test_case *tc, const char *format, ...);
/* From here on, if this PMU has the erratum, a failure is a TODO that names it. */
void expect_erratum(struct test_case *tc, enum erratum_id erratum);

/*
 * Notes for the report. Each is merged over CPUs and cases, so that the report does not grow with
 * them. kernel/runner/notes.h gives the limits; the report says when a test exceeds one.
 */

/* States a legal choice that the machine made. Equal facts are printed once. */
PRINTF(2, 3) void note_fact(struct test_case *tc, const char *format, ...);
/* Printed as "title: least to greatest unit". */
void note_measurement(struct test_case *tc, const char *title, uint64_t value, const char *unit);
/* Printed as "title: sum". */
void note_sum(struct test_case *tc, const char *title, uint64_t value);
void note_histogram(struct test_case *tc, const char *title, uint64_t value);
/* Adds a step. The report shows the steps of the CPU that failed, or of the first with any. */
PRINTF(3, 4) void note_timeline(struct test_case *tc, const char *title, const char *format, ...);
bool note_timeline_is_empty(const struct test_case *tc);

/*
 * Runs when the case ends, however it ends, before the PMU is reset; the latest first. Interrupts
 * are masked and the body's stack is gone by then, so `context` must not point into it. A second
 * call with the same arguments does nothing.
 */
void case_defer(struct test_case *tc, void (*undo)(struct test_case *tc, void *context),
		void *context);
/* Memory of this CPU's own, page-aligned and zeroed at each call; at most SCRATCH_SIZE. */
void *case_scratch(struct test_case *tc, size_t size);
/* Gives a long case a fresh watchdog period, and room for this many more interrupts. */
void case_extend(struct test_case *tc, uint64_t interrupts);
/* How many instructions to wait for a pending interrupt before it counts as lost. */
uint64_t case_skid_allowance(const struct test_case *tc);
/* Works for that long with interrupts on, so that one which is on its way arrives. */
void case_drain(struct test_case *tc);
/* Sleeps with interrupts on until `done` (if given) or the time is up. Returns whether it is done.
 */
bool case_sleep(struct test_case *tc, uint64_t nanoseconds, bool (*done)(void *context),
		void *context);
/* How long to sleep for an interrupt that is due. It is short once several have been lost. */
uint64_t case_patience(const struct test_case *tc);
/* Call it before such a wait. No SMI from then on excuses a lost interrupt. */
void case_wait_begins(struct test_case *tc);
/* Call it after the wait. */
void case_wait_ended(struct test_case *tc, bool interrupt_came);
/*
 * For a case that is too long to repeat: whether an SMI has come since the last call. After the
 * first call, the runner leaves SMIs to the case.
 */
bool case_smi_came(struct test_case *tc);

/* For SCOPE_TOGETHER. */

#define SHARED_SIZE (64 * KIB)

/* The same memory on every CPU, zeroed before the test. */
void *case_shared(struct test_case *tc);
/* Sleeps until every CPU has come here. If one has left the case instead, this one skips. */
void case_barrier(struct test_case *tc);
