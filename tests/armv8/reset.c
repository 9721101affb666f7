/* PMCR.P and PMCR.C. */
#include "tests/support/armv8/causes.h"
#include "tests/support/armv8/snapshot.h"

static uint64_t zeroed_by(const struct test_case *tc, uint64_t bits)
{
	return tc->counters &
	       ((bits & PMCR_P ? ~CYCLES_BIT : 0) | (bits & PMCR_C ? CYCLES_BIT : 0));
}

ARMV8_TEST(pmcr, reset_bits,
	   .rule = "PMCR.P zeroes the event counters and PMCR.C the cycle counter, once, in any "
		   "mode; they change nothing else, and read as 0",
	   .topic = TOPIC_REGISTERS, .covers = "kind:B8 peer:A15 peer:A16",
	   .after = "masks.set_and_clear")
{
	const uint64_t modes = PMCR_E | width_modes(tc);

	need_whole_pmu(tc);
	pmu_write(tc->pmu, PMINTENSET_EL1, tc->counters);
	for_each_subset(mode, modes) {
		put_bits(tc, PMCR_EL0, modes, mode);

		uint64_t pmcr = pmu_read(tc->pmu, PMCR_EL0);

		expect_bits(tc, "PMCR.E, LC and LP", pmcr & modes, mode);
		for (unsigned int enabled = 0; enabled < 2; enabled++) {
			pmu_write(tc->pmu, enabled ? PMCNTENSET_EL0 : PMCNTENCLR_EL0, tc->counters);
			pmu_write(tc->pmu, enabled ? PMOVSSET_EL0 : PMOVSCLR_EL0, tc->counters);
			for_each_subset(bits, PMCR_P | PMCR_C) {
				detail(tc, "after writing %#lx to PMCR, with the counters %s",
				       pmcr | bits, enabled ? "enabled" : "disabled");
				expect_reset(tc, PMCR_EL0, pmcr | bits, zeroed_by(tc, bits));
			}
		}
	}
}

ARMV8_TEST(pmcr, reset_while_running,
	   .rule = "A running counter that is reset goes on from 0, and does not overflow",
	   .topic = TOPIC_REGISTERS, .covers = "kind:B8 kind:E2 peer:A15", .each_counter = true,
	   .after = "pmcr.reset_bits,swinc.exact")
{
	const unsigned int n = tc->counter;
	const uint64_t bit = n == CYCLE_COUNTER ? PMCR_C : PMCR_P;

	need_whole_pmu(tc);
	for_each_bit(source, sources_of(tc, n)) {
		detail(tc, "counting %s", source_names[source]);
		start_source(tc, n, source, 0);
		cause_events(tc, source);
		put_bits(tc, PMCR_EL0, bit, bit);
		expect_bits(tc, "the count after the reset", get_count(tc, n), 0);
		put_count(tc, n, UINT64_MAX);
		put_bits(tc, PMCR_EL0, bit, bit);
		cause_events(tc, source);
		expect_gain(tc, n, source, 0, true);
		expect_bits(tc, "the overflow flags", get_flags(tc), 0);
	}
	if (!(sources_of(tc, n) & BIT(BY_CYCLES)))
		return;

	detail(tc, "counting the kernel's cycles");
	pmu_write(tc->pmu, PMEVTYPER_EL0(n), kernel_type_of(tc, n, BY_CYCLES));
	put_count(tc, n, BIT(31));
	put_bits(tc, PMCR_EL0, bit, bit);
	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_between(tc, "the count soon after the reset", get_count(tc, n), 1, BIT(31) - 1);
	expect_bits(tc, "the overflow flags", get_flags(tc), 0);
}
