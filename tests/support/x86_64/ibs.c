#include "tests/support/x86_64/ibs.h"

#include "arch/x86_64/workload_asm.h"

/* A flushed op gives no sample, so a few periods may pass without one. */
#define BARREN_PERIODS 256

#define LATENCY_TRIES	8
#define LATENCY_PERIOD	256
#define LONGEST_LATENCY BIT(22)

#define TEXT_OF_(number) #number
#define TEXT_OF(number)	 TEXT_OF_(number)
#define HOPPING_WORKLOAD(id)                                                                    \
	WORKLOAD_KEEPING_RCX(id,                                                                \
			     ".rept " TEXT_OF(HOPS) "\n add $1, %rax; jmp 1f; ud2\n1:\n .endr", \
			     .instructions = 2 * HOPS + 2, .branches = HOPS + 1,                \
			     .conditional_branches = 1, .traits = WORK_SLOW)

HOPPING_WORKLOAD(hop_loop);
HOPPING_WORKLOAD(other_hop_loop);

static void select_options(struct ibs_unit *unit, uint64_t options)
{
	unit->pmu->driver->select(unit->pmu, unit->id,
				  &(struct event_spec){ .id = EVENT_RAW,
							.code = options,
							.levels = IN_KERNEL | IN_USER,
							.interrupt = true });
}

struct ibs_unit *unit_under_test(struct test_case *tc)
{
	struct ibs_unit *unit = &ibs_of(tc->pmu)->unit[tc->counter];

	select_options(unit, unit->options & IBS_OP_CNT_CTL);
	detail(tc, "%s", mode_name(unit));
	return unit;
}

bool counts_cycles(const struct ibs_unit *unit)
{
	return unit->id == IBS_OP && !(unit->config & IBS_OP_CNT_CTL);
}

const char *mode_name(const struct ibs_unit *unit)
{
	if (unit->id == IBS_FETCH)
		return unit->config ? "fetch unit, randomised" : "fetch unit";
	return counts_cycles(unit) ? "op unit, counting cycles" : "op unit, counting ops";
}

bool select_mode(struct test_case *tc, struct ibs_unit *unit, unsigned int n)
{
	uint64_t other_mode = unit->options & (IBS_FETCH_RAND_EN | IBS_OP_CNT_CTL);

	if (n > (other_mode != 0))
		return false;
	select_options(unit, n ? other_mode : 0);
	detail(tc, "%s", mode_name(unit));
	return true;
}

uint64_t hops_for(const struct ibs_unit *unit, uint64_t events)
{
	return events / (unit->id == IBS_FETCH ? hop_loop.branches : hop_loop.instructions) + 1;
}

void work_for(struct test_case *tc, const struct ibs_unit *unit, uint64_t events)
{
	do_job(tc, JOB(hop_loop, hops_for(unit, events), LEVEL_KERNEL));
}

uint64_t read_control(const struct ibs_unit *unit)
{
	return pmu_read(unit->pmu, unit->control);
}

bool is_valid(const struct ibs_unit *unit)
{
	return read_control(unit) & unit->valid;
}

void turn_off(struct ibs_unit *unit)
{
	if ((read_control(unit) & (unit->enable | unit->valid)) == unit->enable)
		ibs_disable(unit, 0);
	pmu_write(unit->pmu, unit->control, 0);
}

void turn_on(struct ibs_unit *unit, uint64_t period, uint64_t count)
{
	turn_off(unit);
	pmu_write(unit->pmu, unit->control,
		  unit->config | ibs_period_bits(unit, period) | ibs_count_bits(unit, count) |
			  unit->enable);
}

void await_valid(struct test_case *tc, const struct ibs_unit *unit, const struct job *job)
{
	bool valid = false;

	for (unsigned int periods = 0; periods < BARREN_PERIODS && !valid; periods++) {
		do_job(tc, job);
		valid = is_valid(unit);
	}
	expect_that(tc, "an enabled unit sets its valid bit", valid);
}

void hop_until_valid(struct test_case *tc, const struct ibs_unit *unit, uint64_t period)
{
	await_valid(tc, unit, JOB(hop_loop, hops_for(unit, period), LEVEL_KERNEL));
}

void hold_sample(struct test_case *tc, struct ibs_unit *unit)
{
	pmu_route(tc->pmu, DELIVER_NONE);
	turn_on(unit, PLAIN_PERIOD, 0);
	hop_until_valid(tc, unit, PLAIN_PERIOD);
}

static bool on_overflow(struct listener *listener, const struct sample *sample)
{
	struct sampler *sampler = container_of(listener, struct sampler, listener);
	struct pmu *pmu = sampler->unit->pmu;

	sampler->events += pmu->driver->read(pmu, sampler->unit->id);
	if (sampler->on_sample)
		sampler->on_sample(sampler, sample);
	pmu->driver->arm(pmu, sampler->unit->id, sampler->period);
	return ++sampler->samples < sampler->limit;
}

void attach_sampler(struct sampler *sampler)
{
	struct ibs_unit *unit = sampler->unit;

	sampler->listener.overflow = on_overflow;
	sampler->samples = sampler->events = 0;
	select_options(unit, unit->config);
	unit->pmu->driver->arm(unit->pmu, unit->id, sampler->period);
	unit->pmu->counter[unit->id].listener = &sampler->listener;
}

void start_unit(struct ibs_unit *unit)
{
	unit->pmu->driver->start(unit->pmu, BIT(unit->id));
}

void stop_unit(struct ibs_unit *unit)
{
	unit->pmu->driver->stop(unit->pmu, BIT(unit->id));
}

void await_samples(struct test_case *tc, struct sampler *sampler, uint64_t wanted)
{
	const uint64_t periods = 4;
	struct ibs_unit *unit = sampler->unit;
	uint64_t barren = 0, period = unit->hw_period;

	for (unsigned int chunk = 1; sampler->samples < wanted; chunk++) {
		uint64_t hw_periods = unit->hw_periods, samples = sampler->samples;

		do_job(tc, JOB(hop_loop, hops_for(unit, periods * period),
			       chunk % 4 ? LEVEL_KERNEL : LEVEL_USER));
		if (hw_periods == unit->hw_periods && is_valid(unit))
			expect_that(tc, "a valid sample brings an NMI",
				    wait_for(tc, &unit->hw_periods, hw_periods + 1));
		barren = samples == sampler->samples ? barren + periods : 0;
		expect_at_most(tc, "periods of work without a sample", barren, BARREN_PERIODS);
	}
}

void take_samples(struct test_case *tc, struct sampler *sampler)
{
	attach_sampler(sampler);
	start_unit(sampler->unit);
	await_samples(tc, sampler, sampler->limit);
	stop_unit(sampler->unit);
}

void learn_latency(struct test_case *tc, struct ibs_unit *unit)
{
	struct sampler sampler = { .unit = unit, .period = LATENCY_PERIOD, .limit = 1 };

	for (unsigned int n = 0; n < LATENCY_TRIES; n++) {
		uint64_t instructions = 0;

		attach_sampler(&sampler);
		start_unit(unit);
		while (!sampler.samples && instructions < LONGEST_LATENCY) {
			uint64_t loops = instructions / 4 / hop_loop.instructions + 1;

			do_job(tc, JOB(hop_loop, loops, LEVEL_KERNEL));
			instructions += loops * hop_loop.instructions;
		}
		await_samples(tc, &sampler, 1);
		tc->pmu->longest_skid = MAX(tc->pmu->longest_skid, instructions);
	}
	tc->pmu->counter[unit->id].listener = NULL;
	settle(tc);
	pmu_irq_expire_credits();
}

struct pmu *core_pmu(struct test_case *tc, enum event_id event, unsigned int *counter)
{
	struct pmu *core = pmu_sibling(tc->pmu, "amd");

	*counter = core ? lowest_bit(pmu_counters_of(core, event)) : NO_COUNTER;
	if (*counter == NO_COUNTER)
		skip(tc, "no core counter is free to count %s", event_names[event]);
	return core;
}
