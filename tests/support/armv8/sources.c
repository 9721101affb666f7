#include "tests/support/armv8/sources.h"

#define SOURCE_LOOPS 50
/*
 * Far above any burst, even if the host deschedules the CPU in it, and below a wrong carry of 2^32.
 */
#define LARGEST_GAIN (BIT(32) - BIT(28))

const char *const armv8_source_names[SOURCE_COUNT] = { "software increments", "instructions",
						       "cycles" };

static const enum armv8_event source_codes[SOURCE_COUNT] = { ARMV8_SW_INCR, ARMV8_INST_RETIRED,
							     ARMV8_CPU_CYCLES };

uint64_t armv8_sources_of(const struct test_case *tc, unsigned int n)
{
	uint64_t sources = 0;

	if (n == CYCLE_COUNTER)
		return BIT(BY_CYCLES);
	for (enum armv8_source source = 0; source < SOURCE_COUNT; source++)
		if (armv8_has_event(tc->pmu, source_codes[source]))
			sources |= BIT(source);
	return sources;
}

uint64_t armv8_type_for(const struct test_case *tc, unsigned int n, enum armv8_source source)
{
	return armv8_filter(tc->pmu, source == BY_INCREMENT ? IN_KERNEL : IN_USER) |
	       (n == CYCLE_COUNTER ? 0 : source_codes[source]);
}

uint64_t armv8_kernel_type_for(const struct test_case *tc, unsigned int n, enum armv8_source source)
{
	return armv8_filter(tc->pmu, IN_KERNEL) | (armv8_type_for(tc, n, source) & PMEVTYPER_EVENT);
}

void armv8_start_source(struct test_case *tc, unsigned int n, enum armv8_source source,
			uint64_t count)
{
	pmu_write(tc->pmu, PMEVTYPER_EL0(n), armv8_type_for(tc, n, source));
	write_value_of(tc, n, count);
	pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(n));
}

void armv8_cause_events(struct test_case *tc, enum armv8_source source)
{
	if (source != BY_INCREMENT) {
		do_job(tc, USER_JOB(SOURCE_LOOPS));
		return;
	}
	for (uint64_t i = 0; i < BURST; i++)
		pmu_write(tc->pmu, PMSWINC_EL0, armv8_event_counters(tc));
}

void expect_gain(struct test_case *tc, unsigned int n, enum armv8_source source, uint64_t before,
		 bool gains)
{
	uint64_t count = read_value_of(tc, n), gained = (count - before) & counter_mask(tc, n);

	expect_bits(tc, "bits above the counter's width", count & ~counter_mask(tc, n), 0);
	if (!gains)
		expect_equal(tc, "events gained by a counter that must not be counting", gained, 0);
	else if (source == BY_INCREMENT)
		expect_equal(tc, "the counter's increase over 4 writes to PMSWINC_EL0", gained,
			     BURST);
	else
		expect_between(tc, "the counter's increase over a short loop", gained, BURST,
			       LARGEST_GAIN);
}

void expect_counting(struct test_case *tc, unsigned int n, enum armv8_source source, bool counts)
{
	uint64_t before = read_value_of(tc, n);

	armv8_cause_events(tc, source);
	expect_gain(tc, n, source, before, counts);
}

uint64_t armv8_near_carry(unsigned int width, uint64_t upper)
{
	return (upper & ~low_bits(width)) | (-(BURST / 2) & low_bits(width));
}
