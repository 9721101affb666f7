/*
 * The bits of PMEVTYPER that exist only if an ID register says so. A hypervisor may drop such a bit
 * whole, which is a deviation; one that holds its value must have its effect.
 */
#include "tests/support/armv8/sources.h"

#define FILTER_LOOPS 50

/* Values of PMEVTYPER.TC without its lowest bit, which chooses what a matching cycle adds. */
enum comparison { NOT_EQUAL, EQUAL, AT_LEAST, LESS_THAN };

static bool holds_type(struct test_case *tc, uint64_t type)
{
	pmu_write(tc->pmu, PMEVTYPER_EL0(tc->counter), type);
	return prefer_bits(tc, "PMEVTYPER_EL0, read back after a write",
			   pmu_read(tc->pmu, PMEVTYPER_EL0(tc->counter)), type);
}

static bool counts_with(struct test_case *tc, uint64_t type, enum level level)
{
	pmu_write(tc->pmu, PMEVTYPER_EL0(tc->counter), type);

	uint64_t before = read_value_of(tc, tc->counter);

	do_job(tc, JOB(spin_loop, FILTER_LOOPS, level));
	return read_value_of(tc, tc->counter) != before;
}

static void try_inverter(struct test_case *tc, const char *name, uint64_t inverter,
			 uint64_t exclude, enum level level)
{
	const uint64_t silent =
		armv8_type_for(tc, tc->counter, BY_CYCLES) | PMEVTYPER_P | PMEVTYPER_U;

	case_detail(tc, "with PMEVTYPER.%s set", name);
	if (!holds_type(tc, silent | inverter))
		return;

	bool includes = counts_with(tc, silent | inverter, level);
	bool excludes = !counts_with(tc, (silent & ~exclude) | inverter, level);

	/* In the Secure and Realm states, which a kernel cannot detect, the bit does nothing. */
	prefer_that(tc, "the bit has an effect, as it must in the Non-secure state",
		    includes || excludes);
	expect_that(tc, "the bit both includes an excluded level and excludes an included one",
		    includes == excludes);
}

ARMV8_TEST(
	filter, nonsecure,
	.rule = "With EL3, PMEVTYPER.NSK inverts P and NSU inverts U, and M has no effect below EL3",
	.topic = TOPIC_PRIVILEGE, .ground = GROUND_MANUAL, .covers = "kind:B1 kind:H1",
	.each_counter = true, .after = "count.user_filter,count.kernel_filter,el2.filter")
{
	const unsigned int n = tc->counter;
	const enum level el1 = armv8_of(tc->pmu)->at_el2 ? LEVEL_GUEST : LEVEL_KERNEL;
	const uint64_t user = armv8_type_for(tc, n, BY_CYCLES);

	if (!(pmu_read(tc->pmu, ID_AA64PFR0_EL1) & PFR0_EL3))
		case_skip(tc, "PMEVTYPER.NSK, NSU and M need EL3");
	armv8_start_source(tc, n, BY_CYCLES, 0);
	try_inverter(tc, "NSU", PMEVTYPER_NSU, PMEVTYPER_U, LEVEL_USER);
	try_inverter(tc, "NSK", PMEVTYPER_NSK, PMEVTYPER_P, el1);
	case_detail(tc, "with PMEVTYPER.M set");
	expect_that(tc, "EL0 is still counted", counts_with(tc, user | PMEVTYPER_M, LEVEL_USER));
	expect_that(tc, "EL1 is still counted",
		    counts_with(tc, (user & ~PMEVTYPER_P) | PMEVTYPER_M, el1));
}

/* CPU_CYCLES occurs once in a cycle, or not at all while another thread runs. These suit both. */
static const struct {
	enum comparison comparison;
	uint8_t threshold;
	bool counts;
} thresholds[] = {
	{ AT_LEAST, 1, true },	{ AT_LEAST, 2, false }, { EQUAL, 1, true },
	{ EQUAL, 2, false },	{ LESS_THAN, 2, true }, { LESS_THAN, 0, false },
	{ NOT_EQUAL, 2, true },
};

ARMV8_TEST(events, threshold,
	   .rule = "If PMMIR_EL1.THWIDTH is not 0, a counter counts only in the cycles that meet "
		   "the condition in PMEVTYPER.TC and TH",
	   .topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:B1 kind:D7",
	   EACH_EVENT_COUNTER, .after = "cycles.twin,access.untrapped")
{
	const uint64_t cycles = armv8_type_for(tc, tc->counter, BY_CYCLES);
	unsigned int width = armv8_of(tc->pmu)->revision < 7
				     ? 0
				     : field_get(PMMIR_THWIDTH, pmu_read(tc->pmu, PMMIR_EL1));

	if (!width)
		case_skip(tc, "PMMIR_EL1 lists no thresholds");
	armv8_start_source(tc, tc->counter, BY_CYCLES, 0);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(thresholds); i++) {
		uint64_t control = 2 * thresholds[i / 2].comparison + i % 2;
		uint64_t threshold = thresholds[i / 2].threshold;
		uint64_t type = cycles | field_put(PMEVTYPER_TC, control) |
				field_put(PMEVTYPER_TH, threshold);

		case_detail(tc, "CPU_CYCLES, with TC %lu and TH %lu", control, threshold);
		if (threshold >> width)
			continue;
		if (!holds_type(tc, type))
			return;
		expect_counting(tc, tc->counter, BY_CYCLES, thresholds[i / 2].counts);
	}
	for (unsigned int bit = 1; bit < MIN(width, count_bits(PMEVTYPER_TH)); bit++) {
		case_detail(tc, "CPU_CYCLES, in cycles with at least %lu of them", BIT(bit) | 1);
		if (holds_type(tc, cycles | field_put(PMEVTYPER_TC, 2 * AT_LEAST) |
					   field_put(PMEVTYPER_TH, BIT(bit) | 1)))
			expect_counting(tc, tc->counter, BY_CYCLES, false);
	}
}
