#include "tests/x86_64/loop/fixture.h"

static unsigned int watch_handler(void *context, const struct frame *frame, enum irq irq)
{
	struct loop_fixture *fixture = context;
	struct handler_run now = { .passes = fixture->x86->passes };

	(void)irq;
	if (fixture->handler_runs++)
		return fixture->pmu->driver->interrupt(fixture->pmu, frame);
	now.control_before = pmu_read(fixture->pmu, fixture->x86->control);
	now.served = fixture->pmu->driver->interrupt(fixture->pmu, frame);
	now.control_after = pmu_read(fixture->pmu, fixture->x86->control);
	now.passes = fixture->x86->passes - now.passes;
	fixture->first = now;
	return now.served;
}

static bool on_overflow(struct listener *listener, const struct sample *sample)
{
	struct tap *tap = container_of(listener, struct tap, listener);
	struct pmu *pmu = tap->fixture->pmu;

	(void)sample;
	pmu->driver->arm(pmu, tap->counter, tap->period);
	tap->served_in = tap->fixture->handler_runs;
	if (tap->on_sample)
		tap->on_sample(tap);
	return ++tap->samples != tap->limit;
}

void loop_fixture_open(struct loop_fixture *fixture, struct test_case *tc, bool swapped)
{
	uint64_t counters = tc->counters & pmu_counters_of(tc->pmu, EVENT_INSTRUCTIONS);

	if (count_bits(counters) < 2)
		skip(tc, "it takes two working counters of instructions");
	*fixture = (struct loop_fixture){ .tc = tc, .pmu = tc->pmu, .x86 = x86_of(tc->pmu) };
	for (unsigned int i = 0; i < 2; i++, counters &= counters - 1) {
		fixture->tap[i ^ swapped] = (struct tap){ .listener = { on_overflow },
							  .fixture = fixture,
							  .counter = lowest_bit(counters) };
		fixture->both |= counters & -counters;
	}
	tc->pmu->driver->stop(tc->pmu, fixture->both);
	intercept(tc, watch_handler, fixture);
}

void tap_arm(struct tap *tap, unsigned int levels, uint64_t period)
{
	struct pmu *pmu = tap->fixture->pmu;

	pmu->driver->stop(pmu, BIT(tap->counter));
	pmu->driver->select(
		pmu, tap->counter,
		&(struct event_spec){ EVENT_INSTRUCTIONS, .levels = levels, .interrupt = true });
	pmu->driver->arm(pmu, tap->counter, period);
	pmu->counter[tap->counter].listener = &tap->listener;
	tap->period = pmu->counter[tap->counter].max_period;
	tap->samples = 0;
}

void overflow_unseen(struct tap *tap)
{
	struct test_case *tc = tap->fixture->tc;

	pmu_route(tc->pmu, DELIVER_NONE);
	tap_arm(tap, IN_USER, LOOP_PERIOD);
	gated_job(tc, BIT(tap->counter), USER_JOB(LOOP_PERIOD));
	settle(tc);
	pmu_route(tc->pmu, DELIVER_NMI);
}

void provoke_handler(struct loop_fixture *fixture)
{
	fixture->handler_runs = 0;
	send_foreign_nmi(fixture->tc);
}

void expect_handler_run(struct loop_fixture *fixture, uint64_t served, uint64_t passes)
{
	struct test_case *tc = fixture->tc;

	expect_equal(tc, "passes of the handler's loop", fixture->first.passes, passes);
	expect_equal(tc, "overflows that the handler claimed", fixture->first.served, served);
	expect_bits(tc, "the global control after the handler", fixture->first.control_after,
		    fixture->first.control_before);
	expect_bits(tc, "the status after the handler",
		    fixture->pmu->driver->overflowed(fixture->pmu), 0);
}

void expect_still_samples(struct tap *tap)
{
	struct test_case *tc = tap->fixture->tc;

	tap_arm(tap, IN_USER, LOOP_PERIOD);
	tap->limit = 0;
	tc->pmu->driver->start(tc->pmu, BIT(tap->counter));
	do_job(tc, USER_JOB(LOOP_PERIOD));
	wait_for(tc, &tap->samples, 1);
	tc->pmu->driver->stop(tc->pmu, BIT(tap->counter));
	expect_equal(tc, "samples from one more period", tap->samples, 1);
}
