/* For faults that take minutes. */
#include "tests/support/sampling.h"
#include "arch/timer.h"
#include "kernel/soak.h"

#define PERIODS_IN_CHUNK 2000

TEST(soak, sampling,
     .rule = "In a long stretch of unbroken sampling, no interrupt is lost, doubled or early, and no "
	     "event is lost",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:F2",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .after = "sample.interrupt,sample.nmi,sample.prompt,sample.balance", .stage = STAGE_LAST,
     .wanted = soak_stretch_is_set)
{
	/* One counter, so that no other's interrupt covers for a lost one. The seed picks it. */
	struct event event = { .period = 200 + random_below(&run->random, 800) };
	const struct job *chunk =
		USER_JOB(PERIODS_IN_CHUNK * event.period / spin_loop.instructions);
	uint64_t end = clock_now() + soak_stretch() * SECOND, before = 0;
	struct span adds;

	use_counter(run, random_bit(&run->random, select_all(run)));
	if ((run->pmu->caps & CAN_NMI) && random_below(&run->random, 2))
		pmu_route(run->pmu, run->delivery = DELIVER_NMI);
	adds = calibrate_job(run, chunk);
	open_event(run, &event, IN_USER);
	event_start(&event);
	do {
		uint64_t taken = run->interrupts->taken, now;

		run_extend(run, 100 * PERIODS_IN_CHUNK);
		do_job(run, chunk);
		detail(run, "after %lu samples at a period of %lu", event.samples, event.period);
		expect_event_balances(run, &event);
		now = event_total(&event);
		taken = run->interrupts->taken - taken + 1;
		expect_between(run, "events in one stretch of work", now - before, adds.least,
			       is_retired_event(run)
				       ? adds.most + count_noise(run, adds.most) + taken
				       : adds.most);
		expect_equal(run, "interrupts that no overflow explains", unknown_interrupts(run),
			     0);
		before = now;
		soak_heartbeat();
	} while (clock_now() < end);
	total(run, "samples", event.samples);
}
