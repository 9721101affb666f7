/* IBS samples follow the period. */
#include "tests/support/x86_64/ibs.h"

/*
 * The distance allowed between the maximum and the last count seen before valid is set. The count
 * may also pass the maximum by this much while the tagged op completes.
 */
#define NEAR_ENOUGH 256
#define APPROACHES  256
#define RATE_TRIES  5
#define RATE_LOOPS  64

static uint64_t period_mask(const struct ibs_unit *unit)
{
	return unit->pmu->counter[unit->id].max_period;
}

static void need_count(struct test_case *tc, const struct ibs_unit *unit)
{
	if (unit->id == IBS_OP && !pmu_feature(tc->pmu, "op-count"))
		case_skip(tc, "this CPU cannot read or write IbsOpCurCnt");
}

TEST(sample, control_bits, ON_EACH_UNIT, .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL,
     .rule = "Each bit of the maximum count, and each option bit, of an IBS control "
	     "register reads back as written",
     .covers = "kind:K6 kind:A5")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	uint64_t bits = ibs_period_bits(unit, period_mask(unit)) | unit->options;

	for_each_bit(bit, bits) {
		for (unsigned int inverted = 0; inverted < 2; inverted++) {
			uint64_t value = inverted ? bits & ~BIT(bit) : BIT(bit);

			pmu_write(tc->pmu, unit->control, value);
			expect_bits(tc, "the IBS control register after a write",
				    ibs_read_control(unit) & (bits | unit->enable | unit->valid),
				    value);
		}
	}
}

/*
 * Starts the count ever closer to the maximum, and reads it back at once. Returns the smallest
 * distance from the maximum that was seen with valid clear. Stops early at `good_enough`.
 */
static uint64_t closest_approach(struct test_case *tc, struct ibs_unit *unit, uint64_t period,
				 uint64_t good_enough)
{
	const uint64_t step = unit->id == IBS_FETCH ? IBS_PERIOD_STEP : 1, longest_lead = 4096;
	uint64_t closest = period, lead = longest_lead;

	for (unsigned int n = 0; n < APPROACHES && closest > good_enough; n++) {
		uint64_t start = period - ALIGN_UP(lead, step), control, count;

		ibs_raw_enable(unit, period, start);
		control = ibs_read_control(unit);
		count = ibs_count_of(unit, control);
		if ((control & unit->valid) || count < start || count >= period) {
			lead = MIN(lead + step + lead / 16, longest_lead);
			continue;
		}
		closest = MIN(closest, period - count);
		lead = count - start + step + random_below(&tc->random, 2);
		lead = MIN(lead, longest_lead);
	}
	return closest;
}

/* Starts just under the maximum. A flushed op restarts the count, so several tries are allowed. */
static void expect_sample_at_maximum(struct test_case *tc, struct ibs_unit *unit, uint64_t period)
{
	const unsigned int tries = 16, polls = 64;
	uint64_t control = 0;

	for (unsigned int poll = 0; poll < tries * polls && !(control & unit->valid); poll++) {
		if (poll % polls == 0)
			ibs_raw_enable(unit, period, period - NEAR_ENOUGH);
		ibs_work_for(tc, unit, 1);
		control = ibs_read_control(unit);
		if (!(control & unit->valid))
			expect_at_most(tc,
				       "the current IBS count while the valid bit is still clear",
				       ibs_count_of(unit, control), period + NEAR_ENOUGH);
	}
	expect_that(tc, "the valid bit is set when the current count reaches the maximum count",
		    control & unit->valid);
}

/* Presetting the current count avoids running the 2^27 ops that the top bit would need. */
TEST(sample, period_bits, ON_EACH_UNIT, .after = "sample.control_bits,sample.remainder",
     .ground = GROUND_MANUAL,
     .rule = "An IBS unit samples when its current count reaches the maximum count, for "
	     "each bit of the maximum",
     .topic = TOPIC_OVERFLOW, .covers = "kind:K6")
{
	const uint64_t base = 8192;
	struct ibs_unit *unit = ibs_unit_under_test(tc);

	need_count(tc, unit);
	pmu_route(tc->pmu, DELIVER_NONE);
	for_each_mode(tc, unit) {
		uint64_t usual;

		/* The random bits would hide the lowest bit of the maximum. */
		if (unit->config & IBS_FETCH_RAND_EN)
			continue;
		usual = closest_approach(tc, unit, base,
					 unit->id == IBS_FETCH ? IBS_PERIOD_STEP : 1);
		case_detail(tc, "%s, period 0x%llx", ibs_mode_name(unit), (unsigned long long)base);
		expect_at_most(
			tc,
			"the maximum count minus the highest current count seen before the valid "
			"bit was set",
			usual, NEAR_ENOUGH);
		for (unsigned int bit = lowest_bit(IBS_PERIOD_STEP);
		     BIT(bit - 1) <= period_mask(unit); bit++) {
			/* Add each bit to the base period in turn, and finally set all bits. */
			uint64_t period =
				BIT(bit) > period_mask(unit) ? period_mask(unit) : base | BIT(bit);
			uint64_t allowed = usual + IBS_PERIOD_STEP - 1;

			case_detail(tc, "%s, period 0x%llx", ibs_mode_name(unit),
				    (unsigned long long)period);
			expect_at_most(tc,
				       "the maximum count minus the highest current count seen "
				       "before the valid "
				       "bit was set",
				       closest_approach(tc, unit, period, allowed), allowed);
			expect_sample_at_maximum(tc, unit, period);
		}
	}
}

/* Interrupts and SMIs only add to the count, so take the least of several runs. */
static uint64_t count_of_hops(struct test_case *tc, struct ibs_unit *unit, uint64_t loops)
{
	uint64_t least = UINT64_MAX;

	for (unsigned int n = 0; n < RATE_TRIES; n++) {
		uint64_t control;

		ibs_raw_enable(unit, period_mask(unit), 0);
		do_job(tc, JOB(hop_loop, loops, LEVEL_KERNEL));
		control = ibs_read_control(unit);
		if (!(control & unit->valid))
			least = MIN(least, ibs_count_of(unit, control));
	}
	ibs_raw_disable(unit);
	expect_that(tc, "a short run gives no sample at the longest period", least != UINT64_MAX);
	return least;
}

/* What RATE_LOOPS of hop_loop add to the count. */
static uint64_t count_slope(struct test_case *tc, struct ibs_unit *unit)
{
	uint64_t once = count_of_hops(tc, unit, RATE_LOOPS);
	uint64_t twice = count_of_hops(tc, unit, 2 * RATE_LOOPS);

	expect_at_least(tc, "the IBS count for 128 iterations of a loop, against the count for 64",
			twice, once + 1);
	return twice - once;
}

static struct pmu *count_core_cycles(struct test_case *tc, unsigned int *counter)
{
	struct pmu *core = ibs_core_pmu(tc, EVENT_CYCLES, counter);

	core->driver->select(
		core, *counter,
		&(struct event_spec){ .id = EVENT_CYCLES, .levels = IN_KERNEL | IN_USER });
	core->driver->arm(core, *counter, 0);
	core->driver->start(core, BIT(*counter));
	return core;
}

/* Returns the op count as a percentage of core cycles, taking the greatest of several runs. */
static uint64_t share_of_cycles(struct test_case *tc, struct ibs_unit *unit)
{
	unsigned int counter;
	struct pmu *core = count_core_cycles(tc, &counter);
	uint64_t best = 0;

	for (unsigned int n = 0; n < RATE_TRIES; n++) {
		uint64_t cycles = core->driver->read(core, counter), count;

		ibs_raw_enable(unit, period_mask(unit), 0);
		do_job(tc, JOB(hop_loop, 4 * RATE_LOOPS, LEVEL_KERNEL));
		count = ibs_count_of(unit, ibs_read_control(unit));
		cycles = core->driver->read(core, counter) - cycles;
		if (!cycles)
			case_skip(tc, "the core counter counts no cycles");
		best = MAX(best, 100 * count / cycles);
	}
	ibs_raw_disable(unit);
	core->driver->stop(core, BIT(counter));
	return best;
}

TEST(sample, count_rate, ON_EACH_UNIT, .after = "sample.control_bits,sample.remainder",
     .ground = GROUND_GROSS,
     .rule = "The current count of an IBS unit rises with fetches, ops or core cycles, "
	     "as selected",
     .topic = TOPIC_EVENTS, .covers = "kind:K6")
{
	const uint64_t instructions = (uint64_t)RATE_LOOPS * hop_loop.instructions;
	struct ibs_unit *unit = ibs_unit_under_test(tc);

	need_count(tc, unit);
	pmu_route(tc->pmu, DELIVER_NONE);
	/*
	 * The size of a fetch depends on the CPU, so fetches have only an upper bound. Each ADD and
	 * JMP is one op.
	 */
	if (unit->id == IBS_FETCH) {
		expect_at_most(tc,
			       "fetches counted for 64 iterations of a loop of 194 instructions",
			       count_slope(tc, unit), 2 * instructions);
		return;
	}
	if (!ibs_counts_cycles(unit))
		expect_between(tc, "ops counted for 64 iterations of a loop of 194 instructions",
			       count_slope(tc, unit), instructions * 5 / 8, instructions * 3 / 2);
	ibs_select_mode(tc, unit, 0);
	expect_between(tc, "IbsOpCurCnt when counting cycles, as a percentage of core cycles",
		       share_of_cycles(tc, unit), 60, 125);
}

/* Returns how many samples the loops gave. */
static uint64_t sample_hops(struct test_case *tc, struct ibs_unit *unit, uint64_t period,
			    uint64_t loops)
{
	struct ibs_sampler sampler = { .unit = unit, .period = period, .limit = 1000 };

	ibs_sampler_attach(&sampler);
	ibs_driver_start(unit);
	do_job(tc, JOB(hop_loop, loops, LEVEL_KERNEL));
	ibs_driver_stop(unit);
	tc->pmu->counter[unit->id].listener = NULL;
	return sampler.samples;
}

TEST(sample, follows_work, ON_EACH_UNIT,
     .after = "sample.count_rate,sample.period_bits,sample.every_sample_interrupts",
     .ground = GROUND_GROSS,
     .rule = "An IBS unit that the handler re-arms gives about one sample for each "
	     "period of work",
     .topic = TOPIC_OVERFLOW, .covers = "kind:K6")
{
	const uint64_t periods = 24;
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	uint64_t slope;

	need_count(tc, unit);
	if (ibs_counts_cycles(unit))
		case_skip(
			tc,
			"the op unit can count only cycles, and a workload has no known cycle count");
	ibs_measure_latency(tc, unit);
	slope = count_slope(tc, unit);
	for (uint64_t period = 4096; period <= 16384; period *= 3) {
		/*
		 * The unit pauses from a sample until its handler, and counts the handler's exit.
		 */
		uint64_t least = periods * period / (period + 2 * edge_longest_skid(tc)) * 5 / 8;

		case_detail(tc, "%s, period %u", ibs_mode_name(unit), (unsigned int)period);
		expect_between(
			tc, "samples in 24 periods of work",
			sample_hops(tc, unit, period, periods * period * RATE_LOOPS / slope + 1),
			least, periods * 3 / 2);
	}
}

TEST(sample, follows_cycles, ON_IBS, .feature = "op", .after = "sample.follows_work",
     .ground = GROUND_MANUAL,
     .rule = "When it counts cycles, the IBS op unit gives at most one sample for each "
	     "period of core cycles",
     .topic = TOPIC_OVERFLOW, .covers = "kind:K6")
{
	const uint64_t period = 4096, random_start = 128;
	struct ibs_unit *unit = &ibs_of(tc->pmu)->unit[IBS_OP];
	unsigned int counter;
	struct pmu *core = count_core_cycles(tc, &counter);
	uint64_t samples, cycles;

	if (!(tc->counters & BIT(IBS_OP)))
		case_skip(tc, "the op unit failed an earlier test");
	ibs_select_mode(tc, unit, 0);
	samples = sample_hops(tc, unit, period, ibs_hops_for(unit, 64 * period));
	cycles = core->driver->read(core, counter);
	if (!cycles)
		case_skip(tc, "the core counter counts no cycles");
	expect_at_most(tc, "IBS op samples, against core cycles divided by the period", samples,
		       cycles / (period - random_start) + 1);
}

TEST(sample, long_rearm, ON_EACH_UNIT, .after = "sample.period_bits", .topic = TOPIC_OVERFLOW,
     .ground = GROUND_MANUAL,
     .rule = "The high bits of the IBS maximum count take effect when the handler "
	     "re-arms the unit with them",
     .covers = "kind:K6")
{
	const uint64_t low_part = 256;
	struct ibs_unit *unit = ibs_unit_under_test(tc);

	for_each_bit(bit, period_mask(unit) & BITS(63, 17)) {
		struct ibs_sampler sampler = { .unit = unit, .period = low_part, .limit = 2 };

		case_detail(tc, "%s, period 0x%llx", ibs_mode_name(unit),
			    (unsigned long long)(low_part | BIT(bit)));
		ibs_sampler_attach(&sampler);
		sampler.period |= BIT(bit);
		ibs_driver_start(unit);
		ibs_sampler_await(tc, &sampler, 1);
		expect_bits(tc, "the maximum count after the handler re-armed the unit",
			    ibs_period_of(unit, ibs_read_control(unit)), sampler.period);
		ibs_work_for(tc, unit, 4 * low_part);
		expect_that(tc, "no sample comes in the first 1024 events of the long period",
			    !ibs_is_valid(unit) && sampler.samples == 1);
		ibs_driver_stop(unit);
	}
}

TEST(sample, remainder, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .ground = GROUND_GROSS,
     .rule = "The rest of an IBS period carries over a stop, so that short runs add up "
	     "to samples",
     .topic = TOPIC_OVERFLOW, .covers = "kind:K2 kind:K6")
{
	const uint64_t bursts = 48, bursts_in_period = 8;
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	struct event event = { .period = SAMPLE_PERIOD };
	uint64_t total = 0;

	need_count(tc, unit);
	expect_that(tc, "the driver can open a sampling event on the IBS unit",
		    event_open(&event, tc->pmu, unit->id,
			       (struct event_spec){ .id = EVENT_RAW,
						    .code = unit->config,
						    .levels = IN_KERNEL | IN_USER }));
	for (unsigned int n = 0; n < bursts; n++) {
		event_start(&event);
		ibs_work_for(tc, unit, SAMPLE_PERIOD / bursts_in_period);
		event_stop(&event);
		expect_at_least(tc, "the event's total after one more start and stop",
				event_total(&event), total + 1);
		total = event_total(&event);
	}
	event_close(&event);
	/* A stop may erase a sample. It then comes one minimum period into the next run. */
	expect_between(tc, "whole periods in the event's total, against the samples delivered",
		       (total - event.dropped) / SAMPLE_PERIOD, event.samples, event.samples + 1);
}
