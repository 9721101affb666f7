/* The tests of the overflow handler's loop that can run on a healthy PMU. */
#include "tests/support/steps.h"
#include "tests/x86_64/loop/fixture.h"

#define for_each_order(fixture, tc)    \
	for (unsigned int swapped = 0; \
	     swapped < 2 && (loop_fixture_open(fixture, tc, swapped), true); swapped++)

TEST(loop, empty_status, ON_ANY_LOOP, .provokes_unknown_nmi = true, .covers = "kind:F9",
     .ground = GROUND_MANUAL,
     .rule = "When no overflow bit is set, the handler does not claim the NMI, and the "
	     "counters keep running")
{
	struct loop_fixture fixture;

	loop_fixture_open(&fixture, tc, false);
	for (unsigned int i = 0; i < 2; i++)
		loop_listener_arm(&fixture.listener[i], IN_USER, LOOP_PERIOD);
	tc->pmu->driver->start(tc->pmu, fixture.both);
	loop_run_handler(&fixture);
	expect_handler_run(&fixture, 0, 0);
	expect_equal(tc, "NMIs that no overflow explains", unknown_interrupts(tc), 1);

	do_job(tc, USER_JOB(LOOP_PERIOD));
	for (unsigned int i = 0; i < 2; i++) {
		wait_for_count(tc, &fixture.listener[i].samples, 1);
		expect_equal(tc, "samples from a period that began before the NMI",
			     fixture.listener[i].samples, 1);
	}
}

TEST(loop, one_counter, ON_ANY_LOOP, .covers = "kind:F2 kind:F6", .ground = GROUND_MANUAL,
     .rule = "One overflow takes one pass of the handler, and gives one sample")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		tc->counter = fixture.listener[0].counter;
		expect_still_samples(&fixture.listener[0]);
		expect_handler_run(&fixture, 1, 1);
		wait_out_skid(tc);
		expect_equal(tc, "runs of the handler", fixture.handler_runs, 1);
	}
}

TEST(loop, both_counters, ON_ANY_LOOP, .covers = "kind:E3 kind:F8", .ground = GROUND_MANUAL,
     .rule = "Two overflows that are pending together take one pass of the handler, and "
	     "give one sample each")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		loop_overflow_masked(&fixture.listener[0]);
		loop_overflow_masked(&fixture.listener[1]);
		tc->pmu->driver->start(tc->pmu, fixture.both);
		loop_run_handler(&fixture);
		expect_handler_run(&fixture, 2, 1);
		for (unsigned int i = 0; i < 2; i++)
			expect_equal(tc, "samples of each counter", fixture.listener[i].samples, 1);
	}
}

/* The handler has stopped all counters, so start the other one just for this workload. */
static void overflow_the_other(struct loop_listener *listener)
{
	struct loop_fixture *fixture = listener->fixture;
	struct gate gate =
		fixture->pmu->driver->gate(fixture->pmu, BIT(fixture->listener[1].counter));

	fixture->pmu->io->window(fixture->pmu->io, &gate, KERNEL_JOB(LOOP_PERIOD));
}

TEST(loop, second_pass, ON_ANY_LOOP, .covers = "kind:F8", .ground = GROUND_MANUAL,
     .rule = "An overflow that happens after the handler has cleared the global status "
	     "is served in a second pass")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		loop_overflow_masked(&fixture.listener[0]);
		loop_listener_arm(&fixture.listener[1], IN_KERNEL, LOOP_PERIOD);
		fixture.listener[0].on_sample = overflow_the_other;
		loop_run_handler(&fixture);
		expect_handler_run(&fixture, 2, 2);
		wait_out_skid(tc);
		expect_equal(tc, "samples of the counter that overflowed inside the handler",
			     fixture.listener[1].samples, 1);
		expect_equal(tc, "NMIs that no overflow explains", unknown_interrupts(tc), 0);
	}
}

TEST(loop, inactive_counter, ON_ANY_LOOP, .covers = "kind:E3 kind:F9", .ground = GROUND_MANUAL,
     .rule = "The handler claims and clears the overflow bit of a disabled counter, and "
	     "delivers no sample")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		struct loop_listener *listener = &fixture.listener[0];

		tc->counter = listener->counter;
		loop_overflow_masked(listener);
		x86_throttle(tc->pmu, listener->counter);
		loop_run_handler(&fixture);
		expect_handler_run(&fixture, 1, 1);
		expect_equal(tc, "samples of the disabled counter", listener->samples, 0);
		expect_that(tc, "the counter is still disabled",
			    !control_is_on(tc, CONTROL_OWN_ENABLE));
	}
}

TEST(loop, throttled, ON_ANY_LOOP, .covers = "kind:F10", .ground = GROUND_MANUAL,
     .rule = "A counter that the handler throttles stays disabled, while the other "
	     "counter is served and keeps running")
{
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		struct loop_listener *throttled = &fixture.listener[0],
				     *other = &fixture.listener[1];

		tc->counter = throttled->counter;
		loop_overflow_masked(throttled);
		loop_overflow_masked(other);
		throttled->limit = 1;
		throttled->period = LOOP_PERIOD;
		tc->pmu->driver->start(tc->pmu, fixture.both);
		loop_run_handler(&fixture);
		expect_handler_run(&fixture, 2, 1);

		do_job(tc, USER_JOB(LOOP_PERIOD));
		wait_out_skid(tc);
		expect_equal(tc, "events on the throttled counter", read_counter(tc), 0);
		expect_equal(tc, "samples of the throttled counter", throttled->samples, 1);
		expect_equal(tc, "samples of the other counter", other->samples, 1);
		expect_at_least(tc, "events on the other counter",
				tc->pmu->driver->read(tc->pmu, other->counter), LOOP_PERIOD);
	}
}

TEST(loop, globally_off, ON_ANY_LOOP, .provokes_unknown_nmi = true, .covers = "kind:C2 kind:F10",
     .ground = GROUND_MANUAL,
     .rule = "The handler does not start counters that the global control register had "
	     "disabled")
{
	struct loop_fixture fixture;

	for (unsigned int way = 0; way < 8; way++) {
		bool due = way & 1, other_runs = way & 2;

		loop_fixture_open(&fixture, tc, way & 4);
		tc->counter = fixture.listener[0].counter;
		case_detail(tc, "%s, with %s", due ? "one overflow pending" : "no overflow pending",
			    other_runs ? "the other counter on" : "all counters off");
		loop_listener_arm(&fixture.listener[1], IN_USER, 0);
		if (due)
			loop_overflow_masked(&fixture.listener[0]);
		else
			loop_listener_arm(&fixture.listener[0], IN_USER, LOOP_PERIOD);
		if (other_runs)
			tc->pmu->driver->start(tc->pmu, BIT(fixture.listener[1].counter));
		loop_run_handler(&fixture);
		expect_handler_run(&fixture, due, due);
		do_job(tc, USER_JOB(SHORT_LOOPS));
		expect_equal(tc,
			     "events on a counter that was disabled in the global control register",
			     read_counter(tc), 0);
	}
}

/* Returns whether one run of the handler served both. */
static bool overflow_apart(struct loop_fixture *fixture, uint64_t distance)
{
	struct test_case *tc = fixture->tc;

	case_detail(tc, "the second overflow %u instructions after the first",
		    (unsigned int)distance);
	loop_listener_arm(&fixture->listener[0], IN_KERNEL, LOOP_PERIOD / 4);
	loop_listener_arm(&fixture->listener[1], IN_KERNEL, LOOP_PERIOD / 4 + distance);
	tc->pmu->driver->start(tc->pmu, fixture->both);
	do_job(tc, KERNEL_JOB((LOOP_PERIOD / 4 + distance) / spin_loop.instructions + 1));
	for (unsigned int i = 0; i < 2; i++) {
		wait_for_count(tc, &fixture->listener[i].samples, 1);
		expect_equal(tc, "samples of each counter", fixture->listener[i].samples, 1);
	}
	return fixture->listener[0].served_in == fixture->listener[1].served_in;
}

TEST(loop, overflow_in_handler, ON_ANY_LOOP, .covers = "kind:F8 kind:F9", .ground = GROUND_MANUAL,
     .rule = "An overflow at any instruction of the handler's entry or exit is served once")
{
	const uint64_t reach = 64;
	struct loop_fixture fixture;

	for_each_order(&fixture, tc) {
		uint64_t together = 0, apart = reach;

		/*
		 * Find the greatest distance at which one handler run serves both overflows. That
		 * is where the handler stops the counters.
		 */
		while (apart < case_skid_allowance(tc) && overflow_apart(&fixture, apart))
			apart *= 2;
		while (apart - together > 1) {
			uint64_t middle = (together + apart) / 2;

			*(overflow_apart(&fixture, middle) ? &together : &apart) = middle;
		}
		for (uint64_t distance = apart - MIN(apart, reach); distance < apart + reach;
		     distance++)
			overflow_apart(&fixture, distance);
		tc->pmu->driver->stop(tc->pmu, fixture.both);
		wait_out_skid(tc);
		expect_equal(tc, "NMIs that no overflow explains", unknown_interrupts(tc), 0);
	}
}

TEST(loop, shortest_periods, ON_ANY_LOOP, .covers = "kind:F7", .ground = GROUND_GROSS,
     .rule = "The shortest periods, on one counter or two, neither keep the handler in "
	     "its loop nor stop later sampling")
{
	const uint64_t samples = 16, steps = 3;
	struct loop_fixture fixture;

	loop_fixture_open(&fixture, tc, false);
	expect_erratum(tc, ERRATUM_SHORT_PERIODS);
	for (uint64_t way = 0; way < 2 * steps; way++) {
		uint64_t period =
			tc->pmu->counter[fixture.listener[0].counter].min_period + way / 2;
		uint64_t stuck = fixture.x86->times_stuck, counters = 0;
		unsigned int used = 1 + way % 2;

		case_detail(tc, "period %u on %u counters", (unsigned int)period, used);
		for (unsigned int i = 0; i < used; i++) {
			loop_listener_arm(&fixture.listener[i], IN_KERNEL, period);
			fixture.listener[i].period = period;
			fixture.listener[i].limit = samples;
			counters |= BIT(fixture.listener[i].counter);
		}
		tc->pmu->driver->start(tc->pmu, counters);
		for (unsigned int i = 0; i < used; i++) {
			for (uint64_t seen; (seen = fixture.listener[i].samples) < samples;)
				expect_that(
					tc,
					"the counter keeps interrupting at the shortest periods",
					wait_for_count(tc, &fixture.listener[i].samples, seen + 1));
		}
		expect_equal(tc, "times that the handler gave up after 100 passes",
			     fixture.x86->times_stuck - stuck, 0);
	}
	for (unsigned int i = 0; i < 2; i++)
		expect_still_samples(&fixture.listener[i]);
	wait_out_skid(tc);
	expect_equal(tc, "NMIs that no overflow explains", unknown_interrupts(tc), 0);
}
