/* PMCR.P and PMCR.C, which reset the counters to 0. */
#include "tests/support/armv8/counters.h"
#include "tests/support/armv8/sources.h"

static uint64_t zeroed_by(const struct test_case *tc, uint64_t bits)
{
	return tc->counters &
	       ((bits & PMCR_P ? ~CYCLES_BIT : 0) | (bits & PMCR_C ? CYCLES_BIT : 0));
}

ARMV8_TEST(pmcr, reset_bits,
	   .rule = "A write of PMCR.P zeroes the event counters and one of PMCR.C the cycle "
		   "counter, whatever PMCR.E, LC and LP are; both bits change nothing else, "
		   "and read as 0",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL, .covers = "kind:B8 peer:A15 peer:A16",
	   .after = "masks.set_and_clear")
{
	const uint64_t modes = PMCR_E | armv8_width_modes(tc);

	need_whole_pmu(tc);
	pmu_write(tc->pmu, PMINTENSET_EL1, tc->counters);
	for_each_subset(mode, modes) {
		armv8_write_bits(tc, PMCR_EL0, modes, mode);

		uint64_t pmcr = pmu_read(tc->pmu, PMCR_EL0);

		expect_bits(tc, "PMCR.E, LC and LP", pmcr & modes, mode);
		for (unsigned int enabled = 0; enabled < 2; enabled++) {
			pmu_write(tc->pmu, enabled ? PMCNTENSET_EL0 : PMCNTENCLR_EL0, tc->counters);
			pmu_write(tc->pmu, enabled ? PMOVSSET_EL0 : PMOVSCLR_EL0, tc->counters);
			for_each_subset(bits, PMCR_P | PMCR_C) {
				case_detail(tc, "after writing %#lx to PMCR, with the counters %s",
					    pmcr | bits, enabled ? "enabled" : "disabled");
				expect_pmcr_reset(tc, PMCR_EL0, pmcr | bits, zeroed_by(tc, bits));
			}
		}
	}
}

ARMV8_TEST(pmcr, reset_while_running,
	   .rule = "A running counter that PMCR.P or PMCR.C resets counts on from 0, and "
		   "does not overflow",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL, .covers = "kind:B8 kind:E2 peer:A15",
	   .each_counter = true, .after = "pmcr.reset_bits,swinc.exact")
{
	const unsigned int n = tc->counter;
	const uint64_t bit = n == CYCLE_COUNTER ? PMCR_C : PMCR_P;

	need_whole_pmu(tc);
	for_each_bit(source, armv8_sources_of(tc, n)) {
		case_detail(tc, "counting %s", armv8_source_names[source]);
		armv8_start_source(tc, n, source, 0);
		armv8_cause_events(tc, source);
		armv8_write_bits(tc, PMCR_EL0, bit, bit);
		expect_bits(tc, "the count after the reset", read_value_of(tc, n), 0);
		write_value_of(tc, n, UINT64_MAX);
		armv8_write_bits(tc, PMCR_EL0, bit, bit);
		armv8_cause_events(tc, source);
		expect_gain(tc, n, source, 0, true);
		expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc),
			    0);
	}
	if (!(armv8_sources_of(tc, n) & BIT(BY_CYCLES)))
		return;

	case_detail(tc, "counting the kernel's cycles");
	pmu_write(tc->pmu, PMEVTYPER_EL0(n), armv8_kernel_type_for(tc, n, BY_CYCLES));
	write_value_of(tc, n, BIT(31));
	armv8_write_bits(tc, PMCR_EL0, bit, bit);
	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_between(tc, "the count soon after the reset", read_value_of(tc, n), 1, BIT(31) - 1);
	expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc), 0);
}
