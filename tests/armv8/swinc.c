/* Software increments: the one source of events that the architecture promises to be exact. */
#include "tests/support/armv8/line.h"
#include "tests/support/armv8/sources.h"

#define RANDOM_STEPS	24
#define LONG_BURST	1100
#define WRITES_COMPARED 16

ARMV8_TEST(swinc, exact,
	   .rule = "Each write to PMSWINC adds exactly one to a counter on SW_INCR whose bit "
		   "is set",
	   .topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:A2 peer:A4 peer:E10",
	   EACH_EVENT_COUNTER)
{
	const unsigned int n = tc->counter;

	need_increments(tc);
	armv8_start_source(tc, n, BY_INCREMENT, 0);
	for (uint64_t writes = 1; writes <= 8; writes++) {
		pmu_write(tc->pmu, PMSWINC_EL0, BIT(n));
		expect_equal(tc, "the counter's value", read_value_of(tc, n), writes);
	}
	/* No read comes between these writes, since a read makes a hypervisor update its copy. */
	write_value_of(tc, n, 0);
	for (unsigned int writes = 0; writes < LONG_BURST; writes++)
		pmu_write(tc->pmu, PMSWINC_EL0, BIT(n));
	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_equal(tc, "the count after many writes", read_value_of(tc, n), LONG_BURST);
	for (unsigned int bit = 1; bit < tc->pmu->counter[n].width; bit++) {
		case_detail(tc, "carrying into bit %u", bit);
		write_value_of(tc, n, BIT(bit) - 1);
		pmu_write(tc->pmu, PMSWINC_EL0, BIT(n));
		expect_bits(tc, "the counter's value", read_value_of(tc, n), BIT(bit));
	}
}

ARMV8_TEST(swinc, named_only,
	   .rule = "A write to PMSWINC increments every counter on SW_INCR whose bit is set, "
		   "and no other counter",
	   .topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:B9 kind:D4 peer:E10",
	   .after = "swinc.exact")
{
	uint64_t counts[CYCLE_COUNTER + 1] = { 0 }, listening = armv8_event_counters(tc);

	need_increments(tc);
	for_each_bit(n, tc->counters)
		armv8_start_source(tc, n, n == CYCLE_COUNTER ? BY_CYCLES : BY_INCREMENT, 0);
	for (unsigned int step = 0; step < 2 * CYCLE_COUNTER + RANDOM_STEPS; step++) {
		uint64_t named = step <= CYCLE_COUNTER ? BIT(step) : random_next(&tc->random);

		if (step > CYCLE_COUNTER + RANDOM_STEPS) {
			unsigned int n = random_bit(&tc->random, armv8_event_counters(tc));

			listening ^= BIT(n);
			/* Nothing overflows here, so CHAIN counts nothing on any core. */
			pmu_write(tc->pmu, PMEVTYPER_EL0(n),
				  listening & BIT(n) ? armv8_type_for(tc, n, BY_INCREMENT)
						     : CHAIN_TYPE);
			named |= BIT(n);
		}
		named &= LOW_HALF & ~tc->pmu->held;
		case_detail(tc, "after writing %#lx to PMSWINC_EL0, with counters %#lx on SW_INCR",
			    named, listening);
		pmu_write(tc->pmu, PMSWINC_EL0, named);
		for_each_bit(n, tc->counters) {
			counts[n] += (named & listening) >> n & 1;
			tc->counter = n;
			expect_equal(tc, "the counter's value", read_value_of(tc, n), counts[n]);
		}
	}
}

static uint64_t least_over_writes(struct test_case *tc, uint64_t named)
{
	uint64_t least = UINT64_MAX;

	for (unsigned int attempt = 0; attempt < 3; attempt++) {
		write_value_of(tc, tc->counter, 0);
		for (unsigned int i = 0; i < WRITES_COMPARED; i++)
			pmu_write(tc->pmu, PMSWINC_EL0, named);

		uint64_t count = read_value_of(tc, tc->counter);

		least = MIN(least, count);
	}
	return least;
}

ARMV8_TEST(swinc, other_event, .rule = "PMSWINC adds nothing to a counter that counts instructions",
	   .topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:D8 peer:E10",
	   .each_counter_of = BIT(EVENT_INSTRUCTIONS), .after = "swinc.named_only")
{
	const unsigned int n = tc->counter;
	uint64_t counts[2];

	pmu_write(tc->pmu, PMEVTYPER_EL0(n), armv8_kernel_type_for(tc, n, BY_INSTRUCTIONS));
	pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(n));
	/* Volatile, so that both measurements run the very same instructions. */
	for (volatile uint64_t named = 0; named < 2; named++)
		counts[named] = least_over_writes(tc, named << n);
	expect_at_most(tc,
		       "instructions over 16 writes to PMSWINC with the counter's bit "
		       "set, against 16 with it clear",
		       counts[1], counts[0] + WRITES_COMPARED / 2);
}

enum { MASTER_GATE = BIT(0), OWN_GATE = BIT(1), BOTH_GATES = MASTER_GATE | OWN_GATE };

ARMV8_TEST(swinc, gates,
	   .rule = "A software increment counts exactly when both PMCR.E and the counter's "
		   "PMCNTENSET bit are set",
	   .topic = TOPIC_CONTROL, .ground = GROUND_MANUAL, .covers = "kind:C2 peer:E9",
	   EACH_EVENT_COUNTER, .after = "swinc.exact")
{
	/*
	 * Visits the four states in one direction and then the other, to make every change from
	 * every state.
	 */
	static const uint8_t changes[] = { MASTER_GATE, OWN_GATE,    MASTER_GATE, OWN_GATE,
					   OWN_GATE,	MASTER_GATE, OWN_GATE,	  MASTER_GATE };
	const unsigned int n = tc->counter;
	unsigned int open = BOTH_GATES;

	need_increments(tc);
	need_whole_pmu(tc);
	armv8_start_source(tc, n, BY_INCREMENT, 0);
	for (unsigned int step = 0; step < 2 * ARRAY_SIZE(changes); step++) {
		unsigned int gate = changes[step % ARRAY_SIZE(changes)];
		uint64_t before = read_value_of(tc, n);

		/* The second time through, the other counters are enabled. */
		if (step == ARRAY_SIZE(changes))
			pmu_write(tc->pmu, PMCNTENSET_EL0, tc->counters);
		open ^= gate;
		case_detail(tc,
			    "PMCR.E is %u and the counter's PMCNTENSET bit is %u; the %s "
			    "changed last",
			    open & 1, open >> 1, gate == MASTER_GATE ? "first" : "second");
		if (gate == MASTER_GATE)
			armv8_flip_bits(tc, PMCR_EL0, PMCR_E);
		else
			pmu_write(tc->pmu, open & OWN_GATE ? PMCNTENSET_EL0 : PMCNTENCLR_EL0,
				  BIT(n));
		armv8_cause_events(tc, BY_INCREMENT);
		expect_gain(tc, n, BY_INCREMENT, before, open == BOTH_GATES);
	}
}

ARMV8_TEST(swinc, filter,
	   .rule = "A software increment counts only if the counter's filter includes the "
		   "level that wrote PMSWINC",
	   .topic = TOPIC_PRIVILEGE, .ground = GROUND_MANUAL, .covers = "kind:H1 kind:H2",
	   EACH_EVENT_COUNTER, .after = "swinc.exact")
{
	const unsigned int n = tc->counter;
	const uint64_t all = IN_KERNEL | IN_USER | (armv8_of(tc->pmu)->at_el2 ? IN_GUEST : 0);

	need_increments(tc);
	pmu_write(tc->pmu, PMUSERENR_EL0, PMUSERENR_EN);
	armv8_start_source(tc, n, BY_INCREMENT, 0);
	for_each_subset(levels, all) {
		pmu_write(tc->pmu, PMEVTYPER_EL0(n), armv8_filter(tc->pmu, levels));
		for_each_bit(level, all) {
			uint64_t before = read_value_of(tc, n);

			case_detail(tc, "PMSWINC_EL0 written at %s, with PMEVTYPER_EL0 at %#lx",
				    armv8_level_name(tc, level), armv8_filter(tc->pmu, levels));
			pmu_write(tc->pmu, AT_LEVEL(level, PMSWINC_EL0), BIT(n));
			expect_equal(tc, "increments gained", read_value_of(tc, n) - before,
				     levels >> level & 1);
		}
	}
}

ARMV8_TEST(swinc, overflow,
	   .rule = "The software increment that wraps a counter sets its overflow flag, and "
		   "no other increment does",
	   .topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL,
	   .covers = "kind:A2 kind:E1 kind:E2 kind:E5 peer:E5 peer:E11", .needs = CAN_FLAG,
	   EACH_EVENT_COUNTER, .after = "swinc.exact,masks.set_and_clear")
{
	const unsigned int n = tc->counter;

	need_increments(tc);
	for_each_bit(other, armv8_event_counters(tc))
		armv8_start_source(tc, other, BY_INCREMENT, 0);
	for (unsigned int wrap = 1; wrap <= 2; wrap++) {
		write_value_of(tc, n, -UINT64_C(3));
		for (int count = -2; count <= 2; count++) {
			case_detail(tc, "wrap %u, at the increment that brings the counter to %d",
				    wrap, count);
			pmu_write(tc->pmu, PMSWINC_EL0, armv8_event_counters(tc));
			expect_bits(tc, "the overflow flags, one bit for each counter",
				    overflow_flags(tc), count == 0 || count == 1 ? BIT(n) : 0);
			expect_bits(tc, "the counter's value", read_value_of(tc, n),
				    count & counter_mask(tc, n));
			if (count == 1)
				pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(n));
		}
	}
	case_detail(tc, "when one write wraps every counter");
	for_each_bit(other, armv8_event_counters(tc))
		write_value_of(tc, other, UINT64_MAX);
	pmu_write(tc->pmu, PMSWINC_EL0, armv8_event_counters(tc));
	expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc),
		    armv8_event_counters(tc));
}

ARMV8_TEST(swinc, interrupt,
	   .rule = "An overflow by software increment interrupts once if the counter's "
		   "PMINTENSET bit is set, and otherwise not at all",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL,
	   .covers = "kind:F1 kind:F2 kind:F3 peer:I1 peer:I2", .needs = CAN_INTERRUPT,
	   EACH_EVENT_COUNTER, .after = "swinc.overflow,line.interrupt")
{
	const unsigned int n = tc->counter;
	uint64_t served = 0;

	need_increments(tc);
	need_whole_pmu(tc);
	armv8_start_source(tc, n, BY_INCREMENT, 0);
	for_each_subset(mode, armv8_width_modes(tc) & PMCR_LP) {
		armv8_write_bits(tc, PMCR_EL0, PMCR_LP, mode);
		for (unsigned int pass = 0; pass < 3; pass++) {
			bool enabled = pass != 1;

			case_detail(tc, "PMCR.LP is %u, and the interrupt is %s", !!mode,
				    enabled ? "enabled" : "disabled");
			pmu_write(tc->pmu, enabled ? PMINTENSET_EL1 : PMINTENCLR_EL1, BIT(n));
			write_value_of(tc, n, armv8_near_carry(mode ? 64 : 32, 0));
			armv8_cause_events(tc, BY_INCREMENT);
			served += enabled;
			expect_served(tc, served);
			expect_bits(tc,
				    "overflow flags still set (the handler clears those "
				    "that it serves)",
				    overflow_flags(tc), enabled ? 0 : BIT(n));
			pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(n));
		}
	}
}
