/* MDCR_EL2.HPMN keeps the counters from that number up for EL2. */
#include "tests/armv8/causes.h"
#include "tests/armv8/line_steps.h"
#include "tests/armv8/snapshot.h"

/* Declares `hpmn`, and takes it from 1 to PMCR.N. 0 needs a feature of its own. */
#define for_each_split(hpmn, run) for_each_bit(hpmn, BITS(event_count(run), 1))

static unsigned int event_count(struct run *run)
{
	need_whole_pmu(run);
	if (!armv8_of(run->pmu)->event_counters)
		skip(run, "it needs an event counter");
	return armv8_of(run->pmu)->event_counters;
}

/* Returns the counters that are then EL2's. */
static uint64_t split_at(struct run *run, unsigned int hpmn)
{
	detail(run, "HPMN is %u", hpmn);
	put_bits(run, MDCR_EL2, MDCR_HPMN, hpmn);
	expect_equal(run, "MDCR_EL2.HPMN", get(run, MDCR_EL2) & MDCR_HPMN, hpmn);
	return event_counters(run) & ~low_bits(hpmn);
}

static reg_t from_el1(reg_t reg)
{
	return AT_LEVEL(LEVEL_GUEST, reg);
}

EL2_TEST(counters_seen, .rule = "EL1 and EL0 read MDCR_EL2.HPMN in PMCR.N, and EL2 the full number",
	 .covers = "kind:H4")
{
	put(run, PMUSERENR_EL0, PMUSERENR_EN);
	for_each_split(hpmn, run) {
		split_at(run, hpmn);
		expect_equal(run, "PMCR.N at EL1", field_get(PMCR_N, get(run, from_el1(PMCR_EL0))),
			     hpmn);
		expect_equal(run, "PMCR.N at EL0",
			     field_get(PMCR_N, get(run, AT_LEVEL(LEVEL_USER, PMCR_EL0))), hpmn);
		expect_equal(run, "PMCR.N at EL2", field_get(PMCR_N, get(run, PMCR_EL0)),
			     event_count(run));
	}
}

static void expect_hidden_bits(struct run *run, reg_t set, reg_t clear, uint64_t hidden)
{
	const uint64_t all = run->counters;

	put(run, from_el1(set), all);
	expect_bits(run, "the bits that EL1 could set", get(run, set), all & ~hidden);
	put(run, set, all);
	expect_bits(run, "the bits that EL1 sees", get(run, from_el1(set)), all & ~hidden);
	put(run, from_el1(clear), all);
	expect_bits(run, "the bits that EL1 could not clear", get(run, set), hidden);
	put(run, clear, all);
}

EL2_TEST(hidden_bits,
	 .rule = "From EL1, the bits of EL2's counters read as 0 and ignore writes, in the set and "
		 "clear registers and in PMSWINC",
	 .covers = "kind:H4 kind:B9", .after = "masks.set_and_clear,swinc.exact")
{
	need_increments(run);
	for_each_split(hpmn, run) {
		uint64_t hidden = split_at(run, hpmn);

		put_bits(run, MDCR_EL2, MDCR_HPME, MDCR_HPME);
		expect_hidden_bits(run, PMCNTENSET_EL0, PMCNTENCLR_EL0, hidden);
		expect_hidden_bits(run, PMINTENSET_EL1, PMINTENCLR_EL1, hidden);
		expect_hidden_bits(run, PMOVSSET_EL0, PMOVSCLR_EL0, hidden);
		put(run, PMCNTENSET_EL0, event_counters(run));
		for_each_bit(n, event_counters(run))
			put_count(run, n, 0);
		put(run, from_el1(PMSWINC_EL0), event_counters(run));
		put(run, PMCNTENCLR_EL0, event_counters(run));
		for_each_bit(n, event_counters(run))
			expect_equal(run, "increments from EL1", get_count(run, n), n < hpmn);
	}
}

EL2_TEST(
	enable,
	.rule = "PMCR.E enables the cycle counter and those below HPMN, and MDCR_EL2.HPME the rest",
	.covers = "kind:H4 kind:C2", .each_counter = true, .after = "swinc.gates")
{
	const unsigned int n = run->counter;

	for_each_bit(source, sources_of(run, n)) {
		start_source(run, n, source, 0);
		for_each_split(hpmn, run) {
			bool is_el2s = split_at(run, hpmn) & BIT(n);

			/* The split is the first change, and four more lead back to the start. */
			for (unsigned int step = 0; step <= 4; step++) {
				if (step)
					flip_bits(run, step % 2 ? MDCR_EL2 : PMCR_EL0,
						  step % 2 ? MDCR_HPME : PMCR_E);

				bool e = get(run, PMCR_EL0) & PMCR_E;
				bool hpme = get(run, MDCR_EL2) & MDCR_HPME;

				detail(run, "%s; HPMN is %u, HPME %u and PMCR.E %u",
				       source_names[source], hpmn, hpme, e);
				expect_counting(run, n, source, is_el2s ? hpme : e);
			}
		}
	}
}

EL2_TEST(reset, .rule = "From EL2, PMCR.P zeroes the event counters on both sides of HPMN",
	 .covers = "kind:H4 kind:B8", .after = "pmcr.reset_bits")
{
	for_each_split(hpmn, run) {
		split_at(run, hpmn);
		expect_reset(run, PMCR_EL0, get(run, PMCR_EL0) | PMCR_P, event_counters(run));
	}
}

EL2_TEST(guest_reset, .rule = "From EL1, PMCR.P zeroes only the event counters below HPMN",
	 .covers = "kind:H4 kind:B8", .after = "el2.reset")
{
	for_each_split(hpmn, run) {
		uint64_t zeroed = event_counters(run) & ~split_at(run, hpmn);

		expect_reset(run, from_el1(PMCR_EL0), get(run, PMCR_EL0) | PMCR_P, zeroed);
	}
}

static void expect_overflow_at(struct run *run, unsigned int limit)
{
	const unsigned int n = run->counter;

	for_each_bit(source, sources_of(run, n))
		for (unsigned int width = 32; width <= 64; width += 32) {
			put(run, PMOVSCLR_EL0, BIT(n));
			start_source(run, n, source, near_carry(width, 0));
			expect_counting(run, n, source, true);
			expect_bits(run,
				    width == 32 ? "the flags past 2^32" : "the flags past 2^64",
				    get_flags(run), width >= limit ? BIT(n) : 0);
		}
}

EL2_TEST(
	width,
	.rule = "PMCR.LP chooses where the counters below HPMN overflow, and MDCR_EL2.HLP the rest",
	.covers = "kind:H4 kind:E6", EACH_EVENT_COUNTER, .after = "width.*,el2.enable")
{
	const unsigned int n = run->counter;

	if (!(width_modes(run) & PMCR_LP))
		skip(run, "MDCR_EL2.HLP needs PMUv3p5");
	put_bits(run, MDCR_EL2, MDCR_HPME, MDCR_HPME);
	for_each_split(hpmn, run) {
		bool is_el2s = split_at(run, hpmn) & BIT(n);

		for (unsigned int mode = 0; mode < 4; mode++) {
			bool lp = mode % 2, hlp = mode / 2;

			detail(run, "HPMN is %u, HLP %u and PMCR.LP %u", hpmn, hlp, lp);
			put_bits(run, PMCR_EL0, PMCR_LP, lp ? PMCR_LP : 0);
			put_bits(run, MDCR_EL2, MDCR_HLP, hlp ? MDCR_HLP : 0);
			expect_overflow_at(run, (is_el2s ? hlp : lp) ? 64 : 32);
		}
	}
}

EL2_TEST(line, .rule = "MDCR_EL2.HPME, not PMCR.E, lets the counters from HPMN up raise the line",
	 .covers = "kind:H4 kind:F11", .each_counter = true, .scope = SCOPE_IN_TURN,
	 .after = "line.level,line.disabled_pmu")
{
	const uint64_t bit = BIT(run->counter);

	need_level_line(run);
	put(run, PMINTENSET_EL1, bit);
	for_each_bit(hpmn, BIT(1) | BIT(event_count(run))) {
		bool is_el2s = split_at(run, hpmn) & bit;

		for (unsigned int mode = 0; mode < 4; mode++) {
			bool e = mode % 2, hpme = mode / 2;

			detail(run, "HPMN is %u, HPME %u and PMCR.E %u", hpmn, hpme, e);
			put_bits(run, PMCR_EL0, PMCR_E, e ? PMCR_E : 0);
			put_bits(run, MDCR_EL2, MDCR_HPME, hpme ? MDCR_HPME : 0);
			put(run, PMOVSSET_EL0, bit);
			expect_line(run, is_el2s ? hpme : e);
			put(run, PMOVSCLR_EL0, bit);
		}
	}
}
