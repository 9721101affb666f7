#include "tests/support/counting.h"

#define TRIES 5
/* KVM's tests accept up to 6 too many on AMD; a host's interrupt adds one, at any time. */
#define NOISE		 8
#define NOISE_ONE_IN	 1024
#define OVERCOUNT_ONE_IN 10
#define WORK_PAST_LIMIT	 (UINT64_C(1) << 27)

bool use_counter(struct run *run, unsigned int n)
{
	uint64_t events = run->pmu->counter[n].events & STEADY_EVENTS;

	run->counter = n;
	run->event = events ? lowest_bit(events) : EVENT_COUNT;
	return events;
}

void select_event(struct run *run, unsigned int levels)
{
	struct pmu *pmu = run->pmu;

	if (!pmu->driver->select(pmu, run->counter,
				 &(struct event_spec){ run->event, .levels = levels }))
		skip(run, "the counter cannot count %s at those levels", event_names[run->event]);
	arm_counter(run, 0);
}

uint64_t select_each(struct run *run, uint64_t counters, unsigned int levels)
{
	unsigned int counter = run->counter;
	enum event_id event = run->event;
	uint64_t selected = 0;

	for_each_bit(n, counters) {
		if (use_counter(run, n)) {
			select_event(run, levels);
			selected |= BIT(n);
		}
	}
	run->counter = counter;
	run->event = event;
	return selected;
}

uint64_t select_all(struct run *run)
{
	uint64_t selected = select_each(run, run->counters, IN_USER);

	if (!selected)
		skip(run, "no counter has an event that every workload causes");
	return selected;
}

void arm_counter(struct run *run, uint64_t period)
{
	run->pmu->driver->arm(run->pmu, run->counter, period);
}

void start_counter(struct run *run)
{
	run->pmu->driver->start(run->pmu, BIT(run->counter));
}

void stop_counter(struct run *run)
{
	run->pmu->driver->stop(run->pmu, BIT(run->counter));
}

uint64_t read_counter(struct run *run)
{
	return run->pmu->driver->read(run->pmu, run->counter);
}

uint64_t overflow_flags(struct run *run)
{
	return run->pmu->driver->overflowed(run->pmu);
}

void acknowledge_counter(struct run *run)
{
	run->pmu->driver->acknowledge(run->pmu, BIT(run->counter));
}

void do_job(struct run *run, const struct job *job)
{
	run->pmu->regs->window(run->pmu->regs, NULL, job);
}

void gated_job(struct run *run, uint64_t counters, const struct job *job)
{
	struct pmu *pmu = run->pmu;

	if (pmu->caps & (count_bits(counters) > 1 ? CAN_GATE_MANY : CAN_GATE)) {
		struct gate gate = pmu->driver->gate(pmu, counters);

		pmu->regs->window(pmu->regs, &gate, job);
	} else {
		pmu->driver->start(pmu, counters);
		do_job(run, job);
		pmu->driver->stop(pmu, counters);
	}
}

uint64_t count_job(struct run *run, const struct job *job)
{
	arm_counter(run, 0);
	gated_job(run, BIT(run->counter), job);
	return read_counter(run);
}

uint64_t least_count_down_to(struct run *run, const struct job *job, uint64_t expected)
{
	unsigned int enough = run->pmu->caps & CAN_COUNT_EXACTLY ? 2 : 3, seen = 0;
	uint64_t least = UINT64_MAX;

	/* Runs that agree to the event were not disturbed. */
	for (unsigned int try = 0; try < TRIES && seen < enough && least > expected; try++) {
		uint64_t count = count_job(run, job);

		seen = count < least ? 1 : seen + (count == least);
		least = MIN(least, count);
	}
	return least;
}

uint64_t least_count(struct run *run, const struct job *job)
{
	return least_count_down_to(run, job, 0);
}

uint64_t few_loops(const struct run *run)
{
	/* Reference cycles come in lumps, once in up to 200 core cycles. */
	return run->event == EVENT_REFERENCE_CYCLES ? SHORT_LOOPS : SHORT_LOOPS / 10;
}

bool is_retired_event(const struct run *run)
{
	return BIT(run->event) & RETIRED_EVENTS;
}

uint64_t events_per_loop(const struct run *run, const struct workload *work)
{
	switch (run->event) {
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

uint64_t overcount(const struct run *run, uint64_t expected)
{
	return errata_overcount(run->pmu, run->event) ? 2 * NOISE + expected / OVERCOUNT_ONE_IN : 0;
}

uint64_t count_noise(const struct run *run, uint64_t expected)
{
	if (overcount(run, expected))
		return overcount(run, expected);
	return run->pmu->caps & CAN_COUNT_EXACTLY ? 0 : NOISE + expected / NOISE_ONE_IN;
}

struct span calibrate_job(struct run *run, const struct job *job)
{
	uint64_t work = job->loops * events_per_loop(run, job->work), count, second, least;

	select_event(run, IN_USER);
	if (!is_retired_event(run))
		return (struct span){ 1, UINT64_MAX };
	count = count_job(run, job);
	second = count_job(run, job);
	if (second != count)
		count = least_count(run, job);
	expect_between(run, "events of a plain user-level job", count, work,
		       work + LEVEL_CHANGE_ADDS + count_noise(run, work));
	least = count;
	/* Where runs are noisy, only the very shortest shows what the way in and out adds. */
	if (errata_overcount(run->pmu, run->event))
		least = work;
	else if (count_noise(run, work))
		least = work + least_count(run, USER_JOB(1)) - events_per_loop(run, &spin_loop);
	arm_counter(run, 0);
	return (struct span){ MIN(least, count), count };
}

struct span span_times(struct span span, uint64_t times)
{
	if (span.most == UINT64_MAX)
		return (struct span){ span.least * times, times ? UINT64_MAX : 0 };
	return (struct span){ span.least * times, span.most * times };
}

void expect_count(struct run *run, const char *what, uint64_t observed, struct span span)
{
	if (span.most && span.most != UINT64_MAX)
		span.most += count_noise(run, span.most) + run->interrupts->taken;
	expect_between(run, what, observed, span.least, span.most);
}

void work_past(struct run *run, uint64_t events)
{
	uint64_t per_loop = events_per_loop(run, &spin_loop);

	if (per_loop) {
		do_job(run, USER_JOB(events / per_loop + 1));
		return;
	}
	/* A reference clock may tick once in a hundred cycles. */
	for (uint64_t loops = events / 2 + 64; loops < MAX(WORK_PAST_LIMIT, 512 * events);
	     loops *= 2) {
		uint64_t served = run->interrupts->served;

		do_job(run, USER_JOB(loops));
		/* A handler may have armed it anew. */
		if (read_counter(run) > events || run->interrupts->served != served)
			return;
	}
	expect_at_least(run, "events after long work", read_counter(run), events + 1);
}
