/* Sampling without a break, for faults that take minutes to show. */
#include "tests/support/sampling.h"
#include "arch/timer.h"
#include "kernel/runner/soak.h"

#define PERIODS_IN_CHUNK 2000

TEST(soak, sampling,
     .rule = "In a long stretch of unbroken sampling, no interrupt is lost, doubled or "
	     "early, and no event is lost",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:F2",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .after = "sample.interrupt,sample.nmi,sample.prompt,sample.balance", .stage = STAGE_LAST,
     .wanted = soak_stretch_is_set)
{
	/*
	 * Only one counter, so that another's interrupt cannot hide a lost one. The seed picks it.
	 */
	struct event event = { .period = 200 + random_below(&tc->random, 800) };
	const struct job *chunk =
		USER_JOB(PERIODS_IN_CHUNK * event.period / spin_loop.instructions);
	uint64_t end = clock_now() + soak_stretch() * SECOND, before = 0;
	bool smi_in_last = true;
	struct range adds;

	use_counter(tc, random_bit(&tc->random, select_all(tc)));
	if ((tc->pmu->caps & CAN_NMI) && random_below(&tc->random, 2))
		pmu_route(tc->pmu, tc->delivery = DELIVER_NMI);
	adds = calibrate_job(tc, chunk);
	open_event_or_skip(tc, &event, IN_USER);
	event_start(&event);
	case_smi_came(tc);
	do {
		uint64_t taken = tc->interrupts->taken, now;
		struct range range;
		bool smi;

		case_extend(tc, 100 * PERIODS_IN_CHUNK);
		do_job(tc, chunk);
		case_detail(tc, "after %lu samples at a period of %lu", event.samples,
			    event.period);
		expect_overflows_on_time(tc, &event);
		now = event_total(&event);
		taken = tc->interrupts->taken - taken + 1;
		/* An SMI may add events to this loop or the next, and excuses nothing else. */
		smi = case_smi_came(tc);
		range = edge_add(tc, adds, EDGE_INTERRUPT, taken);
		if (smi || smi_in_last)
			range.most = UINT64_MAX;
		expect_events(tc, "events in one loop of about 2000 periods", now - before, range);
		smi_in_last = smi;
		expect_equal(tc, "PMU interrupts that found no counter overflowed",
			     unknown_interrupts(tc), 0);
		before = now;
		soak_heartbeat();
	} while (clock_now() < end);
	note_sum(tc, "samples taken", event.samples);
}
