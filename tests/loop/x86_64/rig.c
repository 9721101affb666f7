#include "tests/loop/x86_64/rig.h"

static unsigned int watch_handler(void *context, const struct frame *frame, enum irq irq)
{
	struct rig *rig = context;
	struct handler_run now = { .passes = rig->x86->passes };

	(void)irq;
	if (rig->handler_runs++)
		return rig->pmu->driver->interrupt(rig->pmu, frame);
	now.control_before = pmu_get(rig->pmu, rig->x86->control);
	now.served = rig->pmu->driver->interrupt(rig->pmu, frame);
	now.control_after = pmu_get(rig->pmu, rig->x86->control);
	now.passes = rig->x86->passes - now.passes;
	rig->first = now;
	return now.served;
}

static bool on_overflow(struct listener *listener, const struct sample *sample)
{
	struct tap *tap = container_of(listener, struct tap, listener);
	struct pmu *pmu = tap->rig->pmu;

	(void)sample;
	pmu->driver->arm(pmu, tap->counter, tap->period);
	tap->served_in = tap->rig->handler_runs;
	if (tap->on_sample)
		tap->on_sample(tap);
	return ++tap->samples != tap->limit;
}

void rig_open(struct rig *rig, struct run *run, bool swapped)
{
	uint64_t counters = run->counters & pmu_counters_of(run->pmu, EVENT_INSTRUCTIONS);

	if (count_bits(counters) < 2)
		skip(run, "it takes two working counters of instructions");
	*rig = (struct rig){ .run = run, .pmu = run->pmu, .x86 = x86_of(run->pmu) };
	for (unsigned int i = 0; i < 2; i++, counters &= counters - 1) {
		rig->tap[i ^ swapped] = (struct tap){ .listener = { on_overflow },
						      .rig = rig,
						      .counter = lowest_bit(counters) };
		rig->both |= counters & -counters;
	}
	run->pmu->driver->stop(run->pmu, rig->both);
	intercept(run, watch_handler, rig);
}

void tap_arm(struct tap *tap, unsigned int levels, uint64_t period)
{
	struct pmu *pmu = tap->rig->pmu;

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
	struct run *run = tap->rig->run;

	pmu_route(run->pmu, DELIVER_NONE);
	tap_arm(tap, IN_USER, LOOP_PERIOD);
	gated_job(run, BIT(tap->counter), USER_JOB(LOOP_PERIOD));
	settle(run);
	pmu_route(run->pmu, DELIVER_NMI);
}

void provoke_handler(struct rig *rig)
{
	rig->handler_runs = 0;
	send_foreign_nmi(rig->run);
}

void expect_handler_run(struct rig *rig, uint64_t served, uint64_t passes)
{
	struct run *run = rig->run;

	expect_equal(run, "passes of the handler's loop", rig->first.passes, passes);
	expect_equal(run, "overflows that the handler claimed", rig->first.served, served);
	expect_bits(run, "the global control after the handler", rig->first.control_after,
		    rig->first.control_before);
	expect_bits(run, "the status after the handler", rig->pmu->driver->overflowed(rig->pmu), 0);
}

void expect_still_samples(struct tap *tap)
{
	struct run *run = tap->rig->run;

	tap_arm(tap, IN_USER, LOOP_PERIOD);
	tap->limit = 0;
	run->pmu->driver->start(run->pmu, BIT(tap->counter));
	do_job(run, USER_JOB(LOOP_PERIOD));
	wait_for(run, &tap->samples, 1);
	run->pmu->driver->stop(run->pmu, BIT(tap->counter));
	expect_equal(run, "samples from one more period", tap->samples, 1);
}
