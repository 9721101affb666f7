/* IBS samples follow the period. */
#include "tests/support/x86_64/ibs.h"

/* How far from the maximum a count may be last seen, and how far past it while a tag is made. */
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
		skip(tc, "the op count cannot be read or written on this CPU");
}

TEST(sample, control_bits, ON_EACH_UNIT, .topic = TOPIC_REGISTERS,
     .rule = "Each bit of the maximum count, and each option, reads back as written",
     .covers = "kind:K6 kind:A5")
{
	struct ibs_unit *unit = unit_under_test(tc);
	uint64_t bits = ibs_period_bits(unit, period_mask(unit)) | unit->options;

	for_each_bit(bit, bits) {
		for (unsigned int inverted = 0; inverted < 2; inverted++) {
			uint64_t value = inverted ? bits & ~BIT(bit) : BIT(bit);

			expect_trap(tc, "writing the control",
				    pmu_try_write(tc->pmu, unit->control, value), TRAP_NONE);
			expect_bits(tc, "the control's settings",
				    read_control(unit) & (bits | unit->enable | unit->valid),
				    value);
		}
	}
}

/*
 * Starts the count ever closer to the maximum, and reads it at once. Returns by how little it was
 * ever seen to fall short with valid still clear; it ends once that is `good_enough`.
 */
static uint64_t closest_approach(struct test_case *tc, struct ibs_unit *unit, uint64_t period,
				 uint64_t good_enough)
{
	const uint64_t step = unit->id == IBS_FETCH ? IBS_PERIOD_STEP : 1, longest_lead = 4096;
	uint64_t closest = period, lead = longest_lead;

	for (unsigned int n = 0; n < APPROACHES && closest > good_enough; n++) {
		uint64_t start = period - ALIGN_UP(lead, step), control, count;

		turn_on(unit, period, start);
		control = read_control(unit);
		count = ibs_count_of(unit, control);
		if ((control & unit->valid) || count < start || count >= period) {
			lead = MIN(lead + step + lead / 16, longest_lead);
			continue;
		}
		closest = MIN(closest, period - count);
		lead = MIN(count - start + step + random_below(&tc->random, 2), longest_lead);
	}
	return closest;
}

/* From just under the maximum. A flushed op starts the count again, so one lap of a few must do. */
static void expect_sample_at_maximum(struct test_case *tc, struct ibs_unit *unit, uint64_t period)
{
	const unsigned int hw_periods = 16, polls = 64;
	uint64_t control = 0;

	for (unsigned int poll = 0; poll < hw_periods * polls && !(control & unit->valid); poll++) {
		if (poll % polls == 0)
			turn_on(unit, period, period - NEAR_ENOUGH);
		work_for(tc, unit, 1);
		control = read_control(unit);
		if (!(control & unit->valid))
			expect_at_most(tc, "the count, with valid still clear",
				       ibs_count_of(unit, control), period + NEAR_ENOUGH);
	}
	expect_that(tc, "valid rises when the count reaches the maximum", control & unit->valid);
}

/* Loading the count spares the 2^27 ops that the top bit would take. */
TEST(sample, period_bits, ON_EACH_UNIT, .after = "sample.control_bits,sample.remainder",
     .rule = "The count climbs to the maximum and then gives a sample, for each bit of the maximum",
     .topic = TOPIC_OVERFLOW, .covers = "kind:K6")
{
	const uint64_t base = 8192;
	struct ibs_unit *unit = unit_under_test(tc);

	need_count(tc, unit);
	pmu_route(tc->pmu, DELIVER_NONE);
	for_each_mode(tc, unit) {
		uint64_t usual;

		/* The random bits would hide the lowest bit of the maximum. */
		if (unit->config & IBS_FETCH_RAND_EN)
			continue;
		usual = closest_approach(tc, unit, base,
					 unit->id == IBS_FETCH ? IBS_PERIOD_STEP : 1);
		detail(tc, "%s, period 0x%llx", mode_name(unit), (unsigned long long)base);
		expect_at_most(tc, "events by which the count stayed short of the maximum", usual,
			       NEAR_ENOUGH);
		for (unsigned int bit = lowest_bit(IBS_PERIOD_STEP);
		     BIT(bit - 1) <= period_mask(unit); bit++) {
			/* Each bit beside the base, and at last all of them. */
			uint64_t period =
				BIT(bit) > period_mask(unit) ? period_mask(unit) : base | BIT(bit);
			uint64_t allowed = usual + IBS_PERIOD_STEP - 1;

			detail(tc, "%s, period 0x%llx", mode_name(unit),
			       (unsigned long long)period);
			expect_at_most(tc, "events by which the count stayed short of the maximum",
				       closest_approach(tc, unit, period, allowed), allowed);
			expect_sample_at_maximum(tc, unit, period);
		}
	}
}

/* Disturbances only add, so this is the least of a few. */
static uint64_t count_of_hops(struct test_case *tc, struct ibs_unit *unit, uint64_t loops)
{
	uint64_t least = UINT64_MAX;

	for (unsigned int n = 0; n < RATE_TRIES; n++) {
		uint64_t control;

		turn_on(unit, period_mask(unit), 0);
		do_job(tc, JOB(hop_loop, loops, LEVEL_KERNEL));
		control = read_control(unit);
		if (!(control & unit->valid))
			least = MIN(least, ibs_count_of(unit, control));
	}
	turn_off(unit);
	expect_that(tc, "a short run gives no sample at the longest period", least != UINT64_MAX);
	return least;
}

/* What RATE_LOOPS of hop_loop add to the count. */
static uint64_t count_slope(struct test_case *tc, struct ibs_unit *unit)
{
	uint64_t once = count_of_hops(tc, unit, RATE_LOOPS);
	uint64_t twice = count_of_hops(tc, unit, 2 * RATE_LOOPS);

	expect_at_least(tc, "the count after twice the work", twice, once + 1);
	return twice - once;
}

static struct pmu *count_core_cycles(struct test_case *tc, unsigned int *counter)
{
	struct pmu *core = core_pmu(tc, EVENT_CYCLES, counter);

	core->driver->select(
		core, *counter,
		&(struct event_spec){ .id = EVENT_CYCLES, .levels = IN_KERNEL | IN_USER });
	core->driver->arm(core, *counter, 0);
	core->driver->start(core, BIT(*counter));
	return core;
}

/* The op count as a percentage of the core's cycles around it; the greatest of a few. */
static uint64_t share_of_cycles(struct test_case *tc, struct ibs_unit *unit)
{
	unsigned int counter;
	struct pmu *core = count_core_cycles(tc, &counter);
	uint64_t best = 0;

	for (unsigned int n = 0; n < RATE_TRIES; n++) {
		uint64_t cycles = core->driver->read(core, counter), count;

		turn_on(unit, period_mask(unit), 0);
		do_job(tc, JOB(hop_loop, 4 * RATE_LOOPS, LEVEL_KERNEL));
		count = ibs_count_of(unit, read_control(unit));
		cycles = core->driver->read(core, counter) - cycles;
		if (!cycles)
			skip(tc, "the core counter counts no cycles");
		best = MAX(best, 100 * count / cycles);
	}
	turn_off(unit);
	core->driver->stop(core, BIT(counter));
	return best;
}

TEST(sample, count_rate, ON_EACH_UNIT, .after = "sample.control_bits,sample.remainder",
     .rule = "The count rises with fetches, with ops or with core cycles, as selected",
     .topic = TOPIC_EVENTS, .covers = "kind:K6")
{
	const uint64_t instructions = (uint64_t)RATE_LOOPS * hop_loop.instructions;
	struct ibs_unit *unit = unit_under_test(tc);

	need_count(tc, unit);
	pmu_route(tc->pmu, DELIVER_NONE);
	/* How much one fetch takes in is the design's choice; each of these adds and jumps is one
	 * op. */
	if (unit->id == IBS_FETCH) {
		expect_at_most(tc, "fetches for a loop's instructions", count_slope(tc, unit),
			       2 * instructions);
		return;
	}
	if (!counts_cycles(unit))
		expect_between(tc, "ops for a loop's instructions", count_slope(tc, unit),
			       instructions * 5 / 8, instructions * 3 / 2);
	select_mode(tc, unit, 0);
	expect_between(tc, "the count, as a percentage of core cycles", share_of_cycles(tc, unit),
		       60, 125);
}

/* Returns how many samples the loops gave. */
static uint64_t sample_hops(struct test_case *tc, struct ibs_unit *unit, uint64_t period,
			    uint64_t loops)
{
	struct sampler sampler = { .unit = unit, .period = period, .limit = 1000 };

	attach_sampler(&sampler);
	start_unit(unit);
	do_job(tc, JOB(hop_loop, loops, LEVEL_KERNEL));
	stop_unit(unit);
	tc->pmu->counter[unit->id].listener = NULL;
	return sampler.samples;
}

TEST(sample, follows_work, ON_EACH_UNIT,
     .after = "sample.count_rate,sample.period_bits,sample.every_sample_interrupts",
     .rule = "Re-armed by the handler, a unit gives about one sample for each period of work",
     .topic = TOPIC_OVERFLOW, .covers = "kind:K6")
{
	const uint64_t hw_periods = 24;
	struct ibs_unit *unit = unit_under_test(tc);
	uint64_t slope;

	need_count(tc, unit);
	if (counts_cycles(unit))
		skip(tc, "the op unit counts only cycles, which work does not fix");
	learn_latency(tc, unit);
	slope = count_slope(tc, unit);
	for (uint64_t period = 4096; period <= 16384; period *= 3) {
		/* It stands still from a sample to its handler, and counts the handler's end. */
		uint64_t least = hw_periods * period / (period + 2 * tc->pmu->longest_skid) * 5 / 8;

		detail(tc, "%s, period %u", mode_name(unit), (unsigned int)period);
		expect_between(
			tc, "samples in 24 periods of work",
			sample_hops(tc, unit, period, hw_periods * period * RATE_LOOPS / slope + 1),
			least, hw_periods * 3 / 2);
	}
}

TEST(sample, follows_cycles, ON_IBS, .feature = "op", .after = "sample.follows_work",
     .rule = "Counting cycles, the op unit gives at most one sample for each period of core cycles",
     .topic = TOPIC_OVERFLOW, .covers = "kind:K6")
{
	const uint64_t period = 4096, random_start = 128;
	struct ibs_unit *unit = &ibs_of(tc->pmu)->unit[IBS_OP];
	unsigned int counter;
	struct pmu *core = count_core_cycles(tc, &counter);
	uint64_t samples, cycles;

	if (!(tc->counters & BIT(IBS_OP)))
		skip(tc, "the op unit failed an earlier test");
	select_mode(tc, unit, 0);
	samples = sample_hops(tc, unit, period, hops_for(unit, 64 * period));
	cycles = core->driver->read(core, counter);
	if (!cycles)
		skip(tc, "the core counter counts no cycles");
	expect_at_most(tc, "samples", samples, cycles / (period - random_start) + 1);
}

TEST(sample, long_rearm, ON_EACH_UNIT, .after = "sample.period_bits", .topic = TOPIC_OVERFLOW,
     .rule = "The high bits of a maximum count when the handler re-arms with them",
     .covers = "kind:K6")
{
	const uint64_t low_part = 256;
	struct ibs_unit *unit = unit_under_test(tc);

	for_each_bit(bit, period_mask(unit) & BITS(63, 17)) {
		struct sampler sampler = { .unit = unit, .period = low_part, .limit = 2 };

		detail(tc, "%s, period 0x%llx", mode_name(unit),
		       (unsigned long long)(low_part | BIT(bit)));
		attach_sampler(&sampler);
		sampler.period |= BIT(bit);
		start_unit(unit);
		await_samples(tc, &sampler, 1);
		expect_bits(tc, "the maximum after re-arming",
			    ibs_period_of(unit, read_control(unit)), sampler.period);
		work_for(tc, unit, 4 * low_part);
		expect_that(tc, "a small part of the period gives no sample",
			    !is_valid(unit) && sampler.samples == 1);
		stop_unit(unit);
	}
}

TEST(sample, remainder, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .rule = "What is left of a period carries over a stop, so that short runs add up to samples",
     .topic = TOPIC_OVERFLOW, .covers = "kind:K2 kind:K6")
{
	const uint64_t bursts = 48, bursts_in_period = 8;
	struct ibs_unit *unit = unit_under_test(tc);
	struct event event = { .period = SAMPLE_PERIOD };
	uint64_t total = 0;

	need_count(tc, unit);
	expect_that(tc, "the unit takes an event",
		    event_open(&event, tc->pmu, unit->id,
			       (struct event_spec){ .id = EVENT_RAW,
						    .code = unit->config,
						    .levels = IN_KERNEL | IN_USER }));
	for (unsigned int n = 0; n < bursts; n++) {
		event_start(&event);
		work_for(tc, unit, SAMPLE_PERIOD / bursts_in_period);
		event_stop(&event);
		expect_at_least(tc, "the total after one more run", event_total(&event), total + 1);
		total = event_total(&event);
	}
	event_close(&event);
	/* A stop may wipe a sample, which then comes a shortest period into the next run. */
	expect_between(tc, "whole periods in the total", (total - event.dropped) / SAMPLE_PERIOD,
		       event.samples, event.samples + 1);
}
