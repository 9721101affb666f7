/* The cycle counter, beside an event counter on CPU_CYCLES. */
#include "tests/armv8/causes.h"

#define DIVISOR	   64
#define TWIN_LOOPS 20000
#define TWIN_RUNS  5

struct twins {
	uint64_t fixed, general;
	bool repeats; /* every run gave the event counter the same count */
};

/* Both count the same user-level work. A disturbance only adds, so each gives its least. */
static struct twins count_twins(struct run *run, unsigned int general)
{
	struct twins least = { UINT64_MAX, UINT64_MAX, true };

	for (unsigned int i = 0; i < TWIN_RUNS; i++) {
		uint64_t fixed = get_count(run, CYCLE_COUNTER), twin = get_count(run, general);

		do_job(run, USER_JOB(TWIN_LOOPS));
		fixed = get_count(run, CYCLE_COUNTER) - fixed;
		twin = (get_count(run, general) - twin) & width_mask(run, general);
		least = (struct twins){ MIN(least.fixed, fixed), MIN(least.general, twin),
					least.repeats && (!i || twin == least.general) };
	}
	return least;
}

static void start_twins(struct run *run, unsigned int general)
{
	if (general >= CYCLE_COUNTER || !(run->counters & CYCLES_BIT) ||
	    !(sources_of(run, general) & BIT(BY_CYCLES)))
		skip(run, "it needs the cycle counter, and an event counter on CPU_CYCLES");
	start_source(run, general, BY_CYCLES, 0);
	start_source(run, CYCLE_COUNTER, BY_CYCLES, 0);
}

/* An emulator whose cycles are the host's time reads the clock for each counter in turn. */
static void expect_ratio(struct run *run, unsigned int general, uint64_t divisor)
{
	struct twins counts = count_twins(run, general);
	uint64_t expected = counts.general / divisor;
	uint64_t slack = expected / (counts.repeats ? 256 : 8) + 4;

	expect_at_least(run, "cycles on the event counter", counts.general, TWIN_LOOPS / 8);
	expect_between(run, "the cycle counter beside it", counts.fixed, expected - slack,
		       expected + slack);
}

ARMV8_TEST(cycles, twin, .rule = "The cycle counter counts what CPU_CYCLES counts",
	   .topic = TOPIC_EVENTS, .covers = "kind:D2", EACH_EVENT_COUNTER)
{
	start_twins(run, run->counter);
	expect_ratio(run, run->counter, 1);
}

static unsigned int start_with_divider(struct run *run)
{
	unsigned int general = lowest_bit(event_counters(run));

	need_whole_pmu(run);
	if (!armv8_of(run->pmu)->has_aarch32)
		skip(run, "PMCR.D needs AArch32");
	run->counter = CYCLE_COUNTER;
	start_twins(run, general);
	return general;
}

ARMV8_TEST(cycles, divider,
	   .rule = "With PMCR.D set and LC clear, the cycle counter alone counts one cycle in 64",
	   .topic = TOPIC_EVENTS, .covers = "kind:D7", .after = "cycles.twin")
{
	unsigned int general = start_with_divider(run);

	put_bits(run, PMCR_EL0, PMCR_LC, 0);
	for (unsigned int step = 1; step <= 3; step++) {
		uint64_t before = get_count(run, CYCLE_COUNTER);

		detail(run, "after PMCR.D was %s", step % 2 ? "set" : "cleared");
		flip_bits(run, PMCR_EL0, PMCR_D);
		expect_equal(run, "the count, which the change must keep",
			     get_count(run, CYCLE_COUNTER), before);
		expect_ratio(run, general, step % 2 ? DIVISOR : 1);
	}
	detail(run, "across 2^32, divided");
	put_count(run, CYCLE_COUNTER, near_carry(32, 0));
	expect_ratio(run, general, DIVISOR);
	expect_bits(run, "its overflow flag", get_flags(run) & CYCLES_BIT, CYCLES_BIT);
}

ARMV8_TEST(cycles, long_undivided, .rule = "With PMCR.LC set, PMCR.D divides nothing",
	   .topic = TOPIC_EVENTS, .covers = "kind:D7", .after = "cycles.twin")
{
	unsigned int general = start_with_divider(run);

	detail(run, "after PMCR.D was set");
	flip_bits(run, PMCR_EL0, PMCR_D);
	expect_ratio(run, general, 1);
	detail(run, "after PMCR.LC was cleared and set again");
	flip_bits(run, PMCR_EL0, PMCR_LC);
	flip_bits(run, PMCR_EL0, PMCR_LC);
	expect_ratio(run, general, 1);
}

ARMV8_TEST(
	cycles, short_loops,
	.rule = "After PMCR.C, even a loop of 4 instructions gives a count above 0 and below 2^32",
	.topic = TOPIC_EVENTS, .covers = "peer:E1 peer:E2 peer:E3",
	.after = "cycles.twin,pmcr.reset_bits")
{
	const uint64_t off = get(run, PMCR_EL0) & ~PMCR_E;
	const struct gate gate = { .open_reg = PMCR_EL0,
				   .open = off | PMCR_E | PMCR_C,
				   .shut_reg = PMCR_EL0,
				   .shut = off };
	uint64_t first = 0, rate = 0;
	bool in_step = true;

	need_whole_pmu(run);
	if (!(run->counters & CYCLES_BIT))
		skip(run, "it needs the cycle counter");
	run->counter = CYCLE_COUNTER;
	put(run, PMCR_EL0, off);
	put(run, PMEVTYPER_EL0(CYCLE_COUNTER), kernel_type_of(run, CYCLE_COUNTER, BY_CYCLES));
	put(run, PMCNTENSET_EL0, CYCLES_BIT);
	for (uint64_t more = 0; more <= 80; more += 8) {
		uint64_t instructions = more * spin_loop.instructions;

		detail(run, "%lu instructions", instructions + spin_loop.instructions);
		run->pmu->regs->window(run->pmu->regs, &gate, KERNEL_JOB(1 + more));

		uint64_t cycles = get_count(run, CYCLE_COUNTER);

		expect_between(run, "cycles", cycles, 1, UINT32_MAX);
		if (!more)
			first = cycles;
		else if (!rate)
			rate = (cycles - first) / instructions;
		in_step &= cycles - first == rate * instructions;
	}
	if (in_step && rate)
		fact(run, "each instruction takes exactly %lu cycles", rate);
	else
		fact(run, "cycles are no exact multiple of instructions");
}
