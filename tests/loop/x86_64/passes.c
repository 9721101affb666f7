/* The handler's status loop, in the cases that a healthy PMU can show. */
#include "tests/loop/x86_64/rig.h"
#include "tests/support/steps.h"

#define for_each_order(rig, run)                                                           \
	for (unsigned int swapped = 0; swapped < 2 && (rig_open(rig, run, swapped), true); \
	     swapped++)

TEST(loop, empty_status, ON_ANY_LOOP, .provokes_unknown_nmi = true, .covers = "kind:F9",
     .rule = "With an empty status the handler claims nothing, and the counters run on")
{
	struct rig rig;

	rig_open(&rig, run, false);
	for (unsigned int i = 0; i < 2; i++)
		tap_arm(&rig.tap[i], IN_USER, LOOP_PERIOD);
	run->pmu->driver->start(run->pmu, rig.both);
	provoke_handler(&rig);
	expect_handler_run(&rig, 0, 0);
	expect_equal(run, "unknown NMIs", unknown_interrupts(run), 1);

	do_job(run, USER_JOB(LOOP_PERIOD));
	for (unsigned int i = 0; i < 2; i++) {
		wait_for(run, &rig.tap[i].samples, 1);
		expect_equal(run, "samples from a period that began before the NMI",
			     rig.tap[i].samples, 1);
	}
}

TEST(loop, one_counter, ON_ANY_LOOP, .covers = "kind:F2 kind:F6",
     .rule = "One overflow takes one pass of the handler, and gives one sample")
{
	struct rig rig;

	for_each_order(&rig, run) {
		run->counter = rig.tap[0].counter;
		expect_still_samples(&rig.tap[0]);
		expect_handler_run(&rig, 1, 1);
		settle(run);
		expect_equal(run, "runs of the handler", rig.handler_runs, 1);
	}
}

TEST(loop, both_counters, ON_ANY_LOOP, .covers = "kind:E3 kind:F8",
     .rule = "Two overflows that are due together take one pass, and give a sample each")
{
	struct rig rig;

	for_each_order(&rig, run) {
		overflow_unseen(&rig.tap[0]);
		overflow_unseen(&rig.tap[1]);
		run->pmu->driver->start(run->pmu, rig.both);
		provoke_handler(&rig);
		expect_handler_run(&rig, 2, 1);
		for (unsigned int i = 0; i < 2; i++)
			expect_equal(run, "samples of each counter", rig.tap[i].samples, 1);
	}
}

/* The handler has stopped all counters, so the other one runs only between these two writes. */
static void overflow_the_other(struct tap *tap)
{
	struct rig *rig = tap->rig;
	struct gate gate = rig->pmu->driver->gate(rig->pmu, BIT(rig->tap[1].counter));

	rig->pmu->regs->window(rig->pmu->regs, &gate, KERNEL_JOB(LOOP_PERIOD));
}

TEST(loop, second_pass, ON_ANY_LOOP, .covers = "kind:F8",
     .rule = "An overflow that comes after the acknowledge is served in a second pass")
{
	struct rig rig;

	for_each_order(&rig, run) {
		overflow_unseen(&rig.tap[0]);
		tap_arm(&rig.tap[1], IN_KERNEL, LOOP_PERIOD);
		rig.tap[0].on_sample = overflow_the_other;
		provoke_handler(&rig);
		expect_handler_run(&rig, 2, 2);
		settle(run);
		expect_equal(run, "samples of the later counter", rig.tap[1].samples, 1);
		expect_equal(run, "unknown NMIs", unknown_interrupts(run), 0);
	}
}

TEST(loop, inactive_counter, ON_ANY_LOOP, .covers = "kind:E3 kind:F9",
     .rule = "The status bit of an inactive counter is claimed and cleared, and gives no sample")
{
	struct rig rig;

	for_each_order(&rig, run) {
		struct tap *tap = &rig.tap[0];

		run->counter = tap->counter;
		overflow_unseen(tap);
		x86_silence(run->pmu, tap->counter);
		provoke_handler(&rig);
		expect_handler_run(&rig, 1, 1);
		expect_equal(run, "samples", tap->samples, 0);
		expect_that(run, "the counter is still disabled", !is_on(run, CONTROL_OWN_ENABLE));
	}
}

TEST(loop, throttled, ON_ANY_LOOP, .covers = "kind:F10",
     .rule = "A counter that is throttled in mid-loop stays off, while the other is served and runs on")
{
	struct rig rig;

	for_each_order(&rig, run) {
		struct tap *throttled = &rig.tap[0], *other = &rig.tap[1];

		run->counter = throttled->counter;
		overflow_unseen(throttled);
		overflow_unseen(other);
		throttled->limit = 1;
		throttled->period = LOOP_PERIOD;
		run->pmu->driver->start(run->pmu, rig.both);
		provoke_handler(&rig);
		expect_handler_run(&rig, 2, 1);

		do_job(run, USER_JOB(LOOP_PERIOD));
		settle(run);
		expect_equal(run, "events on the throttled counter", read_counter(run), 0);
		expect_equal(run, "samples of the throttled counter", throttled->samples, 1);
		expect_equal(run, "samples of the other counter", other->samples, 1);
		expect_at_least(run, "events on the other counter",
				run->pmu->driver->read(run->pmu, other->counter), LOOP_PERIOD);
	}
}

TEST(loop, globally_off, ON_ANY_LOOP, .provokes_unknown_nmi = true, .covers = "kind:C2 kind:F10",
     .rule = "An NMI that finds the PMU globally off, in whole or in part, leaves it so")
{
	struct rig rig;

	for (unsigned int way = 0; way < 8; way++) {
		bool due = way & 1, other_runs = way & 2;

		rig_open(&rig, run, way & 4);
		run->counter = rig.tap[0].counter;
		detail(run, "%s, with %s", due ? "one overflow due" : "an empty status",
		       other_runs ? "the other counter on" : "all counters off");
		tap_arm(&rig.tap[1], IN_USER, 0);
		if (due)
			overflow_unseen(&rig.tap[0]);
		else
			tap_arm(&rig.tap[0], IN_USER, LOOP_PERIOD);
		if (other_runs)
			run->pmu->driver->start(run->pmu, BIT(rig.tap[1].counter));
		provoke_handler(&rig);
		expect_handler_run(&rig, due, due);
		do_job(run, USER_JOB(SHORT_LOOPS));
		expect_equal(run, "events on a counter that was off", read_counter(run), 0);
	}
}

/* Returns whether one run of the handler served both. */
static bool overflow_apart(struct rig *rig, uint64_t distance)
{
	struct run *run = rig->run;

	detail(run, "the second overflow %u instructions after the first", (unsigned int)distance);
	tap_arm(&rig->tap[0], IN_KERNEL, LOOP_PERIOD / 4);
	tap_arm(&rig->tap[1], IN_KERNEL, LOOP_PERIOD / 4 + distance);
	run->pmu->driver->start(run->pmu, rig->both);
	do_job(run, KERNEL_JOB((LOOP_PERIOD / 4 + distance) / spin_loop.instructions + 1));
	for (unsigned int i = 0; i < 2; i++) {
		wait_for(run, &rig->tap[i].samples, 1);
		expect_equal(run, "samples of each counter", rig->tap[i].samples, 1);
	}
	return rig->tap[0].served_in == rig->tap[1].served_in;
}

TEST(loop, overflow_in_handler, ON_ANY_LOOP, .covers = "kind:F8 kind:F9",
     .rule = "An overflow at any instruction of the handler's way in or out is served once")
{
	const uint64_t reach = 64;
	struct rig rig;

	for_each_order(&rig, run) {
		uint64_t together = 0, apart = reach;

		/* The handler stops the counters at the greatest distance that it still serves at
		 * once. */
		while (apart < skid_allowance(run) && overflow_apart(&rig, apart))
			apart *= 2;
		while (apart - together > 1) {
			uint64_t middle = (together + apart) / 2;

			*(overflow_apart(&rig, middle) ? &together : &apart) = middle;
		}
		for (uint64_t distance = apart - MIN(apart, reach); distance < apart + reach;
		     distance++)
			overflow_apart(&rig, distance);
		run->pmu->driver->stop(run->pmu, rig.both);
		settle(run);
		expect_equal(run, "unknown NMIs", unknown_interrupts(run), 0);
	}
}

TEST(loop, shortest_periods, ON_ANY_LOOP, .covers = "kind:F7",
     .rule = "The shortest periods, on one counter or two, never stick the loop or harm the PMU")
{
	const uint64_t samples = 16, steps = 3;
	struct rig rig;

	rig_open(&rig, run, false);
	excuse(run, ERRATUM_SHORT_PERIODS);
	for (uint64_t way = 0; way < 2 * steps; way++) {
		uint64_t period = run->pmu->counter[rig.tap[0].counter].min_period + way / 2;
		uint64_t stuck = rig.x86->times_stuck, counters = 0;
		unsigned int taps = 1 + way % 2;

		detail(run, "period %u on %u counters", (unsigned int)period, taps);
		for (unsigned int i = 0; i < taps; i++) {
			tap_arm(&rig.tap[i], IN_KERNEL, period);
			rig.tap[i].period = period;
			rig.tap[i].limit = samples;
			counters |= BIT(rig.tap[i].counter);
		}
		run->pmu->driver->start(run->pmu, counters);
		for (unsigned int i = 0; i < taps; i++) {
			for (uint64_t seen; (seen = rig.tap[i].samples) < samples;)
				expect_that(run, "one more sample comes",
					    wait_for(run, &rig.tap[i].samples, seen + 1));
		}
		expect_equal(run, "times that the loop was stuck", rig.x86->times_stuck - stuck, 0);
	}
	for (unsigned int i = 0; i < 2; i++)
		expect_still_samples(&rig.tap[i]);
	settle(run);
	expect_equal(run, "unknown NMIs", unknown_interrupts(run), 0);
}
