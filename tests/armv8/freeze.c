/* Freeze on overflow, from PMUv3p7. */
#include "tests/support/armv8/sources.h"

static void expect_others(struct test_case *tc, uint64_t others, bool count)
{
	for_each_bit(n, others)
		expect_counting(tc, n, BY_CYCLES, count);
}

ARMV8_TEST(freeze, on_overflow,
	   .rule = "With PMCR.FZO set, no event counter counts while the overflow flag of "
		   "any event counter is set",
	   .topic = TOPIC_OVERFLOW, .covers = "kind:C7", .feature = "freeze", EACH_EVENT_COUNTER,
	   .after = "swinc.overflow")
{
	const unsigned int n = tc->counter;
	const uint64_t others = armv8_event_counters(tc) & ~BIT(n);

	need_increments(tc);
	need_whole_pmu(tc);
	for_each_bit(other, others)
		armv8_start_source(tc, other, BY_CYCLES, 0);
	armv8_write_bits(tc, PMCR_EL0, PMCR_FZO, PMCR_FZO);
	armv8_start_source(tc, n, BY_INCREMENT, UINT64_MAX);
	case_detail(tc, "before the overflow");
	expect_others(tc, others, true);

	case_detail(tc, "after the overflow");
	pmu_write(tc->pmu, PMSWINC_EL0, BIT(n));
	expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc), BIT(n));
	pmu_write(tc->pmu, PMEVTYPER_EL0(n), armv8_type_for(tc, n, BY_CYCLES));
	expect_others(tc, armv8_event_counters(tc), false);

	case_detail(tc, "after the flag was cleared");
	pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(n));
	expect_others(tc, armv8_event_counters(tc), true);

	case_detail(tc, "after the flag was set through PMOVSSET");
	pmu_write(tc->pmu, PMOVSSET_EL0, BIT(n));
	expect_others(tc, armv8_event_counters(tc), false);

	case_detail(tc, "after PMCR.FZO was cleared");
	armv8_write_bits(tc, PMCR_EL0, PMCR_FZO, 0);
	expect_others(tc, armv8_event_counters(tc), true);
}
