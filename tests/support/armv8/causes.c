#include "tests/support/armv8/causes.h"

#define SOURCE_LOOPS 50
/* Far above any burst, even one during which the host looks away; far below a lost carry. */
#define LARGEST_GAIN (BIT(32) - BIT(28))

const char *const source_names[SOURCE_COUNT] = { "software increments", "instructions", "cycles" };

static const enum armv8_event source_codes[SOURCE_COUNT] = { ARMV8_SW_INCR, ARMV8_INST_RETIRED,
							     ARMV8_CPU_CYCLES };

uint64_t sources_of(const struct test_case *tc, unsigned int n)
{
	uint64_t sources = 0;

	if (n == CYCLE_COUNTER)
		return BIT(BY_CYCLES);
	for (enum source source = 0; source < SOURCE_COUNT; source++)
		if (armv8_has_event(tc->pmu, source_codes[source]))
			sources |= BIT(source);
	return sources;
}

uint64_t type_of(const struct test_case *tc, unsigned int n, enum source source)
{
	return armv8_filter(tc->pmu, source == BY_INCREMENT ? IN_KERNEL : IN_USER) |
	       (n == CYCLE_COUNTER ? 0 : source_codes[source]);
}

uint64_t kernel_type_of(const struct test_case *tc, unsigned int n, enum source source)
{
	return armv8_filter(tc->pmu, IN_KERNEL) | (type_of(tc, n, source) & PMEVTYPER_EVENT);
}

void start_source(struct test_case *tc, unsigned int n, enum source source, uint64_t count)
{
	pmu_write(tc->pmu, PMEVTYPER_EL0(n), type_of(tc, n, source));
	put_count(tc, n, count);
	pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(n));
}

void cause_events(struct test_case *tc, enum source source)
{
	if (source != BY_INCREMENT) {
		do_job(tc, USER_JOB(SOURCE_LOOPS));
		return;
	}
	for (uint64_t i = 0; i < BURST; i++)
		pmu_write(tc->pmu, PMSWINC_EL0, event_counters(tc));
}

void expect_gain(struct test_case *tc, unsigned int n, enum source source, uint64_t before,
		 bool gains)
{
	uint64_t count = get_count(tc, n), gained = (count - before) & counter_mask(tc, n);

	expect_bits(tc, "bits above the counter's width", count & ~counter_mask(tc, n), 0);
	if (!gains)
		expect_equal(tc, "events gained by a counter that must stand still", gained, 0);
	else if (source == BY_INCREMENT)
		expect_equal(tc, "increments gained", gained, BURST);
	else
		expect_between(tc, "events gained", gained, BURST, LARGEST_GAIN);
}

void expect_counting(struct test_case *tc, unsigned int n, enum source source, bool counts)
{
	uint64_t before = get_count(tc, n);

	cause_events(tc, source);
	expect_gain(tc, n, source, before, counts);
}

uint64_t near_carry(unsigned int width, uint64_t upper)
{
	return (upper & ~low_bits(width)) | (-(BURST / 2) & low_bits(width));
}
