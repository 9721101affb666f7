#include "tests/support/armv8/counters.h"

#include "tests/support/armv8/sources.h"

void armv8_fill_counters(struct test_case *tc)
{
	for_each_bit(n, tc->counters) {
		/* Bits 63 and 31 stay clear, so that no overflow is near. */
		uint64_t count = random_next(&tc->random) & ~(BIT(63) | BITS(31, 30));

		pmu_write(tc->pmu, PMEVTYPER_EL0(n),
			  armv8_type_for(tc, n, n % 2 ? BY_CYCLES : BY_INSTRUCTIONS));
		write_value_of(tc, n, count | BIT(32) | 1);
	}
}

void expect_pmcr_reset(struct test_case *tc, reg_t reg, uint64_t value, uint64_t zeroed)
{
	struct reg_snapshot expected;

	armv8_fill_counters(tc);
	reg_snapshot_take(tc, &expected);
	pmu_write(tc->pmu, reg, value);
	for_each_bit(n, zeroed)
		reg_snapshot_set(tc, &expected, armv8_count_register(n), 0);
	expect_registers_kept(tc, &expected);
}
