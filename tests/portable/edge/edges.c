/* Measures the edges on each CPU, for tests/support/edges.h, and holds them to their bounds. */
#include "tests/support/edges.h"

#include "tests/support/sampling.h"
#include "tests/support/sources.h"

#define RUNS	       8
#define EDGE_LOOPS     8
#define INTERRUPT_RUNS 3
#define EDGE_PERIOD    128
#define LONGEST_LOOPS  (UINT64_C(1) << 17)
/* A run that is this far above the lowest was disturbed, as by an SMI, and shows no edge. */
#define DISTURBED 100

static const char *const edge_names[EDGE_KINDS] = {
	[EDGE_WINDOW] = "a start and stop",
	[EDGE_LEVEL] = "a change of level",
	[EDGE_INTERRUPT] = "an interrupt",
	[EDGE_EXIT] = "an intercepted instruction",
};

static int64_t beyond_work(const struct test_case *tc, const struct job *job, uint64_t count)
{
	return (int64_t)(count - job->loops * events_per_loop(tc, job->work));
}

/*
 * Unless edges blur, a run can only be too high. So a low value among runs that otherwise agree is
 * a lost event, which must not become an allowance.
 */
static struct edge range_of(const struct test_case *tc, const int64_t *runs, unsigned int count)
{
	struct edge edge = { INT64_MAX, 0 };
	int64_t usual = runs[0] == runs[1] ? runs[0] : runs[2];
	unsigned int agreeing = 0;

	for (unsigned int i = 0; i < count; i++) {
		edge.least = MIN(edge.least, runs[i]);
		agreeing += runs[i] == usual;
	}
	if (!edges_may_blur(tc) && count == RUNS && agreeing == count - 1)
		edge.least = usual;
	edge.most = edge.least;
	for (unsigned int i = 0; i < count; i++)
		if (runs[i] - edge.least < DISTURBED)
			edge.most = MAX(edge.most, runs[i]);
	return edge;
}

static struct edge measure_job(struct test_case *tc, unsigned int levels, const struct job *job)
{
	int64_t runs[RUNS];

	select_event(tc, levels);
	for (unsigned int i = 0; i < RUNS; i++)
		runs[i] = beyond_work(tc, job, count_job(tc, job));
	return range_of(tc, runs, RUNS);
}

/* The dearest instruction decides. Returns false if none can be run in user mode. */
static bool measure_exit(struct test_case *tc, struct edge *edge)
{
	int64_t level = edge_cost(tc, EDGE_LEVEL).most;
	bool any = false;

	*edge = (struct edge){ 0, 0 };
	select_event(tc, IN_USER);
	for_each_registered(work, workloads) {
		const struct job *job = JOB(*work, EDGE_LOOPS, LEVEL_USER);
		int64_t exits = EDGE_LOOPS * work->intercepts, excess;

		if (!exits || !workload_suits(tc, work, LEVEL_USER))
			continue;
		excess = beyond_work(
			tc, job,
			least_count_down_to(tc, job,
					    EDGE_LOOPS * events_per_loop(tc, work) + level));
		excess = MAX(excess - level, 0);
		edge->most = MAX(edge->most, DIVIDE_UP(excess, exits));
		any = true;
	}
	return any;
}

static bool is_within(struct edge edge, struct edge bound)
{
	return edge.least >= bound.least && edge.least <= bound.most;
}

/*
 * Measures on the first and the last counter, which are often of different kinds. If only one of
 * them is out of bounds, the counter is at fault and not the edge, and other tests will say so.
 */
static struct edge measure_on_counters(struct test_case *tc, uint64_t counters, enum edge_kind kind)
{
	const struct job *job = kind == EDGE_WINDOW ? KERNEL_JOB(1) : USER_JOB(1);
	unsigned int levels = kind == EDGE_WINDOW ? IN_KERNEL | IN_USER : IN_USER;
	struct edge first, last, bound = edge_bound(tc, kind);

	tc->counter = lowest_bit(counters);
	first = measure_job(tc, levels, job);
	if (count_bits(counters) == 1)
		return first;
	tc->counter = bit_length(counters) - 1;
	last = measure_job(tc, levels, job);
	if (is_within(first, bound) != is_within(last, bound))
		return is_within(first, bound) ? first : last;
	return (struct edge){ MIN(first.least, last.least), MAX(first.most, last.most) };
}

static void print_edge(struct test_case *tc, enum edge_kind kind, struct edge cost)
{
	if (cost.least != cost.most)
		note_fact(tc, "%s added by %s: %ld to %ld events", event_names[tc->event],
			  edge_names[kind], (long)cost.least, (long)cost.most);
	else if (cost.most || tc->event == EVENT_INSTRUCTIONS)
		note_fact(tc, "%s added by %s: %ld events", event_names[tc->event],
			  edge_names[kind], (long)cost.most);
}

static void judge_edge(struct test_case *tc, enum edge_kind kind, struct edge cost)
{
	struct edge bound = edge_bound(tc, kind), ideal = edge_ideal(tc, kind);

	case_detail(tc, "%s adds %ld to %ld %s", edge_names[kind], (long)cost.least,
		    (long)cost.most, event_names[tc->event]);
	expect_at_most(tc, "events that the edge loses", MAX(-cost.least, 0), -bound.least);
	expect_at_most(tc, "events that the edge adds at the least", MAX(cost.least, 0),
		       bound.most);
	if (!erratum_margin(tc, 0))
		prefer_that(tc, "the edge adds just its own instructions, the same each time",
			    is_within(cost, ideal) && cost.least == cost.most);
}

/* All are recorded and printed before a check can end the case. */
static void judge_edges(struct test_case *tc, enum edge_kind kind)
{
	for (unsigned int judging = 0; judging < 2; judging++) {
		for_each_bit(event, RETIRED_EVENTS) {
			tc->event = event;
			if (edge_measured(tc, kind))
				(judging ? judge_edge : print_edge)(tc, kind,
								    *edge_measured(tc, kind));
		}
	}
}

static uint64_t counters_for(struct test_case *tc, enum event_id event)
{
	tc->event = event;
	return pmu_counters_of(tc->pmu, event) & tc->counters;
}

static void need_retired_event(struct test_case *tc)
{
	for_each_bit(event, RETIRED_EVENTS)
		if (counters_for(tc, event))
			return;
	case_skip(tc, "needs an event whose count is known, such as instructions");
}

/* An error that grows with the work is none of the edge, and the counting tests will name it. */
static bool miscounts_work(struct test_case *tc, enum edge_kind kind, struct edge cost)
{
	const struct job *job =
		kind == EDGE_WINDOW ? KERNEL_JOB(SHORT_LOOPS) : USER_JOB(SHORT_LOOPS);
	int64_t growth;

	if (is_within(cost, edge_bound(tc, kind)))
		return false;
	growth = beyond_work(tc, job, least_count(tc, job)) - cost.least;
	return MAX(growth, -growth) > DISTURBED;
}

static void measure_and_judge(struct test_case *tc, enum edge_kind kind)
{
	bool measured = false;

	need_retired_event(tc);
	for_each_bit(event, RETIRED_EVENTS) {
		uint64_t counters = counters_for(tc, event);
		struct edge cost;

		if (!counters)
			continue;
		cost = measure_on_counters(tc, counters, kind);
		if (miscounts_work(tc, kind, cost))
			continue;
		edge_record(tc, kind, cost);
		measured = true;
	}
	if (!measured)
		case_skip(tc, "the counters miscount the work itself");
	tc->counter = NO_COUNTER;
	judge_edges(tc, kind);
}

TEST(edge, window, .rule = "Starting and stopping a counter adds or loses only a few events",
     .ground = GROUND_GROSS, .topic = TOPIC_CONTROL, .covers = "kind:D1",
     .needs = CAN_COUNT | CAN_GATE, .stage = STAGE_EDGES)
{
	measure_and_judge(tc, EDGE_WINDOW);
}

TEST(edge, level,
     .rule = "Entering and leaving user mode adds or loses only a few user-mode events",
     .ground = GROUND_GROSS, .topic = TOPIC_PRIVILEGE, .covers = "kind:H1",
     .needs = CAN_COUNT | CAN_FILTER, .stage = STAGE_EDGES)
{
	measure_and_judge(tc, EDGE_LEVEL);
}

TEST(edge, exit,
     .rule = "An instruction that a hypervisor intercepts adds no more than the entry into "
	     "the guest",
     .ground = GROUND_PEER, .peer = "kvm-unit-tests, x86/pmu.c", .topic = TOPIC_EVENTS,
     .covers = "kind:D5", .needs = CAN_COUNT | CAN_FILTER, .after = "edge.level",
     .stage = STAGE_EDGES)
{
	bool any = false;

	if (!tc->pmu->in_guest)
		case_skip(tc, "no hypervisor is announced");
	for_each_bit(event, BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES)) {
		uint64_t counters = counters_for(tc, event);
		struct edge cost;

		if (!counters)
			continue;
		tc->counter = lowest_bit(counters);
		if (!measure_exit(tc, &cost))
			continue;
		edge_record(tc, EDGE_EXIT, cost);
		print_edge(tc, EDGE_EXIT, cost);
		any = true;
	}
	if (!any)
		case_skip(tc,
			  "no instruction that a hypervisor intercepts can be run in user mode");
	for_each_bit(event, RETIRED_EVENTS) {
		tc->event = event;
		if (edge_measured(tc, EDGE_EXIT))
			expect_at_most(
				tc, "events that an intercepted instruction adds beyond itself",
				edge_measured(tc, EDGE_EXIT)->most, edge_bound(tc, EDGE_EXIT).most);
	}
}

/* One counter overflows and another watches, so that a fault of the wrap is not taken for an edge.
 */
struct interrupt_probe {
	struct recording_listener listener;
	unsigned int source, watcher;
	uint64_t loops;
};

/* Runs a job in which the source overflows. Returns whether the interrupt came in user mode. */
static bool interrupt_job(struct test_case *tc, struct interrupt_probe *probe)
{
	struct recording_listener *listener = &probe->listener;
	uint64_t overflows = listener->overflows, running = BIT(probe->source);
	uint64_t period = MAX(EDGE_PERIOD, tc->pmu->counter[probe->source].min_period);

	if (probe->watcher != NO_COUNTER) {
		tc->counter = probe->watcher;
		select_event(tc, IN_USER);
		running |= BIT(probe->watcher);
	}
	use_counter(tc, probe->source);
	arm_and_record(tc, listener, IN_USER, period);
	tc->pmu->driver->start(tc->pmu, running);
	do_job(tc, USER_JOB(probe->loops));
	if (listener->overflows == overflows && read_counter(tc) >= period) {
		for (uint64_t loops = 16; listener->overflows == overflows; loops *= 2) {
			if (loops > LONGEST_LOOPS)
				case_skip(tc, "the overflow interrupt did not come soon enough");
			do_job(tc, KERNEL_JOB(loops));
		}
	}
	tc->pmu->driver->stop(tc->pmu, running);
	if (listener->overflows == overflows || !listener->user || listener->counted < period)
		return false;
	edge_record_skid(tc, (listener->counted - period) * spin_loop.instructions /
				     MAX(events_per_loop(tc, &spin_loop), 1));
	return true;
}

static void measure_interrupt(struct test_case *tc, struct interrupt_probe *probe,
			      enum event_id event)
{
	int64_t runs[INTERRUPT_RUNS] = { 0 };
	struct edge level, cost;

	for (unsigned int i = 0; i < INTERRUPT_RUNS;) {
		bool came;

		tc->event = event;
		came = interrupt_job(tc, probe);
		tc->event = event;
		if (came && probe->watcher != NO_COUNTER)
			runs[i] = beyond_work(tc, USER_JOB(probe->loops),
					      tc->pmu->driver->read(tc->pmu, probe->watcher));
		if (came)
			i++;
		else if ((probe->loops *= 4) > LONGEST_LOOPS)
			case_skip(tc, "the interrupt skids past the end of every workload");
	}
	if (probe->watcher == NO_COUNTER)
		return;
	level = edge_cost(tc, EDGE_LEVEL);
	cost = range_of(tc, runs, INTERRUPT_RUNS);
	if (edges_may_blur(tc)) {
		/* Any part of what varies may be the interrupt's. */
		cost = (struct edge){ cost.least - level.most, cost.most - level.least };
	} else {
		cost.most -= level.least;
		cost.least = MIN(MAX(cost.least - level.most, MIN(cost.least - level.least, 0)),
				 cost.most);
	}
	/* An overcount that grows with the work hides the edge. */
	if (!erratum_margin(tc, 0))
		edge_record(tc, EDGE_INTERRUPT, cost);
}

TEST(edge, interrupt,
     .rule = "An overflow interrupt adds only a few events to the code that it interrupts",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:D9 kind:F5",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT, .after = "edge.level", .each_delivery = true,
     .stage = STAGE_EDGES)
{
	struct interrupt_probe probe = { .source = lowest_bit(select_all(tc)),
					 .loops = 2 * EDGE_PERIOD };
	bool any = false;

	if (probe.source == NO_COUNTER)
		case_skip(tc, "needs a counter with a known event");
	for_each_bit(event, RETIRED_EVENTS) {
		uint64_t watchers = counters_for(tc, event) & ~BIT(probe.source);

		/* Where an overflow freezes all counters, the watcher would lose the skid. */
		if (!watchers || pmu_feature(tc->pmu, "overflow_freezes"))
			continue;
		/* Its counters miscount the work itself. */
		if (!edge_measured(tc, EDGE_LEVEL))
			continue;
		probe.watcher = lowest_bit(watchers);
		measure_interrupt(tc, &probe, event);
		any = true;
	}
	if (!any) {
		probe.watcher = NO_COUNTER;
		measure_interrupt(tc, &probe, EVENT_INSTRUCTIONS);
	}
	set_counter_listener(tc, NULL);
	tc->counter = NO_COUNTER;
	for_each_bit(event, RETIRED_EVENTS) {
		tc->event = event;
		if (edge_measured(tc, EDGE_INTERRUPT)) {
			judge_edges(tc, EDGE_INTERRUPT);
			return;
		}
	}
	case_skip(tc, "needs a second counter with an exact count, which runs on during the skid");
}
