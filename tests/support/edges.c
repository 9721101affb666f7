#include "tests/support/edges.h"

#include "kernel/runner/observer.h"
#include "kernel/runner/target.h"
#include "lib/memory.h"

/* kvm-unit-tests accepts up to 6 too many on AMD; a host's interrupt adds one, at any time. */
#define NOISE		 8
#define NOISE_ONE_IN	 1024
#define OVERCOUNT_ONE_IN 10
/* An edge that a manual lets be imprecise may move by the instructions in a pipeline. */
#define BLUR 32
/* Taking an interrupt and returning from it may each count once in the interrupted mode. */
#define INTERRUPT_ADDS 2

/* In instructions. Where skid varies, a few samples do not show its tail, which is long on Zen. */
#define RARE_SKID 100000

/* One for each PMU on each CPU, since the cores of a machine may differ. */
struct edges {
	const struct pmu *pmu;
	struct edges *next; /* of the same CPU */
	struct edge cost[EVENT_CONDITIONAL_BRANCHES + 1][EDGE_KINDS];
	uint8_t measured[EVENT_CONDITIONAL_BRANCHES + 1]; /* BIT(EDGE_...) */
	bool has_skid, skid_varies;
	uint64_t first_skid;
};

static struct edges *edges_of_cpu[CPU_LIMIT];

static struct edges *find_edges(unsigned int cpu, const struct pmu *pmu)
{
	struct edges *edges = edges_of_cpu[cpu];

	while (edges && edges->pmu != pmu)
		edges = edges->next;
	return edges;
}

/* A rerun gets a copy. One case is rerun at a time. */
static struct edges *edges_of(const struct test_case *tc)
{
	static struct edges copy;
	static unsigned int copied_for;
	struct edges *edges = find_edges(tc->cpu, tc->pmu);

	if (!tc->rerun || !edges)
		return edges;
	if (copied_for != tc->rerun)
		copy = *edges;
	copied_for = tc->rerun;
	return &copy;
}

/* Only the boot CPU may allocate while the others could run. */
static void allocate_edges(const struct test_start *start)
{
	for_each_cpu(cpu, &start->target->cpus) {
		const struct pmu *pmu = start->target->pmu[cpu];
		struct edges *edges;

		if (!pmu || find_edges(cpu, pmu))
			continue;
		edges = memory_alloc(sizeof(*edges), 1, ANY_DOMAIN);
		edges->pmu = pmu;
		edges->next = edges_of_cpu[cpu];
		edges_of_cpu[cpu] = edges;
	}
}

OBSERVER(.test_starts = allocate_edges);

bool edges_may_blur(const struct test_case *tc)
{
	return tc->pmu->io->spaces & (BIT(SPACE_SYSREG) | BIT(SPACE_SBI));
}

static bool has_exact_count(const struct test_case *tc)
{
	return tc->event < EVENT_COUNT && (BIT(tc->event) & RETIRED_EVENTS);
}

static bool overcounts(const struct test_case *tc)
{
	return errata_overcount(tc->pmu, tc->event);
}

static bool exactness_is_promised(const struct test_case *tc)
{
	return (tc->pmu->caps & CAN_COUNT_EXACTLY) && !edges_may_blur(tc) && !overcounts(tc);
}

static int64_t window_adds(const struct test_case *tc)
{
	return tc->event == EVENT_INSTRUCTIONS ? spin_loop.window_adds : 0;
}

struct edge edge_ideal(const struct test_case *tc, enum edge_kind kind)
{
	switch (kind) {
	case EDGE_WINDOW:
		return (struct edge){ window_adds(tc), window_adds(tc) };
	case EDGE_LEVEL:
		return (struct edge){ 0, LEVEL_CHANGE_ADDS };
	case EDGE_INTERRUPT:
		return (struct edge){ 0, INTERRUPT_ADDS };
	default:
		return (struct edge){ 0, 0 };
	}
}

/* AMD counts each entry into a guest as an instruction and a branch. */
static bool counts_guest_entries(const struct test_case *tc)
{
	return tc->pmu->in_guest && !(tc->pmu->caps & CAN_COUNT_EXACTLY) &&
	       tc->event != EVENT_CONDITIONAL_BRANCHES;
}

struct edge edge_bound(const struct test_case *tc, enum edge_kind kind)
{
	struct edge bound = edge_ideal(tc, kind);

	if (kind == EDGE_EXIT) {
		bound.most = counts_guest_entries(tc) + 2 * overcounts(tc);
	} else if (edges_may_blur(tc)) {
		bound = (struct edge){ -BLUR, bound.most + BLUR };
	} else if (overcounts(tc)) {
		bound = (struct edge){ 0, bound.most + 2 * NOISE };
	} else if (!exactness_is_promised(tc)) {
		bound.least = 0;
		if (kind != EDGE_INTERRUPT || counts_guest_entries(tc))
			bound.most += NOISE;
	}
	return bound;
}

const struct edge *edge_measured(const struct test_case *tc, enum edge_kind kind)
{
	const struct edges *edges = edges_of(tc);

	if (!edges || !has_exact_count(tc) || !(edges->measured[tc->event] & BIT(kind)))
		return NULL;
	return &edges->cost[tc->event][kind];
}

void edge_record(struct test_case *tc, enum edge_kind kind, struct edge cost)
{
	struct edges *edges = edges_of(tc);
	const struct edge *kept = edge_measured(tc, kind);

	if (kept && !tc->rerun)
		cost = (struct edge){ MIN(cost.least, kept->least), MAX(cost.most, kept->most) };
	edges->cost[tc->event][kind] = cost;
	edges->measured[tc->event] |= BIT(kind);
}

static uint64_t spread_of(const struct test_case *tc, enum edge_kind kind)
{
	const struct edge *cost = edge_measured(tc, kind);

	return cost ? MIN(cost->most - cost->least, 2 * BLUR) : 0;
}

struct edge edge_cost(const struct test_case *tc, enum edge_kind kind)
{
	struct edge cost, bound = edge_bound(tc, kind);

	if (!has_exact_count(tc))
		return (struct edge){ 0, 0 };
	if (edge_measured(tc, kind))
		cost = *edge_measured(tc, kind);
	else
		cost = kind == EDGE_EXIT ? bound : edge_ideal(tc, kind);
	/* Arm's example of a reasonable inaccuracy: an interrupt drops a branch, too rarely to see.
	 */
	if (kind == EDGE_INTERRUPT && edges_may_blur(tc) && tc->event != EVENT_INSTRUCTIONS)
		cost.least = MIN(cost.least, -1);
	/* A handler changes level, stops and starts. A few runs need not show how much that varies.
	 */
	if (kind == EDGE_INTERRUPT && edges_may_blur(tc)) {
		int64_t spread = (int64_t)(spread_of(tc, EDGE_LEVEL) + spread_of(tc, EDGE_WINDOW));

		if (spread)
			cost = (struct edge){ MIN(cost.least, -spread), MAX(cost.most, spread) };
	}
	cost.least = MIN(MAX(cost.least, bound.least), bound.most);
	cost.most = MIN(MAX(cost.most, bound.least), bound.most);
	/* An interrupt may come in a mode that is not counted, and an exit may not happen. */
	if (kind == EDGE_INTERRUPT || kind == EDGE_EXIT)
		return (struct edge){ MIN(cost.least, 0), MAX(cost.most, 0) };
	return cost;
}

static uint64_t add_signed(uint64_t value, int64_t added)
{
	return added < 0 && value < (uint64_t)-added ? 0 : value + added;
}

struct range edge_add(const struct test_case *tc, struct range range, enum edge_kind kind,
		      uint64_t times)
{
	struct edge cost = edge_cost(tc, kind);

	if (range.most == UINT64_MAX)
		return range;
	/* An overcount need not happen every time. */
	if (overcounts(tc))
		cost.least = MIN(cost.least, 0);
	return (struct range){ add_signed(range.least, cost.least * (int64_t)times),
			       add_signed(range.most, cost.most * (int64_t)times) };
}

bool counts_are_steady(const struct test_case *tc)
{
	return edge_measured(tc, EDGE_LEVEL) && !overcounts(tc) && !spread_of(tc, EDGE_LEVEL) &&
	       !spread_of(tc, EDGE_WINDOW);
}

uint64_t count_shortfall(const struct test_case *tc)
{
	struct edge window = edge_cost(tc, EDGE_WINDOW), level = edge_cost(tc, EDGE_LEVEL);
	int64_t ideal = window_adds(tc);
	uint64_t seen;

	if (!edges_may_blur(tc) || !has_exact_count(tc))
		return 0;
	seen = MAX(window.most - ideal, ideal - window.least) + spread_of(tc, EDGE_LEVEL) +
	       MAX(-level.least, 0) + MAX(level.most - LEVEL_CHANGE_ADDS, 0);
	/* A few runs need not have shown the extremes. */
	return seen ? NOISE + seen : 0;
}

uint64_t erratum_margin(const struct test_case *tc, uint64_t expected)
{
	return overcounts(tc) ? 2 * NOISE + expected / OVERCOUNT_ONE_IN : 0;
}

uint64_t count_noise(const struct test_case *tc, uint64_t expected)
{
	uint64_t noise = MAX(NOISE, count_shortfall(tc)) + erratum_margin(tc, expected);

	/* Interrupts of a host, which such a PMU counts, come more often in a longer run. */
	if (!(tc->pmu->caps & CAN_COUNT_EXACTLY))
		noise += expected / NOISE_ONE_IN;
	return noise;
}

uint64_t certain_events(const struct test_case *tc, struct range range)
{
	return range.least - MIN(range.least, count_shortfall(tc));
}

void expect_small_miss(struct test_case *tc, const char *what, uint64_t observed,
		       struct range range)
{
	/* An error that grows with the work need not come back by the same amount. */
	if (exactness_is_promised(tc) && counts_are_steady(tc) && case_miss_recurs(tc, 0))
		expect_between(tc, what, observed, range.least, range.most);
	prefer_between(tc, what, observed, range.least, range.most);
}

/* `range` is what an exact machine gives, and `tolerated` is what does not fail. */
static bool judge(struct test_case *tc, const char *what, uint64_t observed, struct range range,
		  struct range tolerated)
{
	bool missed = observed < range.least || observed > range.most;

	if (missed && observed >= tolerated.least && observed <= tolerated.most)
		expect_small_miss(tc, what, observed, range);
	else
		expect_between(tc, what, observed, range.least, range.most);
	return !missed;
}

void expect_events(struct test_case *tc, const char *what, uint64_t observed, struct range range)
{
	struct range tolerated = range;

	if (range.most && range.most != UINT64_MAX && has_exact_count(tc)) {
		tolerated.least = certain_events(tc, range);
		tolerated.most += count_noise(tc, range.most);
		range.most += erratum_margin(tc, range.most);
	}
	judge(tc, what, observed, range, tolerated);
}

void expect_count(struct test_case *tc, const char *what, uint64_t observed, struct range range)
{
	if (range.most)
		range = edge_add(tc, range, EDGE_INTERRUPT, tc->interrupts->taken);
	expect_events(tc, what, observed, range);
}

bool expect_difference(struct test_case *tc, const char *what, int64_t observed, struct range range,
		       enum edge_kind kind)
{
	uint64_t above = has_exact_count(tc) ? MAX(NOISE, count_shortfall(tc)) : 0;
	/* On a noisy machine, every run of the count that is subtracted may have been too high. */
	uint64_t below = counts_are_steady(tc) ? count_shortfall(tc) : above;

	range.least -= MIN(range.least, spread_of(tc, kind) + erratum_margin(tc, range.least));
	range.most += spread_of(tc, kind) + erratum_margin(tc, range.most);
	/* The report has no negative numbers, so a fall is shown as a rise of 0. */
	if (observed < 0 &&
	    (uint64_t)-observed > below + spread_of(tc, kind) + erratum_margin(tc, 0))
		expect_at_least(tc, what, 0, MAX(range.least, 1));
	return judge(tc, what, MAX(observed, 0), range,
		     (struct range){ range.least - MIN(range.least, below), range.most + above });
}

void expect_with_edge(struct test_case *tc, const char *what, uint64_t observed, uint64_t work,
		      enum edge_kind kind)
{
	struct edge bound = edge_bound(tc, kind);
	struct range usual = edge_add(tc, (struct range){ work, work }, kind, 1);
	uint64_t margin = erratum_margin(tc, work);

	expect_between(tc, what, observed, add_signed(work, bound.least),
		       work + bound.most + margin);
	prefer_between(tc, what, observed, usual.least, usual.most + margin);
}

void edge_record_skid(struct test_case *tc, uint64_t instructions)
{
	struct edges *edges = edges_of(tc);

	if (tc->rerun)
		return;
	if (!edges->has_skid)
		edges->first_skid = instructions;
	edges->has_skid = true;
	/* Even a constant skid may wait for the end of an iteration. */
	if (instructions > edges->first_skid + NOISE || edges->first_skid > instructions + NOISE)
		edges->skid_varies = true;
	tc->pmu->longest_skid = MAX(tc->pmu->longest_skid, instructions);
}

uint64_t edge_skid_allowance(const struct test_case *tc)
{
	return MAX(case_skid_allowance(tc),
		   find_edges(tc->cpu, tc->pmu)->skid_varies ? RARE_SKID : 0);
}

uint64_t edge_longest_skid(const struct test_case *tc)
{
	return tc->pmu->longest_skid;
}
