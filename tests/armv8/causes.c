#include "tests/armv8/causes.h"

#define SOURCE_LOOPS 50
/* Far above any burst, even one during which the host looks away; far below a lost carry. */
#define LARGEST_GAIN (BIT(32) - BIT(28))

const char *const source_names[SOURCE_COUNT] = { "software increments", "instructions", "cycles" };

static const enum armv8_event source_codes[SOURCE_COUNT] = { ARMV8_SW_INCR, ARMV8_INST_RETIRED,
							     ARMV8_CPU_CYCLES };

uint64_t sources_of(const struct run *run, unsigned int n)
{
	uint64_t sources = 0;

	if (n == CYCLE_COUNTER)
		return BIT(BY_CYCLES);
	for (enum source source = 0; source < SOURCE_COUNT; source++)
		if (armv8_has_event(run->pmu, source_codes[source]))
			sources |= BIT(source);
	return sources;
}

uint64_t type_of(const struct run *run, unsigned int n, enum source source)
{
	return armv8_filter(run->pmu, source == BY_INCREMENT ? IN_KERNEL : IN_USER) |
	       (n == CYCLE_COUNTER ? 0 : source_codes[source]);
}

uint64_t kernel_type_of(const struct run *run, unsigned int n, enum source source)
{
	return armv8_filter(run->pmu, IN_KERNEL) | (type_of(run, n, source) & PMEVTYPER_EVENT);
}

void start_source(struct run *run, unsigned int n, enum source source, uint64_t count)
{
	put(run, PMEVTYPER_EL0(n), type_of(run, n, source));
	put_count(run, n, count);
	put(run, PMCNTENSET_EL0, BIT(n));
}

void cause(struct run *run, enum source source)
{
	if (source != BY_INCREMENT) {
		do_job(run, USER_JOB(SOURCE_LOOPS));
		return;
	}
	for (uint64_t i = 0; i < BURST; i++)
		put(run, PMSWINC_EL0, event_counters(run));
}

void expect_gain(struct run *run, unsigned int n, enum source source, uint64_t before, bool gains)
{
	uint64_t count = get_count(run, n), gained = (count - before) & width_mask(run, n);

	expect_bits(run, "bits above the counter's width", count & ~width_mask(run, n), 0);
	if (!gains)
		expect_equal(run, "events gained by a counter that must stand still", gained, 0);
	else if (source == BY_INCREMENT)
		expect_equal(run, "increments gained", gained, BURST);
	else
		expect_between(run, "events gained", gained, BURST, LARGEST_GAIN);
}

void expect_counting(struct run *run, unsigned int n, enum source source, bool counts)
{
	uint64_t before = get_count(run, n);

	cause(run, source);
	expect_gain(run, n, source, before, counts);
}

uint64_t near_carry(unsigned int width, uint64_t upper)
{
	return (upper & ~low_bits(width)) | (-(BURST / 2) & low_bits(width));
}
