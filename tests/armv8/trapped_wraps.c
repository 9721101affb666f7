/* A wrap on or beside an instruction that traps to a hypervisor or to firmware. */
#include "tests/support/armv8/sources.h"

#define LOOPS 24

/* Returns whether the counter has wrapped. One that does not count trapped instructions may not. */
static bool wrap_at(struct test_case *tc, const struct job *job, uint64_t distance)
{
	arm_counter(tc, distance);
	gated_job(tc, BIT(tc->counter), job);
	return read_counter(tc) >= distance;
}

static void expect_effects(struct test_case *tc, const struct job *job, uint64_t distance,
			   unsigned int witness)
{
	bool wrapped = wrap_at(tc, job, distance);

	case_detail(tc, "a wrap after %lu instructions of %s", distance, job->work->name);
	expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc),
		    wrapped ? BIT(tc->counter) : 0);
	if (wrapped && witness != NO_COUNTER)
		expect_counting(tc, witness, BY_CYCLES, false);
	if (wrapped && tc->delivery != DELIVER_NONE) {
		uint64_t served = tc->interrupts->served;

		irq_restore(true);
		expect_that(tc, "the overflow's interrupt arrives, and is not lost",
			    wait_for_count(tc, &tc->interrupts->served, served + 1));
		irq_mask();
	}
	acknowledge_counter(tc);
}

ARMV8_TEST(
	overflow, trapped,
	.rule = "A wrap on an instruction that traps to a hypervisor or to firmware sets the flag, "
		"interrupts, and with PMCR.FZO freezes, like any other",
	.topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL, .covers = "kind:E1 kind:F2 kind:C7",
	.needs = CAN_FLAG | CAN_INTERRUPT,
	.after = "count.intercepted,overflow.last_event,sample.once,sample.held,sample.prompt,"
		 "freeze.on_overflow")
{
	uint64_t counters = tc->counters & pmu_counters_of(tc->pmu, EVENT_INSTRUCTIONS), others;
	unsigned int witness = NO_COUNTER;

	if (!counters)
		case_skip(tc, "no counter can count instructions");
	use_counter(tc, random_bit(&tc->random, counters));
	others = armv8_event_counters(tc) & ~BIT(tc->counter);
	if (others && !tc->pmu->held && pmu_feature(tc->pmu, "freeze")) {
		witness = lowest_bit(others);
		armv8_start_source(tc, witness, BY_CYCLES, 0);
		armv8_write_bits(tc, PMCR_EL0, PMCR_FZO, PMCR_FZO);
	}
	/* The handler would clear the flag, and so end the freeze. */
	irq_mask();
	arm_with_interrupt(tc, IN_KERNEL, 0);
	for_each_registered(work, workloads) {
		const struct job *job = JOB(*work, LOOPS, LEVEL_KERNEL);

		if (!(work->traits & WORK_INTERCEPTED) || !workload_available(work))
			continue;
		for (uint64_t step = 0; step < work->instructions; step++)
			expect_effects(tc, job, LOOPS / 4 * work->instructions + step, witness);
	}
}
