/*
 * What the edges of a measurement cost on this CPU, and the allowances that follow from that. The
 * tests in tests/portable/edge/ measure them before all others, whatever run= says. No other test
 * keeps a constant for an edge or for skid. docs/reference/verdicts.md gives the bounds.
 */
#pragma once

#include "kernel/runner/test.h"

enum edge_kind {
	EDGE_WINDOW,	/* the two writes around a kernel loop, with all levels counted */
	EDGE_LEVEL,	/* entering user mode and leaving it, on a user-only counter */
	EDGE_INTERRUPT, /* an interrupt of user code, on a user-only counter */
	EDGE_EXIT,	/* an intercepted instruction, beyond its own count */
	EDGE_KINDS
};

/* The events that one edge adds, inclusive. A negative number is charged to the other side. */
struct edge {
	int64_t least, most;
};

/* In instructions: an interrupt that is this late is lost. It is twice the longest host tick seen.
 */
#define SKID_LIMIT 8000000

/* The values that a count may have, inclusive. */
struct range {
	uint64_t least, most;
};

/*
 * The events that one such edge adds to a count of tc->event. It never exceeds
 * edge_bound(), so a broken edge excuses nothing. For an event with no exact count, it is 0.
 */
struct edge edge_cost(const struct test_case *tc, enum edge_kind kind);
/* The most that a healthy machine's edge costs. */
struct edge edge_bound(const struct test_case *tc, enum edge_kind kind);
/* What the edge costs on a machine that counts just the instructions that ran. */
struct edge edge_ideal(const struct test_case *tc, enum edge_kind kind);
/* Adds that many edges to a range. */
struct range edge_add(const struct test_case *tc, struct range range, enum edge_kind kind,
		      uint64_t times);
/* For tests/portable/edge/: adds a measured cost for tc->event. */
void edge_record(struct test_case *tc, enum edge_kind kind, struct edge cost);
/* All that was recorded, whether or not it is within the bound. NULL if nothing was. */
const struct edge *edge_measured(const struct test_case *tc, enum edge_kind kind);
/* Whether the manual lets a start, a stop or a change of level act a few events early or late. */
bool edges_may_blur(const struct test_case *tc);

/* How far above `expected` an erratum may put even the least of many runs; usually 0. */
uint64_t erratum_margin(const struct test_case *tc, uint64_t expected);
/* How far above `expected` one run may read before that is a failure and not a deviation. */
uint64_t count_noise(const struct test_case *tc, uint64_t expected);
/* The same below. It is 0 unless the PMU's manual allows blurred edges, and they were seen. */
uint64_t count_shortfall(const struct test_case *tc);
/* The events that are certain to be counted, such as for placing a wrap. */
uint64_t certain_events(const struct test_case *tc, struct range range);
/* Whether the edges were measured, and each cost the same every time. */
bool counts_are_steady(const struct test_case *tc);

/*
 * Judges a count of tc->event against a range that includes its edges. A miss within count_noise()
 * or count_shortfall() is a deviation, and a greater one fails. Where the manual promises exact
 * counts, a small excess also fails if it comes back each time that the case is repeated. A range
 * of 0 to 0 is for a counter that must not run, and allows nothing.
 */
void expect_events(struct test_case *tc, const char *what, uint64_t observed, struct range range);
/* For a caller that has found the miss to be within those limits. */
void expect_small_miss(struct test_case *tc, const char *what, uint64_t observed,
		       struct range range);
/* As expect_events(), after adding an edge for each PMU interrupt taken in this case. */
void expect_count(struct test_case *tc, const char *what, uint64_t observed, struct range range);
/*
 * Judges the difference of two counts that are each the least of several runs, and that each have
 * one edge of that kind. The tolerance does not grow with the work. Returns whether it was in
 * range.
 */
bool expect_difference(struct test_case *tc, const char *what, int64_t observed, struct range range,
		       enum edge_kind kind);

/*
 * Judges the least of several counts of `work` events and one edge. It fails outside edge_bound(),
 * and is a deviation outside edge_cost().
 */
void expect_with_edge(struct test_case *tc, const char *what, uint64_t observed, uint64_t work,
		      enum edge_kind kind);

/*
 * Records how many instructions after its cause an interrupt came.
 */
void edge_record_skid(struct test_case *tc, uint64_t instructions);
/* The longest skid seen on this CPU so far, in instructions. A longer one may still come. */
uint64_t edge_longest_skid(const struct test_case *tc);
/* How many instructions to wait before concluding that no interrupt is on its way. */
uint64_t edge_skid_allowance(const struct test_case *tc);
