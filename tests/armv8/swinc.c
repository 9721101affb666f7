/* Software increments: the one source of events that the architecture promises to be exact. */
#include "tests/support/armv8/causes.h"
#include "tests/support/armv8/line_steps.h"

#define RANDOM_STEPS	24
#define LONG_BURST	1100
#define WRITES_COMPARED 16

ARMV8_TEST(swinc, exact,
	   .rule = "Each write to PMSWINC adds exactly one to a counter that it names",
	   .topic = TOPIC_EVENTS, .covers = "kind:A2 peer:A4 peer:E10", EACH_EVENT_COUNTER)
{
	const unsigned int n = tc->counter;

	need_increments(tc);
	start_source(tc, n, BY_INCREMENT, 0);
	for (uint64_t writes = 1; writes <= 8; writes++) {
		pmu_write(tc->pmu, PMSWINC_EL0, BIT(n));
		expect_equal(tc, "the count", get_count(tc, n), writes);
	}
	/* Without a read in between, which makes a hypervisor catch up. */
	put_count(tc, n, 0);
	for (unsigned int writes = 0; writes < LONG_BURST; writes++)
		pmu_write(tc->pmu, PMSWINC_EL0, BIT(n));
	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_equal(tc, "the count after many writes", get_count(tc, n), LONG_BURST);
	for (unsigned int bit = 1; bit < tc->pmu->counter[n].width; bit++) {
		detail(tc, "carrying into bit %u", bit);
		put_count(tc, n, BIT(bit) - 1);
		pmu_write(tc->pmu, PMSWINC_EL0, BIT(n));
		expect_bits(tc, "the count", get_count(tc, n), BIT(bit));
	}
}

ARMV8_TEST(swinc, named_only,
	   .rule = "PMSWINC moves every counter that it names and that is on SW_INCR, and no other",
	   .topic = TOPIC_EVENTS, .covers = "kind:B9 kind:D4 peer:E10", .after = "swinc.exact")
{
	uint64_t counts[CYCLE_COUNTER + 1] = { 0 }, listening = event_counters(tc);

	need_increments(tc);
	for_each_bit(n, tc->counters)
		start_source(tc, n, n == CYCLE_COUNTER ? BY_CYCLES : BY_INCREMENT, 0);
	for (unsigned int step = 0; step < 2 * CYCLE_COUNTER + RANDOM_STEPS; step++) {
		uint64_t named = step <= CYCLE_COUNTER ? BIT(step) : random_next(&tc->random);

		if (step > CYCLE_COUNTER + RANDOM_STEPS) {
			unsigned int n = random_bit(&tc->random, event_counters(tc));

			listening ^= BIT(n);
			/* Nothing overflows here, so CHAIN is silent on every core. */
			put_bits(tc, PMEVTYPER_EL0(n), PMEVTYPER_EVENT,
				 listening & BIT(n) ? ARMV8_SW_INCR : ARMV8_CHAIN);
			named |= BIT(n);
		}
		named &= LOW_HALF & ~tc->pmu->held;
		detail(tc, "after writing %#lx, with counters %#lx on SW_INCR", named, listening);
		pmu_write(tc->pmu, PMSWINC_EL0, named);
		for_each_bit(n, tc->counters) {
			counts[n] += (named & listening) >> n & 1;
			tc->counter = n;
			expect_equal(tc, "the count", get_count(tc, n), counts[n]);
		}
	}
}

static uint64_t least_over_writes(struct test_case *tc, uint64_t named)
{
	uint64_t least = UINT64_MAX;

	for (unsigned int attempt = 0; attempt < 3; attempt++) {
		put_count(tc, tc->counter, 0);
		for (unsigned int i = 0; i < WRITES_COMPARED; i++)
			pmu_write(tc->pmu, PMSWINC_EL0, named);

		uint64_t count = get_count(tc, tc->counter);

		least = MIN(least, count);
	}
	return least;
}

ARMV8_TEST(swinc, other_event, .rule = "PMSWINC adds nothing to a counter that counts instructions",
	   .topic = TOPIC_EVENTS, .covers = "kind:D8 peer:E10",
	   .each_counter_of = BIT(EVENT_INSTRUCTIONS), .after = "swinc.named_only")
{
	const unsigned int n = tc->counter;
	uint64_t counts[2];

	pmu_write(tc->pmu, PMEVTYPER_EL0(n), kernel_type_of(tc, n, BY_INSTRUCTIONS));
	pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(n));
	/* Volatile, so that both measurements run the very same instructions. */
	for (volatile uint64_t named = 0; named < 2; named++)
		counts[named] = least_over_writes(tc, named << n);
	expect_at_most(tc, "instructions when the writes name it", counts[1],
		       counts[0] + WRITES_COMPARED / 2);
}

enum { MASTER_GATE = BIT(0), OWN_GATE = BIT(1), BOTH_GATES = MASTER_GATE | OWN_GATE };

ARMV8_TEST(swinc, gates,
	   .rule = "An increment counts exactly when PMCR.E and the counter's own enable are set",
	   .topic = TOPIC_CONTROL, .covers = "kind:C2 peer:E9", EACH_EVENT_COUNTER,
	   .after = "swinc.exact")
{
	/* Round the four states one way and then the other: every change from every state. */
	static const uint8_t tour[] = { MASTER_GATE, OWN_GATE,	  MASTER_GATE, OWN_GATE,
					OWN_GATE,    MASTER_GATE, OWN_GATE,    MASTER_GATE };
	const unsigned int n = tc->counter;
	unsigned int open = BOTH_GATES;

	need_increments(tc);
	need_whole_pmu(tc);
	start_source(tc, n, BY_INCREMENT, 0);
	for (unsigned int step = 0; step < 2 * ARRAY_SIZE(tour); step++) {
		unsigned int gate = tour[step % ARRAY_SIZE(tour)];
		uint64_t before = get_count(tc, n);

		/* The second tour has the other counters enabled. */
		if (step == ARRAY_SIZE(tour))
			pmu_write(tc->pmu, PMCNTENSET_EL0, tc->counters);
		open ^= gate;
		detail(tc, "PMCR.E is %u and its own enable %u; the %s changed last", open & 1,
		       open >> 1, gate == MASTER_GATE ? "first" : "second");
		if (gate == MASTER_GATE)
			flip_bits(tc, PMCR_EL0, PMCR_E);
		else
			pmu_write(tc->pmu, open & OWN_GATE ? PMCNTENSET_EL0 : PMCNTENCLR_EL0,
				  BIT(n));
		cause_events(tc, BY_INCREMENT);
		expect_gain(tc, n, BY_INCREMENT, before, open == BOTH_GATES);
	}
}

ARMV8_TEST(swinc, filter,
	   .rule = "An increment counts only if the filter includes the level that wrote it",
	   .topic = TOPIC_PRIVILEGE, .covers = "kind:H1 kind:H2", EACH_EVENT_COUNTER,
	   .after = "swinc.exact")
{
	const unsigned int n = tc->counter;
	const uint64_t all = IN_KERNEL | IN_USER | (armv8_of(tc->pmu)->at_el2 ? IN_GUEST : 0);

	need_increments(tc);
	pmu_write(tc->pmu, PMUSERENR_EL0, PMUSERENR_EN);
	start_source(tc, n, BY_INCREMENT, 0);
	for_each_subset(levels, all) {
		pmu_write(tc->pmu, PMEVTYPER_EL0(n), armv8_filter(tc->pmu, levels));
		for_each_bit(level, all) {
			uint64_t before = get_count(tc, n);

			detail(tc, "written from %s, with the type %#lx", level_name(tc, level),
			       armv8_filter(tc->pmu, levels));
			pmu_write(tc->pmu, AT_LEVEL(level, PMSWINC_EL0), BIT(n));
			expect_equal(tc, "increments gained", get_count(tc, n) - before,
				     levels >> level & 1);
		}
	}
}

ARMV8_TEST(swinc, overflow,
	   .rule = "The increment that wraps a counter sets its flag, and no other increment does",
	   .topic = TOPIC_OVERFLOW, .covers = "kind:A2 kind:E1 kind:E2 kind:E5 peer:E5 peer:E11",
	   .needs = CAN_FLAG, EACH_EVENT_COUNTER, .after = "swinc.exact,masks.set_and_clear")
{
	const unsigned int n = tc->counter;

	need_increments(tc);
	for_each_bit(other, event_counters(tc))
		start_source(tc, other, BY_INCREMENT, 0);
	for (unsigned int hw_period = 1; hw_period <= 2; hw_period++) {
		put_count(tc, n, -UINT64_C(3));
		for (int count = -2; count <= 2; count++) {
			detail(tc, "lap %u, when the count must be %d", hw_period, count);
			pmu_write(tc->pmu, PMSWINC_EL0, event_counters(tc));
			expect_bits(tc, "the overflow flags", get_flags(tc),
				    count == 0 || count == 1 ? BIT(n) : 0);
			expect_bits(tc, "the count", get_count(tc, n), count & counter_mask(tc, n));
			if (count == 1)
				pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(n));
		}
	}
	detail(tc, "when one write wraps every counter");
	for_each_bit(other, event_counters(tc))
		put_count(tc, other, UINT64_MAX);
	pmu_write(tc->pmu, PMSWINC_EL0, event_counters(tc));
	expect_bits(tc, "the overflow flags", get_flags(tc), event_counters(tc));
}

ARMV8_TEST(
	swinc, interrupt,
	.rule = "An increment's overflow interrupts once if that is enabled, and else not at all",
	.topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:F2 kind:F3 peer:I1 peer:I2",
	.needs = CAN_INTERRUPT, EACH_EVENT_COUNTER, .after = "swinc.overflow,line.interrupt")
{
	const unsigned int n = tc->counter;
	uint64_t served = 0;

	need_increments(tc);
	need_whole_pmu(tc);
	start_source(tc, n, BY_INCREMENT, 0);
	for_each_subset(mode, width_modes(tc) & PMCR_LP) {
		put_bits(tc, PMCR_EL0, PMCR_LP, mode);
		for (unsigned int round = 0; round < 3; round++) {
			bool enabled = round != 1;

			detail(tc, "PMCR.LP is %u, and the interrupt is %s", !!mode,
			       enabled ? "enabled" : "disabled");
			pmu_write(tc->pmu, enabled ? PMINTENSET_EL1 : PMINTENCLR_EL1, BIT(n));
			put_count(tc, n, near_carry(mode ? 64 : 32, 0));
			cause_events(tc, BY_INCREMENT);
			served += enabled;
			expect_served(tc, served);
			expect_bits(tc, "flags left", get_flags(tc), enabled ? 0 : BIT(n));
			pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(n));
		}
	}
}
