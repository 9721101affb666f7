#include "tests/support/x86_64/ibs.h"

#include "arch/x86_64/workload_asm.h"

/* A flushed op gives no sample, so a few periods may pass without one. */
#define EMPTY_PERIOD_LIMIT 256

#define LATENCY_TRIES  8
#define LATENCY_PERIOD 256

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

struct ibs_unit *ibs_unit_under_test(struct test_case *tc)
{
	struct ibs_unit *unit = &ibs_of(tc->pmu)->unit[tc->counter];

	select_options(unit, unit->options & IBS_OP_CNT_CTL);
	case_detail(tc, "%s", ibs_mode_name(unit));
	return unit;
}

bool ibs_counts_cycles(const struct ibs_unit *unit)
{
	return unit->id == IBS_OP && !(unit->config & IBS_OP_CNT_CTL);
}

const char *ibs_mode_name(const struct ibs_unit *unit)
{
	if (unit->id == IBS_FETCH)
		return unit->config ? "fetch unit, with IbsRandEn" : "fetch unit";
	return ibs_counts_cycles(unit) ? "op unit, counting cycles" : "op unit, counting ops";
}

bool ibs_select_mode(struct test_case *tc, struct ibs_unit *unit, unsigned int n)
{
	uint64_t other_mode = unit->options & (IBS_FETCH_RAND_EN | IBS_OP_CNT_CTL);

	if (n > (other_mode != 0))
		return false;
	select_options(unit, n ? other_mode : 0);
	case_detail(tc, "%s", ibs_mode_name(unit));
	return true;
}

uint64_t ibs_hops_for(const struct ibs_unit *unit, uint64_t events)
{
	return events / (unit->id == IBS_FETCH ? hop_loop.branches : hop_loop.instructions) + 1;
}

void ibs_work_for(struct test_case *tc, const struct ibs_unit *unit, uint64_t events)
{
	do_job(tc, JOB(hop_loop, ibs_hops_for(unit, events), LEVEL_KERNEL));
}

uint64_t ibs_read_control(const struct ibs_unit *unit)
{
	return pmu_read(unit->pmu, unit->control);
}

bool ibs_is_valid(const struct ibs_unit *unit)
{
	return ibs_read_control(unit) & unit->valid;
}

void ibs_raw_disable(struct ibs_unit *unit)
{
	if ((ibs_read_control(unit) & (unit->enable | unit->valid)) == unit->enable)
		ibs_disable(unit, 0);
	pmu_write(unit->pmu, unit->control, 0);
}

void ibs_raw_enable(struct ibs_unit *unit, uint64_t period, uint64_t count)
{
	ibs_raw_disable(unit);
	pmu_write(unit->pmu, unit->control,
		  unit->config | ibs_period_bits(unit, period) | ibs_count_bits(unit, count) |
			  unit->enable);
}

void ibs_await_valid(struct test_case *tc, const struct ibs_unit *unit, const struct job *job)
{
	bool valid = false;

	for (unsigned int periods = 0; periods < EMPTY_PERIOD_LIMIT && !valid; periods++) {
		do_job(tc, job);
		valid = ibs_is_valid(unit);
	}
	expect_that(tc, "an enabled IBS unit sets its valid bit within 256 periods", valid);
}

void ibs_hop_until_valid(struct test_case *tc, const struct ibs_unit *unit, uint64_t period)
{
	ibs_await_valid(tc, unit, JOB(hop_loop, ibs_hops_for(unit, period), LEVEL_KERNEL));
}

void ibs_hold_sample(struct test_case *tc, struct ibs_unit *unit)
{
	pmu_route(tc->pmu, DELIVER_NONE);
	ibs_raw_enable(unit, PLAIN_PERIOD, 0);
	ibs_hop_until_valid(tc, unit, PLAIN_PERIOD);
}

static bool on_overflow(struct listener *listener, const struct sample *sample)
{
	struct ibs_sampler *sampler = container_of(listener, struct ibs_sampler, listener);
	struct pmu *pmu = sampler->unit->pmu;

	sampler->events += pmu->driver->read(pmu, sampler->unit->id);
	if (sampler->on_sample)
		sampler->on_sample(sampler, sample);
	pmu->driver->arm(pmu, sampler->unit->id, sampler->period);
	return ++sampler->samples < sampler->limit;
}

void ibs_sampler_attach(struct ibs_sampler *sampler)
{
	struct ibs_unit *unit = sampler->unit;

	sampler->listener.overflow = on_overflow;
	sampler->samples = sampler->events = 0;
	select_options(unit, unit->config);
	unit->pmu->driver->arm(unit->pmu, unit->id, sampler->period);
	unit->pmu->counter[unit->id].listener = &sampler->listener;
}

void ibs_driver_start(struct ibs_unit *unit)
{
	unit->pmu->driver->start(unit->pmu, BIT(unit->id));
}

void ibs_driver_stop(struct ibs_unit *unit)
{
	unit->pmu->driver->stop(unit->pmu, BIT(unit->id));
}

void ibs_sampler_await(struct test_case *tc, struct ibs_sampler *sampler, uint64_t wanted)
{
	const uint64_t periods = 4;
	struct ibs_unit *unit = sampler->unit;
	uint64_t empty_periods = 0, period = unit->hw_period;

	for (unsigned int chunk = 1; sampler->samples < wanted; chunk++) {
		uint64_t hw_periods = unit->hw_periods, samples = sampler->samples;

		do_job(tc, JOB(hop_loop, ibs_hops_for(unit, periods * period),
			       chunk % 4 ? LEVEL_KERNEL : LEVEL_USER));
		if (hw_periods == unit->hw_periods && ibs_is_valid(unit))
			expect_that(tc, "an NMI arrives after the IBS valid bit is set",
				    wait_for_count(tc, &unit->hw_periods, hw_periods + 1));
		empty_periods = samples == sampler->samples ? empty_periods + periods : 0;
		expect_at_most(tc, "consecutive IBS periods without a sample", empty_periods,
			       EMPTY_PERIOD_LIMIT);
	}
}

void ibs_sampler_run(struct test_case *tc, struct ibs_sampler *sampler)
{
	ibs_sampler_attach(sampler);
	ibs_driver_start(sampler->unit);
	ibs_sampler_await(tc, sampler, sampler->limit);
	ibs_driver_stop(sampler->unit);
}

void ibs_measure_latency(struct test_case *tc, struct ibs_unit *unit)
{
	struct ibs_sampler sampler = { .unit = unit, .period = LATENCY_PERIOD, .limit = 1 };

	for (unsigned int n = 0; n < LATENCY_TRIES; n++) {
		uint64_t instructions = 0;

		ibs_sampler_attach(&sampler);
		ibs_driver_start(unit);
		while (!sampler.samples && instructions < SKID_LIMIT) {
			uint64_t loops = instructions / 4 / hop_loop.instructions + 1;

			do_job(tc, JOB(hop_loop, loops, LEVEL_KERNEL));
			instructions += loops * hop_loop.instructions;
		}
		ibs_sampler_await(tc, &sampler, 1);
		edge_record_skid(tc, instructions);
	}
	tc->pmu->counter[unit->id].listener = NULL;
	wait_out_skid(tc);
	pmu_irq_expire_credits();
}

struct pmu *ibs_core_pmu(struct test_case *tc, enum event_id event, unsigned int *counter)
{
	struct pmu *core = pmu_sibling(tc->pmu, "amd");

	*counter = core ? lowest_bit(pmu_counters_of(core, event)) : NO_COUNTER;
	if (*counter == NO_COUNTER)
		case_skip(tc, "needs a core counter that can count %s, and none is usable",
			  event_names[event]);
	return core;
}
