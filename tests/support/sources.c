#include "tests/support/sources.h"

#define INTERCEPTED_LOOPS 24
#define GROWTH		  16

bool workload_suits(const struct test_case *tc, const struct workload *work, enum level level)
{
	unsigned int barred =
		WORK_TRANSACTION | (level == LEVEL_USER ? WORK_KERNEL_ONLY : WORK_TAKES_EXCEPTIONS);

	/*
	 * A hypervisor adds what it emulates to instructions and branches only. A workload whose
	 * branches are emulated therefore gives no number of conditional ones.
	 */
	if (!is_retired_event(tc))
		barred |= WORK_INTERCEPTED;
	return !(work->traits & barred) && events_per_loop(tc, work) && workload_available(work);
}

uint64_t excess_per_loop(const struct test_case *tc, const struct workload *work)
{
	const struct pmu *pmu = tc->pmu;
	uint64_t excess = 0;

	/* An exception costs what an interrupt does, or counts the instruction that takes it. */
	if (work->traits & WORK_TAKES_EXCEPTIONS)
		excess += MAX(edge_cost(tc, EDGE_INTERRUPT).most, 1);
	excess += work->intercepts * edge_cost(tc, EDGE_EXIT).most;
	if (!pmu->in_guest && tc->event == EVENT_BRANCHES && has_erratum(pmu, ERRATUM_CORE_2_CPUID))
		excess += work->intercepts;
	if (errata_overcount(pmu, tc->event))
		excess += work->traits & (WORK_FAR | WORK_TAKES_EXCEPTIONS) ? 4 : 0;
	return excess;
}

static bool expect_rise(struct test_case *tc, const struct job *shorter, uint64_t base,
			uint64_t loops, bool counted)
{
	const struct workload *work = shorter->work;
	uint64_t per_loop = counted ? events_per_loop(tc, work) : 0, added = loops * per_loop;
	uint64_t excess = excess_per_loop(tc, work), total = shorter->loops + loops;
	uint64_t longer = least_count_down_to(tc, JOB(*work, total, shorter->level), base + added);

	case_detail(tc, "%s in %s mode%s: %lu iterations and %lu iterations", work->name,
		    shorter->level == LEVEL_USER ? "user" : "kernel",
		    counted ? "" : ", with the counter set to count the other mode", total,
		    shorter->loops);
	/* That erratum adds events to either run, and loses none. */
	if ((work->traits & WORK_LOCKED) && longer >= total * per_loop)
		expect_erratum(tc, ERRATUM_ZEN_LOCKS);
	else
		expect_erratum(tc, ERRATUM_NONE);
	/* The shorter run may have had its share of the excess, and the longer one none. */
	return expect_difference(tc, "count for the longer loop minus count for the shorter",
				 (int64_t)(longer - base),
				 (struct range){ added - MIN(added, shorter->loops * excess),
						 added + loops * excess },
				 shorter->level == LEVEL_USER && counted ? EDGE_LEVEL
									 : EDGE_WINDOW);
}

void expect_slope(struct test_case *tc, const struct job *shorter, uint64_t base, uint64_t loops,
		  bool counted)
{
	/* A small miss is tolerated only if it stays small in a much longer run. */
	if (!expect_rise(tc, shorter, base, loops, counted))
		expect_rise(tc, shorter, base, GROWTH * loops, counted);
}

static struct event_source intercepted_source(struct test_case *tc, const struct workload *work,
					      const struct event_source *plain)
{
	uint64_t plain_work = plain->job.loops * events_per_loop(tc, plain->job.work);
	uint64_t own_work = INTERCEPTED_LOOPS * events_per_loop(tc, work);
	uint64_t excess = INTERCEPTED_LOOPS * excess_per_loop(tc, work);

	return (struct event_source){ { work, INTERCEPTED_LOOPS, LEVEL_USER },
				      { plain->adds.least - plain_work + own_work,
					plain->adds.most - plain_work + own_work + excess } };
}

static bool counts_as_expected(struct test_case *tc, const struct event_source *source)
{
	uint64_t count = count_job(tc, &source->job);

	arm_counter(tc, 0);
	return count >= source->adds.least &&
	       count <= source->adds.most + erratum_margin(tc, count);
}

unsigned int find_event_sources(struct test_case *tc, struct event_source list[SOURCE_LIMIT])
{
	unsigned int count = 1, seen = 0;

	list[0].job = *USER_JOB(few_loops(tc));
	list[0].adds = calibrate_job(tc, &list[0].job);
	/*
	 * If there are more workloads than SOURCE_LIMIT, a random sample is kept. The seed picks
	 * it.
	 */
	for_each_registered(work, workloads) {
		struct event_source source;
		uint64_t slot;

		if (!(work->traits & WORK_INTERCEPTED) || !workload_suits(tc, work, LEVEL_USER))
			continue;
		source = intercepted_source(tc, work, &list[0]);
		/* count.intercepted reports one that miscounts; other tests do without it. */
		if (!counts_as_expected(tc, &source))
			continue;
		seen++;
		slot = count < SOURCE_LIMIT ? count++ : 1 + random_below(&tc->random, seen);
		if (slot < SOURCE_LIMIT)
			list[slot] = source;
	}
	return count;
}

const struct workload *workload_causing(enum event_id event)
{
	switch (event) {
	case EVENT_LOADS:
	case EVENT_STORES:
		return &memory_loop;
	case EVENT_BRANCH_MISSES:
		return &mispredict_loop;
	case EVENT_CACHE_REFERENCES:
	case EVENT_CACHE_MISSES:
		return &cache_miss_loop;
	default:
		return &spin_loop;
	}
}
