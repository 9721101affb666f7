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

struct ibs_unit *unit_under_test(struct run *run)
{
	struct ibs_unit *unit = &ibs_of(run->pmu)->unit[run->counter];

	select_options(unit, unit->options & IBS_OP_CNT_CTL);
	detail(run, "%s", mode_name(unit));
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

bool select_mode(struct run *run, struct ibs_unit *unit, unsigned int n)
{
	uint64_t other_mode = unit->options & (IBS_FETCH_RAND_EN | IBS_OP_CNT_CTL);

	if (n > (other_mode != 0))
		return false;
	select_options(unit, n ? other_mode : 0);
	detail(run, "%s", mode_name(unit));
	return true;
}

uint64_t hops_for(const struct ibs_unit *unit, uint64_t events)
{
	return events / (unit->id == IBS_FETCH ? hop_loop.branches : hop_loop.instructions) + 1;
}

void work_for(struct run *run, const struct ibs_unit *unit, uint64_t events)
{
	do_job(run, JOB(hop_loop, hops_for(unit, events), LEVEL_KERNEL));
}

uint64_t read_control(const struct ibs_unit *unit)
{
	return pmu_get(unit->pmu, unit->control);
}

bool is_valid(const struct ibs_unit *unit)
{
	return read_control(unit) & unit->valid;
}

void turn_off(struct ibs_unit *unit)
{
	if ((read_control(unit) & (unit->enable | unit->valid)) == unit->enable)
		ibs_disable(unit, 0);
	pmu_set(unit->pmu, unit->control, 0);
}

void turn_on(struct ibs_unit *unit, uint64_t period, uint64_t count)
{
	turn_off(unit);
	pmu_set(unit->pmu, unit->control,
		unit->config | ibs_period_bits(unit, period) | ibs_count_bits(unit, count) |
			unit->enable);
}

void await_valid(struct run *run, const struct ibs_unit *unit, const struct job *job)
{
	bool valid = false;

	for (unsigned int periods = 0; periods < BARREN_PERIODS && !valid; periods++) {
		do_job(run, job);
		valid = is_valid(unit);
	}
	expect_that(run, "an enabled unit sets its valid bit", valid);
}

void hop_until_valid(struct run *run, const struct ibs_unit *unit, uint64_t period)
{
	await_valid(run, unit, JOB(hop_loop, hops_for(unit, period), LEVEL_KERNEL));
}

void hold_sample(struct run *run, struct ibs_unit *unit)
{
	pmu_route(run->pmu, DELIVER_NONE);
	turn_on(unit, PLAIN_PERIOD, 0);
	hop_until_valid(run, unit, PLAIN_PERIOD);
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

void await_samples(struct run *run, struct sampler *sampler, uint64_t wanted)
{
	const uint64_t periods = 4;
	struct ibs_unit *unit = sampler->unit;
	uint64_t barren = 0, period = unit->lap;

	for (unsigned int chunk = 1; sampler->samples < wanted; chunk++) {
		uint64_t laps = unit->laps, samples = sampler->samples;

		do_job(run, JOB(hop_loop, hops_for(unit, periods * period),
				chunk % 4 ? LEVEL_KERNEL : LEVEL_USER));
		if (laps == unit->laps && is_valid(unit))
			expect_that(run, "a valid sample brings an NMI",
				    wait_for(run, &unit->laps, laps + 1));
		barren = samples == sampler->samples ? barren + periods : 0;
		expect_at_most(run, "periods of work without a sample", barren, BARREN_PERIODS);
	}
}

void take_samples(struct run *run, struct sampler *sampler)
{
	attach_sampler(sampler);
	start_unit(sampler->unit);
	await_samples(run, sampler, sampler->limit);
	stop_unit(sampler->unit);
}

void learn_latency(struct run *run, struct ibs_unit *unit)
{
	struct sampler sampler = { .unit = unit, .period = LATENCY_PERIOD, .limit = 1 };

	for (unsigned int n = 0; n < LATENCY_TRIES; n++) {
		uint64_t instructions = 0;

		attach_sampler(&sampler);
		start_unit(unit);
		while (!sampler.samples && instructions < LONGEST_LATENCY) {
			uint64_t loops = instructions / 4 / hop_loop.instructions + 1;

			do_job(run, JOB(hop_loop, loops, LEVEL_KERNEL));
			instructions += loops * hop_loop.instructions;
		}
		await_samples(run, &sampler, 1);
		run->pmu->longest_skid = MAX(run->pmu->longest_skid, instructions);
	}
	run->pmu->counter[unit->id].listener = NULL;
	settle(run);
	dispatch_lapse_credits();
}

struct pmu *core_pmu(struct run *run, enum event_id event, unsigned int *counter)
{
	struct pmu *core = pmu_sibling(run->pmu, "amd");

	*counter = core ? lowest_bit(pmu_counters_of(core, event)) : NO_COUNTER;
	if (*counter == NO_COUNTER)
		skip(run, "no core counter is free to count %s", event_names[event]);
	return core;
}
