/* An event with no exact count can still be compared between counters that run together. */
#include "tests/support/sources.h"
#include "tests/support/x86_64/steps.h"

#define INEXACT_EVENTS (BITS(EVENT_RAW - 1, 0) & ~RETIRED_EVENTS)

static void compare_counters(struct test_case *tc, uint64_t counters)
{
	const struct workload *work = workload_causing(tc->event);
	struct pmu *pmu = tc->pmu;
	uint64_t first, slack;

	for_each_bit(n, counters) {
		tc->counter = n;
		select_event(tc, IN_USER);
	}
	gated_job(tc, counters,
		  JOB(*work, work->traits & WORK_MISSES_CACHE ? 400 : 2000, LEVEL_USER));
	first = pmu->driver->read(pmu, lowest_bit(counters));
	slack = first / 16 + 16;
	case_detail(tc, "on %s, against counter %u", work->name, lowest_bit(counters));
	for_each_bit(n, counters) {
		tc->counter = n;
		expect_between(tc,
			       "the count, against another counter that counted the "
			       "same event at the same time",
			       read_counter(tc), first - MIN(slack, first), first + slack);
	}
}

TEST(count, alike, .ground = GROUND_GROSS,
     .rule = "General counters that count the same event during the same workload agree",
     .topic = TOPIC_EVENTS, .covers = "kind:D4 kind:D3", .pmus = "intel,amd", .min_counters = 2,
     .after =
	     "count.together,count.cycles,count.misses,count.memory,count.no_event,count.unit_masks")
{
	bool compared = false;

	for_each_bit(event, INEXACT_EVENTS) {
		uint64_t counters = x86_usable_general(tc) & pmu_counters_of(tc->pmu, event);

		tc->event = event;
		if (count_bits(counters) > 1) {
			compare_counters(tc, counters);
			compared = true;
		}
	}
	if (!compared)
		case_skip(
			tc,
			"no inexact event, such as cycles, can be counted by two general counters");
}
