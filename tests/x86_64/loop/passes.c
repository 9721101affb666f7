/* The handler's status loop, in the cases that a healthy PMU can show. */
#include "tests/support/steps.h"
#include "tests/x86_64/loop/fixture.h"

#define for_each_order(fixture, tc)    \
	for (unsigned int swapped = 0; \
	     swapped < 2 && (loop_fixture_open(fixture, tc, swapped), true); swapped++)

TEST(loop, empty_status, ON_ANY_LOOP, .provokes_unknown_nmi = true, .covers = "kind:F9",
     .rule = "With an empty status the handler claims nothing, and the counters run on")
{
	struct loop_fixture fixture;

	loop_fixture_open(&fixture, tc, false);
	for (unsigned int i = 0; i < 2; i++)
		tap_arm(&fixture.tap[i], IN_USER, LOOP_PERIOD);
	tc->pmu->driver->start(tc->pmu, fixture.both);
	provoke_handler(&fixture);
	expect_handler_run(&fixture, 0, 0);
	expect_equal(tc, "unknown NMIs", unknown_interrupts(tc), 1);

	do_job(tc, USER_JOB(LOOP_PERIOD));
	for (unsigned int i = 0; i < 2; i++) {
		wait_for(tc, &fixture.tap[i].samples, 1);
		expect_equal(tc, "samples from a period that began before the NMI",
			     fixture.tap[i].samples, 1);
	}
}

TEST(loop, one_counter, ON_ANY_LOOP, .covers = "kind:F2 kind:F6",
     .rule = "One overflow takes one pass of the handler, and gives one sample")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		tc->counter = fixture.tap[0].counter;
		expect_still_samples(&fixture.tap[0]);
		expect_handler_run(&fixture, 1, 1);
		settle(tc);
		expect_equal(tc, "runs of the handler", fixture.handler_runs, 1);
	}
}

TEST(loop, both_counters, ON_ANY_LOOP, .covers = "kind:E3 kind:F8",
     .rule = "Two overflows that are due together take one pass, and give a sample each")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		overflow_unseen(&fixture.tap[0]);
		overflow_unseen(&fixture.tap[1]);
		tc->pmu->driver->start(tc->pmu, fixture.both);
		provoke_handler(&fixture);
		expect_handler_run(&fixture, 2, 1);
		for (unsigned int i = 0; i < 2; i++)
			expect_equal(tc, "samples of each counter", fixture.tap[i].samples, 1);
	}
}

/* The handler has stopped all counters, so the other one runs only between these two writes. */
static void overflow_the_other(struct tap *tap)
{
	struct loop_fixture *fixture = tap->fixture;
	struct gate gate = fixture->pmu->driver->gate(fixture->pmu, BIT(fixture->tap[1].counter));

	fixture->pmu->io->window(fixture->pmu->io, &gate, KERNEL_JOB(LOOP_PERIOD));
}

TEST(loop, second_pass, ON_ANY_LOOP, .covers = "kind:F8",
     .rule = "An overflow that comes after the acknowledge is served in a second pass")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		overflow_unseen(&fixture.tap[0]);
		tap_arm(&fixture.tap[1], IN_KERNEL, LOOP_PERIOD);
		fixture.tap[0].on_sample = overflow_the_other;
		provoke_handler(&fixture);
		expect_handler_run(&fixture, 2, 2);
		settle(tc);
		expect_equal(tc, "samples of the later counter", fixture.tap[1].samples, 1);
		expect_equal(tc, "unknown NMIs", unknown_interrupts(tc), 0);
	}
}

TEST(loop, inactive_counter, ON_ANY_LOOP, .covers = "kind:E3 kind:F9",
     .rule = "The status bit of an inactive counter is claimed and cleared, and gives no sample")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		struct tap *tap = &fixture.tap[0];

		tc->counter = tap->counter;
		overflow_unseen(tap);
		x86_silence(tc->pmu, tap->counter);
		provoke_handler(&fixture);
		expect_handler_run(&fixture, 1, 1);
		expect_equal(tc, "samples", tap->samples, 0);
		expect_that(tc, "the counter is still disabled", !is_on(tc, CONTROL_OWN_ENABLE));
	}
}

TEST(loop, throttled, ON_ANY_LOOP, .covers = "kind:F10",
     .rule = "A counter that is throttled in mid-loop stays off, while the other is served and runs on")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		struct tap *throttled = &fixture.tap[0], *other = &fixture.tap[1];

		tc->counter = throttled->counter;
		overflow_unseen(throttled);
		overflow_unseen(other);
		throttled->limit = 1;
		throttled->period = LOOP_PERIOD;
		tc->pmu->driver->start(tc->pmu, fixture.both);
		provoke_handler(&fixture);
		expect_handler_run(&fixture, 2, 1);

		do_job(tc, USER_JOB(LOOP_PERIOD));
		settle(tc);
		expect_equal(tc, "events on the throttled counter", read_counter(tc), 0);
		expect_equal(tc, "samples of the throttled counter", throttled->samples, 1);
		expect_equal(tc, "samples of the other counter", other->samples, 1);
		expect_at_least(tc, "events on the other counter",
				tc->pmu->driver->read(tc->pmu, other->counter), LOOP_PERIOD);
	}
}

TEST(loop, globally_off, ON_ANY_LOOP, .provokes_unknown_nmi = true, .covers = "kind:C2 kind:F10",
     .rule = "An NMI that finds the PMU globally off, in whole or in part, leaves it so")
{
	struct loop_fixture fixture;

	for (unsigned int way = 0; way < 8; way++) {
		bool due = way & 1, other_runs = way & 2;

		loop_fixture_open(&fixture, tc, way & 4);
		tc->counter = fixture.tap[0].counter;
		detail(tc, "%s, with %s", due ? "one overflow due" : "an empty status",
		       other_runs ? "the other counter on" : "all counters off");
		tap_arm(&fixture.tap[1], IN_USER, 0);
		if (due)
			overflow_unseen(&fixture.tap[0]);
		else
			tap_arm(&fixture.tap[0], IN_USER, LOOP_PERIOD);
		if (other_runs)
			tc->pmu->driver->start(tc->pmu, BIT(fixture.tap[1].counter));
		provoke_handler(&fixture);
		expect_handler_run(&fixture, due, due);
		do_job(tc, USER_JOB(SHORT_LOOPS));
		expect_equal(tc, "events on a counter that was off", read_counter(tc), 0);
	}
}

/* Returns whether one run of the handler served both. */
static bool overflow_apart(struct loop_fixture *fixture, uint64_t distance)
{
	struct test_case *tc = fixture->tc;

	detail(tc, "the second overflow %u instructions after the first", (unsigned int)distance);
	tap_arm(&fixture->tap[0], IN_KERNEL, LOOP_PERIOD / 4);
	tap_arm(&fixture->tap[1], IN_KERNEL, LOOP_PERIOD / 4 + distance);
	tc->pmu->driver->start(tc->pmu, fixture->both);
	do_job(tc, KERNEL_JOB((LOOP_PERIOD / 4 + distance) / spin_loop.instructions + 1));
	for (unsigned int i = 0; i < 2; i++) {
		wait_for(tc, &fixture->tap[i].samples, 1);
		expect_equal(tc, "samples of each counter", fixture->tap[i].samples, 1);
	}
	return fixture->tap[0].served_in == fixture->tap[1].served_in;
}

TEST(loop, overflow_in_handler, ON_ANY_LOOP, .covers = "kind:F8 kind:F9",
     .rule = "An overflow at any instruction of the handler's way in or out is served once")
{
	const uint64_t reach = 64;
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		uint64_t together = 0, apart = reach;

		/* The handler stops the counters at the greatest distance that it still serves at
		 * once. */
		while (apart < skid_allowance(tc) && overflow_apart(&fixture, apart))
			apart *= 2;
		while (apart - together > 1) {
			uint64_t middle = (together + apart) / 2;

			*(overflow_apart(&fixture, middle) ? &together : &apart) = middle;
		}
		for (uint64_t distance = apart - MIN(apart, reach); distance < apart + reach;
		     distance++)
			overflow_apart(&fixture, distance);
		tc->pmu->driver->stop(tc->pmu, fixture.both);
		settle(tc);
		expect_equal(tc, "unknown NMIs", unknown_interrupts(tc), 0);
	}
}

TEST(loop, shortest_periods, ON_ANY_LOOP, .covers = "kind:F7",
     .rule = "The shortest periods, on one counter or two, never stick the loop or harm the PMU")
{
	const uint64_t samples = 16, steps = 3;
	struct loop_fixture fixture;

	loop_fixture_open(&fixture, tc, false);
	expect_erratum(tc, ERRATUM_SHORT_PERIODS);
	for (uint64_t way = 0; way < 2 * steps; way++) {
		uint64_t period = tc->pmu->counter[fixture.tap[0].counter].min_period + way / 2;
		uint64_t stuck = fixture.x86->times_stuck, counters = 0;
		unsigned int taps = 1 + way % 2;

		detail(tc, "period %u on %u counters", (unsigned int)period, taps);
		for (unsigned int i = 0; i < taps; i++) {
			tap_arm(&fixture.tap[i], IN_KERNEL, period);
			fixture.tap[i].period = period;
			fixture.tap[i].limit = samples;
			counters |= BIT(fixture.tap[i].counter);
		}
		tc->pmu->driver->start(tc->pmu, counters);
		for (unsigned int i = 0; i < taps; i++) {
			for (uint64_t seen; (seen = fixture.tap[i].samples) < samples;)
				expect_that(tc, "one more sample comes",
					    wait_for(tc, &fixture.tap[i].samples, seen + 1));
		}
		expect_equal(tc, "times that the loop was stuck", fixture.x86->times_stuck - stuck,
			     0);
	}
	for (unsigned int i = 0; i < 2; i++)
		expect_still_samples(&fixture.tap[i]);
	settle(tc);
	expect_equal(tc, "unknown NMIs", unknown_interrupts(tc), 0);
}
