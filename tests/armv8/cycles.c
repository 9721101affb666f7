/* The cycle counter, beside an event counter on CPU_CYCLES. */
#include "tests/support/armv8/causes.h"

#define DIVISOR	   64
#define TWIN_LOOPS 20000
#define TWIN_RUNS  5

struct twins {
	uint64_t fixed, general;
	bool repeats; /* every run gave the event counter the same count */
};

/* Both count the same user-level work. A disturbance only adds, so each gives its least. */
static struct twins count_twins(struct test_case *tc, unsigned int general)
{
	struct twins least = { UINT64_MAX, UINT64_MAX, true };

	for (unsigned int i = 0; i < TWIN_RUNS; i++) {
		uint64_t fixed = get_count(tc, CYCLE_COUNTER), twin = get_count(tc, general);

		do_job(tc, USER_JOB(TWIN_LOOPS));
		fixed = get_count(tc, CYCLE_COUNTER) - fixed;
		twin = (get_count(tc, general) - twin) & counter_mask(tc, general);
		least = (struct twins){ MIN(least.fixed, fixed), MIN(least.general, twin),
					least.repeats && (!i || twin == least.general) };
	}
	return least;
}

static void start_twins(struct test_case *tc, unsigned int general)
{
	if (general >= CYCLE_COUNTER || !(tc->counters & CYCLES_BIT) ||
	    !(sources_of(tc, general) & BIT(BY_CYCLES)))
		skip(tc, "it needs the cycle counter, and an event counter on CPU_CYCLES");
	start_source(tc, general, BY_CYCLES, 0);
	start_source(tc, CYCLE_COUNTER, BY_CYCLES, 0);
}

/* An emulator whose cycles are the host's time reads the clock for each counter in turn. */
static void expect_ratio(struct test_case *tc, unsigned int general, uint64_t divisor)
{
	struct twins counts = count_twins(tc, general);
	uint64_t expected = counts.general / divisor;
	uint64_t slack = expected / (counts.repeats ? 256 : 8) + 4;

	expect_at_least(tc, "cycles on the event counter", counts.general, TWIN_LOOPS / 8);
	expect_between(tc, "the cycle counter beside it", counts.fixed, expected - slack,
		       expected + slack);
}

ARMV8_TEST(cycles, twin, .rule = "The cycle counter counts what CPU_CYCLES counts",
	   .topic = TOPIC_EVENTS, .covers = "kind:D2", EACH_EVENT_COUNTER)
{
	start_twins(tc, tc->counter);
	expect_ratio(tc, tc->counter, 1);
}

static unsigned int start_with_divider(struct test_case *tc)
{
	unsigned int general = lowest_bit(event_counters(tc));

	need_whole_pmu(tc);
	if (!armv8_of(tc->pmu)->has_aarch32)
		skip(tc, "PMCR.D needs AArch32");
	tc->counter = CYCLE_COUNTER;
	start_twins(tc, general);
	return general;
}

ARMV8_TEST(cycles, divider,
	   .rule = "With PMCR.D set and LC clear, the cycle counter alone counts one cycle in 64",
	   .topic = TOPIC_EVENTS, .covers = "kind:D7", .after = "cycles.twin")
{
	unsigned int general = start_with_divider(tc);

	put_bits(tc, PMCR_EL0, PMCR_LC, 0);
	for (unsigned int step = 1; step <= 3; step++) {
		uint64_t before = get_count(tc, CYCLE_COUNTER);

		detail(tc, "after PMCR.D was %s", step % 2 ? "set" : "cleared");
		flip_bits(tc, PMCR_EL0, PMCR_D);
		expect_equal(tc, "the count, which the change must keep",
			     get_count(tc, CYCLE_COUNTER), before);
		expect_ratio(tc, general, step % 2 ? DIVISOR : 1);
	}
	detail(tc, "across 2^32, divided");
	put_count(tc, CYCLE_COUNTER, near_carry(32, 0));
	expect_ratio(tc, general, DIVISOR);
	expect_bits(tc, "its overflow flag", get_flags(tc) & CYCLES_BIT, CYCLES_BIT);
}

ARMV8_TEST(cycles, long_undivided, .rule = "With PMCR.LC set, PMCR.D divides nothing",
	   .topic = TOPIC_EVENTS, .covers = "kind:D7", .after = "cycles.twin")
{
	unsigned int general = start_with_divider(tc);

	detail(tc, "after PMCR.D was set");
	flip_bits(tc, PMCR_EL0, PMCR_D);
	expect_ratio(tc, general, 1);
	detail(tc, "after PMCR.LC was cleared and set again");
	flip_bits(tc, PMCR_EL0, PMCR_LC);
	flip_bits(tc, PMCR_EL0, PMCR_LC);
	expect_ratio(tc, general, 1);
}

ARMV8_TEST(
	cycles, short_loops,
	.rule = "After PMCR.C, even a loop of 4 instructions gives a count above 0 and below 2^32",
	.topic = TOPIC_EVENTS, .covers = "peer:E1 peer:E2 peer:E3",
	.after = "cycles.twin,pmcr.reset_bits")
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
		skip(tc, "it needs the cycle counter");
	tc->counter = CYCLE_COUNTER;
	pmu_write(tc->pmu, PMCR_EL0, off);
	pmu_write(tc->pmu, PMEVTYPER_EL0(CYCLE_COUNTER),
		  kernel_type_of(tc, CYCLE_COUNTER, BY_CYCLES));
	pmu_write(tc->pmu, PMCNTENSET_EL0, CYCLES_BIT);
	for (uint64_t more = 0; more <= 80; more += 8) {
		uint64_t instructions = more * spin_loop.instructions;

		detail(tc, "%lu instructions", instructions + spin_loop.instructions);
		tc->pmu->io->window(tc->pmu->io, &gate, KERNEL_JOB(1 + more));

		uint64_t cycles = get_count(tc, CYCLE_COUNTER);

		expect_between(tc, "cycles", cycles, 1, UINT32_MAX);
		if (!more)
			first = cycles;
		else if (!rate)
			rate = (cycles - first) / instructions;
		in_step &= cycles - first == rate * instructions;
	}
	if (in_step && rate)
		fact(tc, "each instruction takes exactly %lu cycles", rate);
	else
		fact(tc, "cycles are no exact multiple of instructions");
}
