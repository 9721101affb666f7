#include "tests/support/counting.h"

#define TRIES		5
#define WORK_PAST_LIMIT (UINT64_C(1) << 27)

bool use_counter(struct test_case *tc, unsigned int n)
{
	uint64_t events = tc->pmu->counter[n].events & STEADY_EVENTS;

	tc->counter = n;
	tc->event = events ? lowest_bit(events) : EVENT_COUNT;
	return events;
}

void select_event(struct test_case *tc, unsigned int levels)
{
	struct pmu *pmu = tc->pmu;

	if (!pmu->driver->select(pmu, tc->counter,
				 &(struct event_spec){ tc->event, .levels = levels }))
		case_skip(tc, "the counter cannot count %s at the privilege levels needed",
			  event_names[tc->event]);
	arm_counter(tc, 0);
}

uint64_t select_each(struct test_case *tc, uint64_t counters, unsigned int levels)
{
	unsigned int counter = tc->counter;
	enum event_id event = tc->event;
	uint64_t selected = 0;

	for_each_bit(n, counters) {
		if (use_counter(tc, n)) {
			select_event(tc, levels);
			selected |= BIT(n);
		}
	}
	tc->counter = counter;
	tc->event = event;
	return selected;
}

uint64_t select_all(struct test_case *tc)
{
	uint64_t selected = select_each(tc, tc->counters, IN_USER);

	if (!selected)
		case_skip(tc, "no counter can count instructions, branches or cycles");
	return selected;
}

void arm_counter(struct test_case *tc, uint64_t period)
{
	tc->pmu->driver->arm(tc->pmu, tc->counter, period);
}

void start_counter(struct test_case *tc)
{
	tc->pmu->driver->start(tc->pmu, BIT(tc->counter));
}

void stop_counter(struct test_case *tc)
{
	tc->pmu->driver->stop(tc->pmu, BIT(tc->counter));
}

uint64_t read_counter(struct test_case *tc)
{
	return tc->pmu->driver->read(tc->pmu, tc->counter);
}

uint64_t overflow_flags(struct test_case *tc)
{
	return tc->pmu->driver->overflowed(tc->pmu);
}

void acknowledge_counter(struct test_case *tc)
{
	tc->pmu->driver->acknowledge(tc->pmu, BIT(tc->counter));
}

void do_job(struct test_case *tc, const struct job *job)
{
	tc->pmu->io->window(tc->pmu->io, NULL, job);
}

void gated_job(struct test_case *tc, uint64_t counters, const struct job *job)
{
	struct pmu *pmu = tc->pmu;

	if (pmu->caps & (count_bits(counters) > 1 ? CAN_GATE_MANY : CAN_GATE)) {
		struct gate gate = pmu->driver->gate(pmu, counters);

		pmu->io->window(pmu->io, &gate, job);
	} else {
		pmu->driver->start(pmu, counters);
		do_job(tc, job);
		pmu->driver->stop(pmu, counters);
	}
}

uint64_t count_job(struct test_case *tc, const struct job *job)
{
	arm_counter(tc, 0);
	gated_job(tc, BIT(tc->counter), job);
	return read_counter(tc);
}

uint64_t least_count_down_to(struct test_case *tc, const struct job *job, uint64_t expected)
{
	uint64_t least = UINT64_MAX;

	for (unsigned int try = 0; try < TRIES && least > expected; try++) {
		uint64_t count = count_job(tc, job);

		least = MIN(least, count);
	}
	return least;
}

uint64_t least_count(struct test_case *tc, const struct job *job)
{
	uint64_t least = UINT64_MAX, known = is_retired_event(tc) ? job_events(tc, job).least : 0;
	unsigned int enough = is_retired_event(tc) ? 3 : 2, seen = 0;

	/* A run that gives the known count was not disturbed, nor were runs that agree. */
	for (unsigned int try = 0; try < TRIES && seen < enough && least && least != known; try++) {
		uint64_t count = count_job(tc, job);

		seen = count < least ? 1 : seen + (count == least);
		least = MIN(least, count);
	}
	return least;
}

uint64_t few_loops(const struct test_case *tc)
{
	/* Reference cycles come in lumps, once in up to 200 core cycles. */
	return tc->event == EVENT_REFERENCE_CYCLES ? SHORT_LOOPS : SHORT_LOOPS / 10;
}

bool is_retired_event(const struct test_case *tc)
{
	return BIT(tc->event) & RETIRED_EVENTS;
}

uint64_t events_per_loop(const struct test_case *tc, const struct workload *work)
{
	switch (tc->event) {
	case EVENT_INSTRUCTIONS:
		return work->instructions;
	case EVENT_BRANCHES:
		return work->branches;
	case EVENT_CONDITIONAL_BRANCHES:
		return work->conditional_branches;
	case EVENT_LOADS:
		return work->loads;
	case EVENT_STORES:
		return work->stores;
	default:
		return 0;
	}
}

struct range job_events(const struct test_case *tc, const struct job *job)
{
	uint64_t work = job->loops * events_per_loop(tc, job->work);
	struct range range;

	if (!is_retired_event(tc))
		return (struct range){ 1, UINT64_MAX };
	range = edge_add(tc, (struct range){ work, work },
			 job->level == LEVEL_KERNEL ? EDGE_WINDOW : EDGE_LEVEL, 1);
	range.most = MAX(range.most, 1);
	return range;
}

struct range calibrate_job(struct test_case *tc, const struct job *job)
{
	select_event(tc, IN_USER);
	return job_events(tc, job);
}

struct range range_times(struct range range, uint64_t times)
{
	if (range.most == UINT64_MAX)
		return (struct range){ range.least * times, times ? UINT64_MAX : 0 };
	return (struct range){ range.least * times, range.most * times };
}

void work_past(struct test_case *tc, uint64_t events)
{
	uint64_t per_loop = events_per_loop(tc, &spin_loop);

	if (per_loop) {
		events += count_shortfall(tc) + MAX(-edge_cost(tc, EDGE_LEVEL).least, 0);
		do_job(tc, USER_JOB(events / per_loop + 1));
		return;
	}
	/* A reference clock may tick once in a hundred cycles. */
	for (uint64_t loops = events / 2 + 64; loops < MAX(WORK_PAST_LIMIT, 512 * events);
	     loops *= 2) {
		uint64_t served = tc->interrupts->served;

		do_job(tc, USER_JOB(loops));
		/* A handler may have re-armed the counter. */
		if (read_counter(tc) > events || tc->interrupts->served != served)
			return;
	}
	expect_at_least(tc, "events after a very long loop", read_counter(tc), events + 1);
}
