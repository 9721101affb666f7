/* Freeze on overflow, from PMUv3p7. */
#include "tests/support/armv8/sources.h"
#include "tests/support/crossing/trial.h"

static void expect_others(struct test_case *tc, uint64_t others, bool count)
{
	for_each_bit(n, others)
		expect_counting(tc, n, BY_CYCLES, count);
}

ARMV8_TEST(freeze, on_overflow,
	   .rule = "With PMCR.FZO set, no event counter counts while the overflow flag of "
		   "any event counter is set",
	   .topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL, .covers = "kind:C7",
	   .feature = "freeze", EACH_EVENT_COUNTER, .after = "swinc.overflow")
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

ARMV8_TEST(freeze, cycles,
	   .rule = "PMCR.FZO freezes the cycle counter only if PMCR.DP is set, and the cycle "
		   "counter's own overflow freezes nothing",
	   .topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL, .covers = "kind:C7 kind:B1",
	   .feature = "freeze", .after = "freeze.on_overflow")
{
	const unsigned int first = lowest_bit(armv8_event_counters(tc));

	need_whole_pmu(tc);
	if (first >= CYCLE_COUNTER || !(tc->counters & CYCLES_BIT))
		case_skip(tc, "needs the cycle counter and an event counter");
	tc->counter = CYCLE_COUNTER;
	armv8_start_source(tc, first, BY_CYCLES, 0);
	armv8_start_source(tc, CYCLE_COUNTER, BY_CYCLES, 0);
	for_each_subset(dp, PMCR_DP) {
		armv8_write_bits(tc, PMCR_EL0, PMCR_FZO | PMCR_DP, PMCR_FZO | dp);
		/* Without EL2 and EL3, nothing prohibits counting and a core may lack the bit. */
		if (!prefer_bits(tc, "PMCR.DP, read back after a write",
				 pmu_read(tc->pmu, PMCR_EL0) & PMCR_DP, dp))
			return;
		for_each_bit(flag, BIT(first) | CYCLES_BIT) {
			case_detail(tc, "PMCR.DP is %u, and counter %u's flag is set", !!dp, flag);
			pmu_write(tc->pmu, PMOVSSET_EL0, BIT(flag));
			expect_counting(tc, first, BY_CYCLES, flag == CYCLE_COUNTER);
			expect_counting(tc, CYCLE_COUNTER, BY_CYCLES, !dp || flag == CYCLE_COUNTER);
			pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(flag));
		}
	}
}

EL2_TEST(freeze,
	 .rule = "An overflow freezes only its own side of HPMN: the lower by PMCR.FZO, and the "
		 "upper by MDCR_EL2.HPMFZO",
	 .ground = GROUND_MANUAL, .covers = "kind:C7 kind:H4",
	 .after = "freeze.on_overflow,el2.enable")
{
	const uint64_t all = armv8_event_counters(tc);
	const unsigned int hpmn = armv8_of(tc->pmu)->event_counters / 2;
	const uint64_t sides[2] = { all & low_bits(hpmn), all & ~low_bits(hpmn) };

	need_whole_pmu(tc);
	if (armv8_of(tc->pmu)->revision < 7 || !sides[0] || !sides[1])
		case_skip(tc, "MDCR_EL2.HPMFZO needs PMUv3p7 and two event counters");
	for_each_bit(n, all)
		armv8_start_source(tc, n, BY_CYCLES, 0);
	for (unsigned int freezes = 0; freezes < 4; freezes++) {
		armv8_write_bits(tc, PMCR_EL0, PMCR_FZO, freezes & 1 ? PMCR_FZO : 0);
		armv8_write_bits(tc, MDCR_EL2, MDCR_HPMN | MDCR_HPME | MDCR_HPMFZO,
				 hpmn | MDCR_HPME | (freezes & 2 ? MDCR_HPMFZO : 0));
		for (unsigned int side = 0; side < 2; side++) {
			unsigned int flag = random_bit(&tc->random, sides[side]);

			case_detail(tc,
				    "HPMN is %u, FZO %u and HPMFZO %u; counter %u's flag is set",
				    hpmn, freezes & 1, freezes >> 1, flag);
			pmu_write(tc->pmu, PMOVSSET_EL0, BIT(flag));
			expect_others(tc, sides[side], !(freezes & BIT(side)));
			expect_others(tc, sides[!side], true);
			pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(flag));
		}
	}
}

static void release(struct test_case *tc, uint64_t running)
{
	(void)running;
	acknowledge_counter(tc);
}

ARMV8_TEST(
	cross, freezes_on_overflow,
	.rule = "With PMCR.FZO set, a wrap freezes the event counters until its flag is cleared, "
		"however they are paused and whatever the CPU does before or after it",
	.topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL, .covers = "kind:C7", .feature = "freeze",
	.needs = TRIAL_NEEDS | CAN_FLAG, .after = "freeze.*,overflow.trapped,cross.counts")
{
	need_whole_pmu(tc);
	armv8_write_bits(tc, PMCR_EL0, PMCR_FZO, PMCR_FZO);
	trial_all_freezes(tc, &(struct freeze){ armv8_event_counters(tc), .release = release });
}
