/* Freeze on overflow, from PMUv3p7. */
#include "tests/armv8/causes.h"

static void expect_others(struct run *run, uint64_t others, bool count)
{
	for_each_bit(n, others)
		expect_counting(run, n, BY_CYCLES, count);
}

ARMV8_TEST(
	freeze, on_overflow,
	.rule = "With PMCR.FZO set, no event counter counts while an event counter's flag is set",
	.topic = TOPIC_OVERFLOW, .covers = "kind:C7", .feature = "freeze", EACH_EVENT_COUNTER,
	.after = "swinc.overflow")
{
	const unsigned int n = run->counter;
	const uint64_t others = event_counters(run) & ~BIT(n);

	need_increments(run);
	need_whole_pmu(run);
	for_each_bit(other, others)
		start_source(run, other, BY_CYCLES, 0);
	put_bits(run, PMCR_EL0, PMCR_FZO, PMCR_FZO);
	start_source(run, n, BY_INCREMENT, UINT64_MAX);
	detail(run, "before the overflow");
	expect_others(run, others, true);

	detail(run, "after the overflow");
	put(run, PMSWINC_EL0, BIT(n));
	expect_bits(run, "the overflow flags", get_flags(run), BIT(n));
	put(run, PMEVTYPER_EL0(n), type_of(run, n, BY_CYCLES));
	expect_others(run, event_counters(run), false);

	detail(run, "after the flag was cleared");
	put(run, PMOVSCLR_EL0, BIT(n));
	expect_others(run, event_counters(run), true);

	detail(run, "after the flag was set through PMOVSSET");
	put(run, PMOVSSET_EL0, BIT(n));
	expect_others(run, event_counters(run), false);

	detail(run, "after PMCR.FZO was cleared");
	put_bits(run, PMCR_EL0, PMCR_FZO, 0);
	expect_others(run, event_counters(run), true);
}
