/* Where a counter overflows: PMCR.LC and PMCR.LP. */
#include "tests/support/armv8/line.h"
#include "tests/support/armv8/sources.h"

static uint64_t own_mode(const struct test_case *tc)
{
	return tc->counter == CYCLE_COUNTER ? PMCR_LC : PMCR_LP;
}

static bool overflows_at_64(struct test_case *tc)
{
	return tc->pmu->counter[tc->counter].width == 64 &&
	       (pmu_read(tc->pmu, PMCR_EL0) & own_mode(tc));
}

/* The counter is running, and holds `from`. */
static void expect_carry(struct test_case *tc, enum armv8_source source, uint64_t from,
			 bool overflows)
{
	const unsigned int n = tc->counter;

	pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(n));
	armv8_cause_events(tc, source);
	expect_gain(tc, n, source, from, true);
	expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc),
		    overflows ? BIT(n) : 0);
}

ARMV8_TEST(width, overflow_bit,
	   .rule = "A counter overflows out of bit 31, or out of bit 63 if PMCR.LC (cycle "
		   "counter) or PMCR.LP (event counters) is set; a 64-bit counter carries "
		   "into its upper half either way",
	   .topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL,
	   .covers = "kind:E6 kind:E2 peer:A19 peer:E11 peer:E12", .each_counter = true,
	   .after = "swinc.overflow,overflow.flag,overflow.carry")
{
	static const struct {
		unsigned int width;
		uint64_t upper;
	} carries[] = { { 16, 0 },	 { 31, 0 },	   { 32, 0 },
			{ 32, BIT(33) }, { 32, -BIT(34) }, { 31, BITS(63, 32) },
			{ 48, 0 },	 { 64, 0 } };
	const unsigned int n = tc->counter;

	need_whole_pmu(tc);
	for_each_subset(mode, armv8_width_modes(tc)) {
		armv8_write_bits(tc, PMCR_EL0, armv8_width_modes(tc), mode);

		unsigned int limit = overflows_at_64(tc) ? 64 : 32;

		for_each_bit(source, armv8_sources_of(tc, n))
			for (size_t i = 0; i < ARRAY_SIZE(carries); i++) {
				uint64_t from =
					armv8_near_carry(carries[i].width, carries[i].upper);

				case_detail(tc, "%s from %#lx, with PMCR.LC %u and LP %u",
					    armv8_source_names[source], from & counter_mask(tc, n),
					    !!(mode & PMCR_LC), !!(mode & PMCR_LP));
				armv8_start_source(tc, n, source, from);
				expect_carry(tc, source, from, carries[i].width >= limit);
			}
	}
}

ARMV8_TEST(width, mode_change,
	   .rule = "A change of PMCR.LC or PMCR.LP keeps a running counter's value, and "
		   "applies to its next overflow",
	   .topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL, .covers = "kind:E6 kind:C5",
	   .each_counter = true, .after = "width.overflow_bit")
{
	const unsigned int n = tc->counter;
	const uint64_t from = armv8_near_carry(32, BIT(40));

	need_whole_pmu(tc);
	if (!(armv8_width_modes(tc) & own_mode(tc)))
		case_skip(tc,
			  "the width is fixed: PMCR.LP needs PMUv3p5, and PMCR.LC needs AArch32");
	for_each_bit(source, armv8_sources_of(tc, n))
		for (unsigned int to_long = 0; to_long < 2; to_long++) {
			case_detail(tc, "%s from %#lx, after PMCR.%s was %s",
				    armv8_source_names[source], from,
				    n == CYCLE_COUNTER ? "LC" : "LP", to_long ? "set" : "cleared");
			armv8_start_source(tc, n, source, from);
			armv8_flip_bits(tc, PMCR_EL0, own_mode(tc));
			expect_bits(tc, "the counter's value", read_value_of(tc, n), from);
			expect_carry(tc, source, from, !to_long);
		}
}

ARMV8_TEST(width, short_interrupt,
	   .rule = "With PMCR.LC or PMCR.LP clear, a carry out of bit 31 interrupts without "
		   "any further access to the PMU",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL,
	   .covers = "kind:E6 kind:F1 peer:I2 peer:I6", .needs = CAN_INTERRUPT,
	   .each_counter = true,
	   .after = "width.overflow_bit,line.interrupt,sample.interrupt,sample.prompt")
{
	const unsigned int n = tc->counter;

	need_whole_pmu(tc);
	if (!(armv8_width_modes(tc) & own_mode(tc)) || !(armv8_sources_of(tc, n) & BIT(BY_CYCLES)))
		case_skip(tc,
			  "the width is fixed: PMCR.LP needs PMUv3p5, and PMCR.LC needs AArch32");
	armv8_write_bits(tc, PMCR_EL0, own_mode(tc), 0);
	pmu_write(tc->pmu, PMEVTYPER_EL0(n), armv8_kernel_type_for(tc, n, BY_CYCLES));
	pmu_write(tc->pmu, PMINTENSET_EL1, BIT(n));
	write_value_of(tc, n, BIT(40) - SAMPLE_PERIOD);
	pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(n));
	wait_for_count(tc, &tc->interrupts->served, 1);
	pmu_write(tc->pmu, PMCNTENCLR_EL0, BIT(n));
	expect_served(tc, 1);
}

/* A test of its own, so that skip= can leave it out on an emulator that hangs on it. */
ARMV8_TEST(count, top_bit,
	   .rule = "A running 64-bit counter passes 2^63 like any other value, with no overflow",
	   .topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL, .covers = "kind:E2 kind:E6 peer:A19",
	   .each_counter = true, .stage = STAGE_LAST, .after = "width.overflow_bit")
{
	const unsigned int n = tc->counter;

	if (!overflows_at_64(tc))
		case_skip(tc, "the counter overflows at 32 bits");
	for_each_bit(source, armv8_sources_of(tc, n)) {
		case_detail(tc, "counting %s", armv8_source_names[source]);
		armv8_start_source(tc, n, source, armv8_near_carry(63, 0));
		expect_carry(tc, source, armv8_near_carry(63, 0), false);
		expect_carry(tc, source, read_value_of(tc, n), false);
	}
}
