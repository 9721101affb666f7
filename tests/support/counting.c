#include "tests/support/counting.h"

#define TRIES 5
/* KVM's tests accept up to 6 too many on AMD; a host's interrupt adds one, at any time. */
#define NOISE		 8
#define NOISE_ONE_IN	 1024
#define OVERCOUNT_ONE_IN 10
#define WORK_PAST_LIMIT	 (UINT64_C(1) << 27)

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
	unsigned int enough = tc->pmu->caps & CAN_COUNT_EXACTLY ? 2 : 3, seen = 0;
	uint64_t least = UINT64_MAX;

	/* Runs that agree to the event were not disturbed. */
	for (unsigned int try = 0; try < TRIES && seen < enough && least > expected; try++) {
		uint64_t count = count_job(tc, job);

		seen = count < least ? 1 : seen + (count == least);
		least = MIN(least, count);
	}
	return least;
}

uint64_t least_count(struct test_case *tc, const struct job *job)
{
	return least_count_down_to(tc, job, 0);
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

uint64_t erratum_margin(const struct test_case *tc, uint64_t expected)
{
	return errata_overcount(tc->pmu, tc->event) ? 2 * NOISE + expected / OVERCOUNT_ONE_IN : 0;
}

uint64_t count_noise(const struct test_case *tc, uint64_t expected)
{
	if (erratum_margin(tc, expected))
		return erratum_margin(tc, expected);
	return tc->pmu->caps & CAN_COUNT_EXACTLY ? 0 : NOISE + expected / NOISE_ONE_IN;
}

struct range calibrate_job(struct test_case *tc, const struct job *job)
{
	uint64_t work = job->loops * events_per_loop(tc, job->work), count, second, least, most;

	select_event(tc, IN_USER);
	if (!is_retired_event(tc))
		return (struct range){ 1, UINT64_MAX };
	count = count_job(tc, job);
	second = count_job(tc, job);
	if (second != count)
		count = least_count(tc, job);
	most = work + LEVEL_CHANGE_ADDS + count_noise(tc, work);
	/* This is set-up, so a good count must not pass for one of the case's own checks. */
	if (count < work || count > most)
		expect_between(tc, "events in a plain user-mode loop", count, work, most);
	least = count;
	/*
	 * If runs are noisy, only a run of one iteration shows what entering and leaving user mode
	 * adds.
	 */
	if (errata_overcount(tc->pmu, tc->event))
		least = work;
	else if (count_noise(tc, work))
		least = work + least_count(tc, USER_JOB(1)) - events_per_loop(tc, &spin_loop);
	arm_counter(tc, 0);
	return (struct range){ MIN(least, count), count };
}

struct range range_times(struct range range, uint64_t times)
{
	if (range.most == UINT64_MAX)
		return (struct range){ range.least * times, times ? UINT64_MAX : 0 };
	return (struct range){ range.least * times, range.most * times };
}

void expect_count(struct test_case *tc, const char *what, uint64_t observed, struct range range)
{
	if (range.most && range.most != UINT64_MAX)
		range.most += count_noise(tc, range.most) + tc->interrupts->taken;
	expect_between(tc, what, observed, range.least, range.most);
}

void work_past(struct test_case *tc, uint64_t events)
{
	uint64_t per_loop = events_per_loop(tc, &spin_loop);

	if (per_loop) {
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
