/* PMCR.P and PMCR.C. */
#include "tests/armv8/causes.h"
#include "tests/armv8/snapshot.h"

static uint64_t zeroed_by(const struct run *run, uint64_t bits)
{
	return run->counters &
	       ((bits & PMCR_P ? ~CYCLES_BIT : 0) | (bits & PMCR_C ? CYCLES_BIT : 0));
}

ARMV8_TEST(pmcr, reset_bits,
	   .rule = "PMCR.P zeroes the event counters and PMCR.C the cycle counter, once, in any "
		   "mode; they change nothing else, and read as 0",
	   .topic = TOPIC_REGISTERS, .covers = "kind:B8 peer:A15 peer:A16",
	   .after = "masks.set_and_clear")
{
	const uint64_t modes = PMCR_E | width_modes(run);

	need_whole_pmu(run);
	put(run, PMINTENSET_EL1, run->counters);
	for_each_subset(mode, modes) {
		put_bits(run, PMCR_EL0, modes, mode);

		uint64_t pmcr = get(run, PMCR_EL0);

		expect_bits(run, "PMCR.E, LC and LP", pmcr & modes, mode);
		for (unsigned int enabled = 0; enabled < 2; enabled++) {
			put(run, enabled ? PMCNTENSET_EL0 : PMCNTENCLR_EL0, run->counters);
			put(run, enabled ? PMOVSSET_EL0 : PMOVSCLR_EL0, run->counters);
			for_each_subset(bits, PMCR_P | PMCR_C) {
				detail(run, "after writing %#lx to PMCR, with the counters %s",
				       pmcr | bits, enabled ? "enabled" : "disabled");
				expect_reset(run, PMCR_EL0, pmcr | bits, zeroed_by(run, bits));
			}
		}
	}
}

ARMV8_TEST(pmcr, reset_while_running,
	   .rule = "A running counter that is reset goes on from 0, and does not overflow",
	   .topic = TOPIC_REGISTERS, .covers = "kind:B8 kind:E2 peer:A15", .each_counter = true,
	   .after = "pmcr.reset_bits,swinc.exact")
{
	const unsigned int n = run->counter;
	const uint64_t bit = n == CYCLE_COUNTER ? PMCR_C : PMCR_P;

	need_whole_pmu(run);
	for_each_bit(source, sources_of(run, n)) {
		detail(run, "counting %s", source_names[source]);
		start_source(run, n, source, 0);
		cause(run, source);
		put_bits(run, PMCR_EL0, bit, bit);
		expect_bits(run, "the count after the reset", get_count(run, n), 0);
		put_count(run, n, UINT64_MAX);
		put_bits(run, PMCR_EL0, bit, bit);
		cause(run, source);
		expect_gain(run, n, source, 0, true);
		expect_bits(run, "the overflow flags", get_flags(run), 0);
	}
	if (!(sources_of(run, n) & BIT(BY_CYCLES)))
		return;

	detail(run, "counting the kernel's cycles");
	put(run, PMEVTYPER_EL0(n), kernel_type_of(run, n, BY_CYCLES));
	put_count(run, n, BIT(31));
	put_bits(run, PMCR_EL0, bit, bit);
	do_job(run, KERNEL_JOB(SHORT_LOOPS));
	expect_between(run, "the count soon after the reset", get_count(run, n), 1, BIT(31) - 1);
	expect_bits(run, "the overflow flags", get_flags(run), 0);
}
