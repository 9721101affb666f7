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

static bool on_overflow(struct listener *base, const struct sample *sample)
{
	struct loop_listener *listener = container_of(base, struct loop_listener, base);
	struct pmu *pmu = listener->fixture->pmu;

	(void)sample;
	pmu->driver->arm(pmu, listener->counter, listener->period);
	listener->served_in = listener->fixture->handler_runs;
	if (listener->on_sample)
		listener->on_sample(listener);
	return ++listener->samples != listener->limit;
}

void loop_fixture_open(struct loop_fixture *fixture, struct test_case *tc, bool swapped)
{
	uint64_t counters = tc->counters & pmu_counters_of(tc->pmu, EVENT_INSTRUCTIONS);

	if (count_bits(counters) < 2)
		case_skip(tc, "needs two working counters that can count instructions");
	*fixture = (struct loop_fixture){ .tc = tc, .pmu = tc->pmu, .x86 = x86_of(tc->pmu) };
	for (unsigned int i = 0; i < 2; i++, counters &= counters - 1) {
		fixture->listener[i ^ swapped] = (struct loop_listener){
			.base = { on_overflow }, .fixture = fixture, .counter = lowest_bit(counters)
		};
		fixture->both |= counters & -counters;
	}
	tc->pmu->driver->stop(tc->pmu, fixture->both);
	override_irq_handler(tc, watch_handler, fixture);
}

void loop_listener_arm(struct loop_listener *listener, unsigned int levels, uint64_t period)
{
	struct pmu *pmu = listener->fixture->pmu;

	pmu->driver->stop(pmu, BIT(listener->counter));
	pmu->driver->select(
		pmu, listener->counter,
		&(struct event_spec){ EVENT_INSTRUCTIONS, .levels = levels, .interrupt = true });
	pmu->driver->arm(pmu, listener->counter, period);
	pmu->counter[listener->counter].listener = &listener->base;
	listener->period = pmu->counter[listener->counter].max_period;
	listener->samples = 0;
}

void loop_overflow_masked(struct loop_listener *listener)
{
	struct test_case *tc = listener->fixture->tc;

	pmu_route(tc->pmu, DELIVER_NONE);
	loop_listener_arm(listener, IN_USER, LOOP_PERIOD);
	gated_job(tc, BIT(listener->counter), USER_JOB(LOOP_PERIOD));
	wait_out_skid(tc);
	pmu_route(tc->pmu, DELIVER_NMI);
}

void loop_run_handler(struct loop_fixture *fixture)
{
	fixture->handler_runs = 0;
	nmi_send_to_self(fixture->tc);
}

void expect_handler_run(struct loop_fixture *fixture, uint64_t served, uint64_t passes)
{
	struct test_case *tc = fixture->tc;

	expect_equal(tc, "passes of the handler's loop over the global status register",
		     fixture->first.passes, passes);
	expect_equal(tc, "overflows that the handler claimed", fixture->first.served, served);
	expect_bits(tc, "the global control register after the handler, against its value before",
		    fixture->first.control_after, fixture->first.control_before);
	expect_bits(tc, "overflow bits in the global status register after the handler",
		    fixture->pmu->driver->overflowed(fixture->pmu), 0);
}

void expect_still_samples(struct loop_listener *listener)
{
	struct test_case *tc = listener->fixture->tc;

	loop_listener_arm(listener, IN_USER, LOOP_PERIOD);
	listener->limit = 0;
	tc->pmu->driver->start(tc->pmu, BIT(listener->counter));
	do_job(tc, USER_JOB(LOOP_PERIOD));
	wait_for_count(tc, &listener->samples, 1);
	tc->pmu->driver->stop(tc->pmu, BIT(listener->counter));
	expect_equal(tc, "samples from one more period of the counter", listener->samples, 1);
}
