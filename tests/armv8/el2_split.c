/* MDCR_EL2.HPMN reserves the event counters from that number upward for EL2. */
#include "tests/support/armv8/counters.h"
#include "tests/support/armv8/line.h"
#include "tests/support/armv8/sources.h"

/* Declares `hpmn`, and steps it up to PMCR.N: from 0 with FEAT_HPMN0, else from 1. */
#define for_each_split(hpmn, tc) for_each_bit(hpmn, BITS(event_count(tc), lowest_split(tc)))

static unsigned int lowest_split(struct test_case *tc)
{
	return pmu_read(tc->pmu, ID_AA64DFR0_EL1) & DFR0_HPMN0 ? 0 : 1;
}

static unsigned int event_count(struct test_case *tc)
{
	need_whole_pmu(tc);
	if (!armv8_of(tc->pmu)->event_counters)
		case_skip(tc, "needs an event counter besides the cycle counter");
	return armv8_of(tc->pmu)->event_counters;
}

/* Writes MDCR_EL2.HPMN. Returns the counters that it reserves for EL2. */
static uint64_t split_at(struct test_case *tc, unsigned int hpmn)
{
	case_detail(tc, "MDCR_EL2.HPMN is %u", hpmn);
	armv8_write_bits(tc, MDCR_EL2, MDCR_HPMN, hpmn);

	uint64_t read_back = pmu_read(tc->pmu, MDCR_EL2) & MDCR_HPMN;

	/* This is set-up, so success must not pass for one of the case's own checks. */
	if (read_back != hpmn)
		expect_equal(tc, "MDCR_EL2.HPMN, read back after a write", read_back, hpmn);
	return armv8_event_counters(tc) & ~low_bits(hpmn);
}

static reg_t from_el1(reg_t reg)
{
	return AT_LEVEL(LEVEL_GUEST, reg);
}

EL2_TEST(counters_seen,
	 .rule = "PMCR.N reads as MDCR_EL2.HPMN at EL1 and EL0, and as the full number of "
		 "event counters at EL2",
	 .ground = GROUND_MANUAL, .covers = "kind:H4")
{
	pmu_write(tc->pmu, PMUSERENR_EL0, PMUSERENR_EN);
	for_each_split(hpmn, tc) {
		split_at(tc, hpmn);
		expect_equal(tc, "PMCR.N at EL1",
			     field_get(PMCR_N, pmu_read(tc->pmu, from_el1(PMCR_EL0))), hpmn);
		expect_equal(tc, "PMCR.N at EL0",
			     field_get(PMCR_N, pmu_read(tc->pmu, AT_LEVEL(LEVEL_USER, PMCR_EL0))),
			     hpmn);
		expect_equal(tc, "PMCR.N at EL2", field_get(PMCR_N, pmu_read(tc->pmu, PMCR_EL0)),
			     event_count(tc));
	}
}

static void expect_hidden_bits(struct test_case *tc, const char *name, reg_t set, reg_t clear,
			       uint64_t hidden)
{
	const uint64_t all = tc->counters;

	case_detail(tc, "%s, with counters %#lx reserved for EL2", name, hidden);
	pmu_write(tc->pmu, from_el1(set), all);
	expect_bits(tc, "the set register at EL2, after EL1 set every counter's bit",
		    pmu_read(tc->pmu, set), all & ~hidden);
	pmu_write(tc->pmu, set, all);
	expect_bits(tc, "the set register at EL1, after EL2 set every counter's bit",
		    pmu_read(tc->pmu, from_el1(set)), all & ~hidden);
	pmu_write(tc->pmu, from_el1(clear), all);
	expect_bits(tc, "the set register at EL2, after EL1 cleared every counter's bit",
		    pmu_read(tc->pmu, set), hidden);
	pmu_write(tc->pmu, clear, all);
}

EL2_TEST(hidden_bits,
	 .rule = "At EL1, the bits of counters from MDCR_EL2.HPMN upward read as 0 and "
		 "ignore writes, in the set and clear registers and in PMSWINC",
	 .ground = GROUND_MANUAL, .covers = "kind:H4 kind:B9",
	 .after = "masks.set_and_clear,swinc.exact")
{
	need_increments(tc);
	for_each_split(hpmn, tc) {
		uint64_t hidden = split_at(tc, hpmn);

		armv8_write_bits(tc, MDCR_EL2, MDCR_HPME, MDCR_HPME);
		expect_hidden_bits(tc, "PMCNTENSET_EL0", PMCNTENSET_EL0, PMCNTENCLR_EL0, hidden);
		expect_hidden_bits(tc, "PMINTENSET_EL1", PMINTENSET_EL1, PMINTENCLR_EL1, hidden);
		expect_hidden_bits(tc, "PMOVSSET_EL0", PMOVSSET_EL0, PMOVSCLR_EL0, hidden);
		case_detail(tc, "PMSWINC_EL0, with counters %#lx reserved for EL2", hidden);
		pmu_write(tc->pmu, PMCNTENSET_EL0, armv8_event_counters(tc));
		for_each_bit(n, armv8_event_counters(tc))
			write_value_of(tc, n, 0);
		pmu_write(tc->pmu, from_el1(PMSWINC_EL0), armv8_event_counters(tc));
		pmu_write(tc->pmu, PMCNTENCLR_EL0, armv8_event_counters(tc));
		for_each_bit(n, armv8_event_counters(tc))
			expect_equal(tc,
				     "the counter's value after one write to PMSWINC_EL0 at EL1",
				     read_value_of(tc, n), n < hpmn);
	}
}

EL2_TEST(
	enable,
	.rule = "PMCR.E enables the cycle counter and those below HPMN, and MDCR_EL2.HPME the rest",
	.ground = GROUND_MANUAL, .covers = "kind:H4 kind:C2", .each_counter = true,
	.after = "swinc.gates")
{
	const unsigned int n = tc->counter;

	for_each_bit(source, armv8_sources_of(tc, n)) {
		armv8_start_source(tc, n, source, 0);
		for_each_split(hpmn, tc) {
			bool is_el2s = split_at(tc, hpmn) & BIT(n);

			/*
			 * Step 0 checks the new HPMN. Steps 1 to 4 toggle HPME and PMCR.E in turn.
			 */
			for (unsigned int step = 0; step <= 4; step++) {
				if (step)
					armv8_flip_bits(tc, step % 2 ? MDCR_EL2 : PMCR_EL0,
							step % 2 ? MDCR_HPME : PMCR_E);

				bool e = pmu_read(tc->pmu, PMCR_EL0) & PMCR_E;
				bool hpme = pmu_read(tc->pmu, MDCR_EL2) & MDCR_HPME;

				case_detail(tc, "%s; HPMN is %u, HPME %u and PMCR.E %u",
					    armv8_source_names[source], hpmn, hpme, e);
				expect_counting(tc, n, source, is_el2s ? hpme : e);
			}
		}
	}
}

EL2_TEST(reset, .rule = "From EL2, PMCR.P zeroes the event counters on both sides of HPMN",
	 .ground = GROUND_MANUAL, .covers = "kind:H4 kind:B8", .after = "pmcr.reset_bits")
{
	for_each_split(hpmn, tc) {
		split_at(tc, hpmn);
		expect_pmcr_reset(tc, PMCR_EL0, pmu_read(tc->pmu, PMCR_EL0) | PMCR_P,
				  armv8_event_counters(tc));
	}
}

EL2_TEST(guest_reset, .rule = "From EL1, PMCR.P zeroes only the event counters below HPMN",
	 .ground = GROUND_MANUAL, .covers = "kind:H4 kind:B8", .after = "el2.reset")
{
	for_each_split(hpmn, tc) {
		uint64_t zeroed = armv8_event_counters(tc) & ~split_at(tc, hpmn);

		expect_pmcr_reset(tc, from_el1(PMCR_EL0), pmu_read(tc->pmu, PMCR_EL0) | PMCR_P,
				  zeroed);
	}
}

static void expect_overflow_at(struct test_case *tc, unsigned int limit)
{
	const unsigned int n = tc->counter;

	for_each_bit(source, armv8_sources_of(tc, n))
		for (unsigned int width = 32; width <= 64; width += 32) {
			pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(n));
			armv8_start_source(tc, n, source, armv8_near_carry(width, 0));
			expect_counting(tc, n, source, true);
			expect_bits(tc,
				    width == 32 ? "the overflow flags after passing 2^32"
						: "the overflow flags after passing 2^64",
				    overflow_flags(tc), width >= limit ? BIT(n) : 0);
		}
}

EL2_TEST(
	width,
	.rule = "PMCR.LP chooses where the counters below HPMN overflow, and MDCR_EL2.HLP the rest",
	.ground = GROUND_MANUAL, .covers = "kind:H4 kind:E6", EACH_EVENT_COUNTER,
	.after = "width.*,el2.enable")
{
	const unsigned int n = tc->counter;

	if (!(armv8_width_modes(tc) & PMCR_LP))
		case_skip(tc, "MDCR_EL2.HLP needs PMUv3p5");
	armv8_write_bits(tc, MDCR_EL2, MDCR_HPME, MDCR_HPME);
	for_each_split(hpmn, tc) {
		bool is_el2s = split_at(tc, hpmn) & BIT(n);

		for (unsigned int mode = 0; mode < 4; mode++) {
			bool lp = mode % 2, hlp = mode / 2;

			case_detail(tc, "HPMN is %u, HLP %u and PMCR.LP %u", hpmn, hlp, lp);
			armv8_write_bits(tc, PMCR_EL0, PMCR_LP, lp ? PMCR_LP : 0);
			armv8_write_bits(tc, MDCR_EL2, MDCR_HLP, hlp ? MDCR_HLP : 0);
			expect_overflow_at(tc, (is_el2s ? hlp : lp) ? 64 : 32);
		}
	}
}

EL2_TEST(line,
	 .rule = "For the counters from HPMN upward, MDCR_EL2.HPME gates the overflow "
		 "interrupt, and PMCR.E does not",
	 .ground = GROUND_MANUAL, .covers = "kind:H4 kind:F11", .each_counter = true,
	 .scope = SCOPE_IN_TURN, .after = "line.level,line.disabled_pmu")
{
	const uint64_t bit = BIT(tc->counter);

	need_level_line(tc);
	pmu_write(tc->pmu, PMINTENSET_EL1, bit);
	for_each_bit(hpmn, BIT(1) | BIT(event_count(tc))) {
		bool is_el2s = split_at(tc, hpmn) & bit;

		for (unsigned int mode = 0; mode < 4; mode++) {
			bool e = mode % 2, hpme = mode / 2;

			case_detail(tc, "HPMN is %u, HPME %u and PMCR.E %u", hpmn, hpme, e);
			armv8_write_bits(tc, PMCR_EL0, PMCR_E, e ? PMCR_E : 0);
			armv8_write_bits(tc, MDCR_EL2, MDCR_HPME, hpme ? MDCR_HPME : 0);
			pmu_write(tc->pmu, PMOVSSET_EL0, bit);
			expect_line(tc, is_el2s ? hpme : e);
			pmu_write(tc->pmu, PMOVSCLR_EL0, bit);
		}
	}
}
