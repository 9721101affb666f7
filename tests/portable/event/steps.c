#include "tests/portable/event/steps.h"

#include "kernel/cpus.h"

#define REPEATS 4
/* Intel's CPUID leaf 0x1A. A CPU that has only big cores may report no type. */
#define CORE_TYPE     BITS(31, 24)
#define CORE_TYPE_BIG 0x40

struct event_misses {
	uint64_t checks;
	unsigned int events;
	const struct listed_event *latest;

	/* The first. */
	unsigned int index, counter;
	const char *what;
	uint64_t observed, least, most;
};

/* A fixed counter that the list names counts its one event, whatever the code. */
static bool try_select(struct event_case *ec, unsigned int n, unsigned int levels, bool interrupt)
{
	struct pmu *pmu = ec->tc->pmu;
	uint64_t events = pmu->counter[n].events;
	bool is_fixed = events && !(events & BIT(EVENT_RAW)) && ec->event->counters == BIT(n);

	return pmu->driver->select(pmu, n,
				   &(struct event_spec){ is_fixed ? lowest_bit(events) : EVENT_RAW,
							 ec->event->code, levels, interrupt });
}

static reg_t extra_register(const struct event_case *ec)
{
	const struct pmu_driver *driver = ec->tc->pmu->driver;

	return driver->extra_register ? driver->extra_register(ec->event->msr) : 0;
}

/* Returns NULL, or why this CPU cannot count the event. */
static const char *set_up(struct event_case *ec)
{
	const struct listed_event *event = ec->event;
	struct test_case *tc = ec->tc;
	uint64_t core = field_get(CORE_TYPE, cpus_identity(tc->cpu)->core_type);
	uint64_t allowed = tc->counters & (event->counters ? event->counters : UINT64_MAX);

	if (event->core && event->core != (core ? core : CORE_TYPE_BIG))
		return "it is for another kind of core";
	if (!allowed)
		return "no counter that may count it is free";
	for_each_bit(n, allowed)
		if (try_select(ec, n, IN_USER, false))
			ec->counters |= BIT(n);
	if (!ec->counters)
		return "no counter takes its code";
	if (event->msr && !extra_register(ec))
		return "its extra register is not one of this PMU's";
	if (event->msr && pmu_try_write(tc->pmu, extra_register(ec), event->msr_value) != TRAP_NONE)
		return "the write of its extra register traps";
	return NULL;
}

bool event_case_open(struct event_case *ec, struct test_case *tc, unsigned int index)
{
	struct event_findings *found = &event_findings_of(tc)[index];
	const char *why_not;

	*ec = (struct event_case){ tc, &events_under_test.event[index], found,
				   .kind = &found->kind[event_kind_of(tc)] };
	case_extend(tc, 0);
	case_detail(tc, "event %s, code 0x%lx", ec->event->name, ec->event->code);
	why_not = set_up(ec);
	if (why_not)
		found->not_tried = why_not;
	return !why_not;
}

void event_case_close(struct event_case *ec)
{
	if (ec->event->msr)
		pmu_write(ec->tc->pmu, extra_register(ec), 0);
}

bool event_expect(struct event_case *ec, const char *what, uint64_t observed, uint64_t least,
		  uint64_t most)
{
	struct event_misses *misses = ec->misses;
	struct test_case *tc = ec->tc;

	misses->checks++;
	if (observed >= least && observed <= most)
		return true;
	if (!ec->found->fault) {
		ec->found->fault = what;
		ec->found->fault_cpu = tc->cpu;
		ec->found->fault_counter = tc->counter;
	}
	if (!misses->events)
		*misses = (struct event_misses){ .index = ec->event - events_under_test.event,
						 .counter = tc->counter,
						 .what = what,
						 .observed = observed,
						 .least = least,
						 .most = most };
	misses->events += misses->latest != ec->event;
	misses->latest = ec->event;
	return false;
}

static void report_first_miss(struct test_case *tc, const struct event_misses *misses)
{
	struct event_case ec;

	/* The failure shows the registers, so they should hold this event. */
	if (event_case_open(&ec, tc, misses->index))
		event_select(&ec, misses->counter, IN_USER, false);
	case_detail(tc, "event %s, code 0x%lx; events that fail this test: %u", ec.event->name,
		    ec.event->code, misses->events);
	expect_between(tc, misses->what, misses->observed, misses->least, misses->most);
}

void event_check_each(struct test_case *tc, void (*check)(struct event_case *ec), const char *idle)
{
	struct event_misses misses = { 0 };
	struct event_case ec;

	for (unsigned int i = 0; i < events_under_test.events; i++) {
		event_show_progress(tc, i);
		if (!event_case_open(&ec, tc, i))
			continue;
		ec.misses = &misses;
		check(&ec);
		event_case_close(&ec);
	}
	if (misses.events)
		report_first_miss(tc, &misses);
	if (!misses.checks)
		case_skip(tc, "%s", idle);
	expect_equal(tc, "events that broke the rule", misses.events, 0);
}

void event_select(struct event_case *ec, unsigned int n, unsigned int levels, bool interrupt)
{
	ec->tc->counter = n;
	ec->tc->event = EVENT_RAW;
	if (!try_select(ec, n, levels, interrupt))
		case_skip(ec->tc, "counter %u cannot count raw events in the way needed", n);
	arm_counter(ec->tc, 0);
}

uint64_t event_count(struct event_case *ec, unsigned int n, const struct workload *work,
		     unsigned int times)
{
	event_select(ec, n, IN_USER, false);
	gated_job(ec->tc, BIT(n), JOB(*work, (uint64_t)times * EVENT_LOOPS, LEVEL_USER));
	return read_counter(ec->tc);
}

uint64_t event_warm_count(struct event_case *ec, unsigned int n, const struct workload *work)
{
	uint64_t cold = event_count(ec, n, work, 1), warm = cold ? event_count(ec, n, work, 1) : 0;

	ec->found->moved |= cold != 0;
	return MIN(cold, warm);
}

/* Cache misses make any count vary, so their workload is for events that need it. */
static bool is_better(const struct workload *work, uint64_t count, const struct workload *best,
		      uint64_t most)
{
	if (best && best != &cache_miss_loop && work == &cache_miss_loop)
		return count > most && most < EVENT_SUBSTANTIAL;
	if (best == &cache_miss_loop && work != best && count >= EVENT_SUBSTANTIAL)
		return true;
	return count > most;
}

void event_survey(struct event_case *ec)
{
	struct event_findings *found = ec->found;
	const struct workload *best = NULL;
	unsigned int best_counter = 0;
	uint64_t most = 0;

	found->tried = ec->kind->surveyed = true;
	for_each_bit(n, ec->counters) {
		for (unsigned int i = 0; event_workloads[i]; i++) {
			uint64_t count = event_warm_count(ec, n, event_workloads[i]);

			found->moved_by |= count ? BIT(i) : 0;
			if (is_better(event_workloads[i], count, best, most)) {
				most = count;
				best = event_workloads[i];
				best_counter = n;
			}
		}
	}
	if (!best)
		return;
	if (!ec->kind->work)
		ec->kind->work = best;
	most = event_warm_count(ec, best_counter, best);
	if (!found->work) {
		found->work = best;
		found->count = most;
	}
	for (unsigned int run = 0; run < REPEATS && !found->varies; run++)
		found->varies = event_count(ec, best_counter, best, 1) != most;
}

const struct workload *event_workload(struct event_case *ec)
{
	if (!ec->kind->surveyed)
		event_survey(ec);
	return ec->kind->work;
}
