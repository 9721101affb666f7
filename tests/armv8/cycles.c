/* The cycle counter, compared with an event counter that counts CPU_CYCLES. */
#include "tests/support/armv8/sources.h"

#define DIVISOR		   64
#define MOST_THREADS	   8
#define RATIO_LOOPS	   20000
#define LONGEST_SHORT_LOOP 80
#define RATIO_RUNS	   5

struct cycle_counts {
	uint64_t fixed, general;
	bool repeats; /* every run gave the event counter the same count */
};

/*
 * Both count the same work at EL0. A disturbance only adds cycles, so take the lowest of several
 * runs.
 */
static struct cycle_counts count_on_both(struct test_case *tc, unsigned int general)
{
	struct cycle_counts least = { UINT64_MAX, UINT64_MAX, true };

	for (unsigned int i = 0; i < RATIO_RUNS; i++) {
		uint64_t fixed = read_value_of(tc, CYCLE_COUNTER),
			 twin = read_value_of(tc, general);

		do_job(tc, USER_JOB(RATIO_LOOPS));
		fixed = read_value_of(tc, CYCLE_COUNTER) - fixed;
		twin = (read_value_of(tc, general) - twin) & counter_mask(tc, general);
		least = (struct cycle_counts){ MIN(least.fixed, fixed), MIN(least.general, twin),
					       least.repeats && (!i || twin == least.general) };
	}
	return least;
}

static void start_both(struct test_case *tc, unsigned int general)
{
	if (general >= CYCLE_COUNTER || !(tc->counters & CYCLES_BIT) ||
	    !(armv8_sources_of(tc, general) & BIT(BY_CYCLES)))
		case_skip(tc, "needs the cycle counter, and an event counter that can count "
			      "CPU_CYCLES");
	armv8_start_source(tc, general, BY_CYCLES, 0);
	armv8_start_source(tc, CYCLE_COUNTER, BY_CYCLES, 0);
}

/*
 * An emulator that derives cycles from the host's clock reads it once for each counter, so they
 * differ. On a core with threads, CPU_CYCLES counts only this thread's share of PMCCNTR_EL0.
 */
static void expect_ratio(struct test_case *tc, unsigned int general, uint64_t divisor)
{
	static const char what[] = "PMCCNTR_EL0 over a loop, against CPU_CYCLES over the same loop "
				   "(divided by 64 if PMCR.D applies)";
	struct cycle_counts counts = count_on_both(tc, general);
	uint64_t expected = counts.general / divisor;
	uint64_t slack = expected / (counts.repeats ? 256 : 8) + 4;
	uint64_t threads = armv8_may_share_core(tc) ? MOST_THREADS : 1;

	expect_at_least(tc, "CPU_CYCLES on an event counter, over a loop", counts.general,
			RATIO_LOOPS / 8 / threads);
	expect_between(tc, what, counts.fixed, expected - slack, threads * (expected + slack));
	prefer_between(tc, what, counts.fixed, expected - slack, expected + slack);
}

ARMV8_TEST(
	cycles, twin,
	.rule = "The cycle counter agrees with an event counter that counts CPU_CYCLES, or exceeds it on a core that threads share",
	.topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:D2", EACH_EVENT_COUNTER)
{
	start_both(tc, tc->counter);
	expect_ratio(tc, tc->counter, 1);
}

static unsigned int start_with_divider(struct test_case *tc)
{
	unsigned int general = lowest_bit(armv8_event_counters(tc));

	need_whole_pmu(tc);
	if (!armv8_of(tc->pmu)->has_aarch32)
		case_skip(tc, "PMCR.D needs AArch32");
	tc->counter = CYCLE_COUNTER;
	start_both(tc, general);
	return general;
}

ARMV8_TEST(cycles, divider,
	   .rule = "With PMCR.D set and PMCR.LC clear, the cycle counter counts once in 64 "
		   "cycles, and CPU_CYCLES is not divided",
	   .topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:D7",
	   .after = "cycles.twin")
{
	unsigned int general = start_with_divider(tc);

	armv8_write_bits(tc, PMCR_EL0, PMCR_LC, 0);
	for (unsigned int step = 1; step <= 3; step++) {
		uint64_t before = read_value_of(tc, CYCLE_COUNTER);

		case_detail(tc, "after PMCR.D was %s", step % 2 ? "set" : "cleared");
		armv8_flip_bits(tc, PMCR_EL0, PMCR_D);
		expect_equal(tc, "PMCCNTR_EL0, which the write to PMCR must not alter",
			     read_value_of(tc, CYCLE_COUNTER), before);
		expect_ratio(tc, general, step % 2 ? DIVISOR : 1);
	}
	case_detail(tc, "counting past 2^32 with PMCR.D set");
	write_value_of(tc, CYCLE_COUNTER, armv8_near_carry(32, 0));
	expect_ratio(tc, general, DIVISOR);
	expect_bits(tc, "the cycle counter's overflow flag", overflow_flags(tc) & CYCLES_BIT,
		    CYCLES_BIT);
}

ARMV8_TEST(cycles, long_undivided,
	   .rule = "With PMCR.LC set, PMCR.D has no effect on the cycle counter",
	   .topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:D7",
	   .after = "cycles.twin")
{
	unsigned int general = start_with_divider(tc);

	case_detail(tc, "after PMCR.D was set");
	armv8_flip_bits(tc, PMCR_EL0, PMCR_D);
	expect_ratio(tc, general, 1);
	case_detail(tc, "after PMCR.LC was cleared and set again");
	armv8_flip_bits(tc, PMCR_EL0, PMCR_LC);
	armv8_flip_bits(tc, PMCR_EL0, PMCR_LC);
	expect_ratio(tc, general, 1);
}

ARMV8_TEST(
	cycles, short_loops,
	.rule = "After a reset by PMCR.C, the cycle counter reads below 2^32 for any short loop, and above 0 for one of 324 instructions",
	.topic = TOPIC_EVENTS, .ground = GROUND_PEER, .peer = "kvm-unit-tests, arm/pmu.c",
	.covers = "peer:E1 peer:E2 peer:E3", .after = "cycles.twin,pmcr.reset_bits")
{
	const uint64_t off = pmu_read(tc->pmu, PMCR_EL0) & ~PMCR_E;
	const struct gate gate = { .open_reg = PMCR_EL0,
				   .open = off | PMCR_E | PMCR_C,
				   .shut_reg = PMCR_EL0,
				   .shut = off };
	uint64_t first = 0, rate = 0;
	bool in_step = true;

	need_whole_pmu(tc);
	if (!(tc->counters & CYCLES_BIT))
		case_skip(tc, "needs the cycle counter");
	tc->counter = CYCLE_COUNTER;
	pmu_write(tc->pmu, PMCR_EL0, off);
	pmu_write(tc->pmu, PMEVTYPER_EL0(CYCLE_COUNTER),
		  armv8_kernel_type_for(tc, CYCLE_COUNTER, BY_CYCLES));
	pmu_write(tc->pmu, PMCNTENSET_EL0, CYCLES_BIT);
	for (uint64_t more = 0; more <= LONGEST_SHORT_LOOP; more += 8) {
		uint64_t instructions = more * spin_loop.instructions;

		case_detail(tc, "a loop of %lu instructions",
			    instructions + spin_loop.instructions);
		tc->pmu->io->window(tc->pmu->io, &gate, KERNEL_JOB(1 + more));

		uint64_t cycles = read_value_of(tc, CYCLE_COUNTER);

		/* The manual lets the count advance in steps. */
		expect_between(tc, "cycles", cycles, more == LONGEST_SHORT_LOOP, UINT32_MAX);
		prefer_between(tc, "cycles", cycles, 1, UINT32_MAX);
		if (!more)
			first = cycles;
		else if (!rate)
			rate = (cycles - first) / instructions;
		in_step &= cycles - first == rate * instructions;
	}
	if (in_step && rate)
		note_fact(tc, "each instruction takes exactly %lu cycles", rate);
	else
		note_fact(tc, "the cycle count is not an exact multiple of the instruction count");
}
