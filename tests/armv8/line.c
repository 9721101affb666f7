/* The overflow interrupt is a level. These tests watch it at the controller. */
#include "tests/support/armv8/causes.h"
#include "tests/support/armv8/line_steps.h"

#define RETAKES 3

enum { FLAG = BIT(0), INTERRUPT_ENABLE = BIT(1), OWN_ENABLE = BIT(2), INPUTS = BITS(2, 0) };

#define RAISING (FLAG | INTERRUPT_ENABLE)

static void set_inputs(struct test_case *tc, uint64_t changed, uint64_t inputs)
{
	uint64_t bit = BIT(tc->counter);

	if (changed & FLAG)
		pmu_write(tc->pmu, inputs & FLAG ? PMOVSSET_EL0 : PMOVSCLR_EL0, bit);
	if (changed & INTERRUPT_ENABLE)
		pmu_write(tc->pmu, inputs & INTERRUPT_ENABLE ? PMINTENSET_EL1 : PMINTENCLR_EL1,
			  bit);
	if (changed & OWN_ENABLE)
		pmu_write(tc->pmu, inputs & OWN_ENABLE ? PMCNTENSET_EL0 : PMCNTENCLR_EL0, bit);
}

ARMV8_TEST(line, level,
	   .rule = "The line is high exactly while a counter has its flag and its interrupt enable",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11", .each_counter = true,
	   .scope = SCOPE_IN_TURN, .after = "masks.set_and_clear")
{
	need_level_line(tc);
	pmu_write(tc->pmu, PMEVTYPER_EL0(tc->counter), armv8_filter(tc->pmu, 0));
	for_each_subset(from, INPUTS)
		for_each_bit(input, INPUTS) {
			uint64_t to = from ^ BIT(input);

			set_inputs(tc, INPUTS, from);
			set_inputs(tc, BIT(input), to);
			detail(tc,
			       "flag, interrupt enable and enable (bits 0-2) went from %lu to %lu",
			       from, to);
			expect_line(tc, (to & RAISING) == RAISING);
		}
}

ARMV8_TEST(line, two_counters,
	   .rule = "One counter's flag does not go with another's interrupt enable, and the line "
		   "stays high until the last cause is gone",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11", .each_counter = true, .min_counters = 2,
	   .scope = SCOPE_IN_TURN, .after = "line.level")
{
	const uint64_t own = BIT(tc->counter), others = tc->counters & ~own;

	need_level_line(tc);
	detail(tc, "with its own flag, and the others' interrupt enables");
	pmu_write(tc->pmu, PMINTENSET_EL1, others);
	pmu_write(tc->pmu, PMOVSSET_EL0, own);
	expect_line(tc, false);
	for (unsigned int by_flag = 0; by_flag < 2; by_flag++) {
		reg_t clear = by_flag ? PMOVSCLR_EL0 : PMINTENCLR_EL1;

		pmu_write(tc->pmu, PMINTENSET_EL1, tc->counters);
		pmu_write(tc->pmu, PMOVSSET_EL0, tc->counters);
		detail(tc, "after the others' %s were cleared", by_flag ? "flags" : "enables");
		pmu_write(tc->pmu, clear, others);
		expect_line(tc, true);
		detail(tc, "after its own %s was cleared too", by_flag ? "flag" : "enable");
		pmu_write(tc->pmu, clear, own);
		expect_line(tc, false);
	}
}

ARMV8_TEST(line, disabled_pmu, .rule = "While PMCR.E is clear, nothing raises the line",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11", .each_counter = true,
	   .scope = SCOPE_IN_TURN, .after = "line.level")
{
	need_level_line(tc);
	need_whole_pmu(tc);
	put_bits(tc, PMCR_EL0, PMCR_E, 0);
	for_each_bit(last, RAISING) {
		detail(tc, "the %s came last", BIT(last) == FLAG ? "flag" : "interrupt enable");
		set_inputs(tc, RAISING, RAISING & ~BIT(last));
		set_inputs(tc, BIT(last), RAISING);
		expect_line(tc, false);
	}
}

ARMV8_TEST(
	line, follows_pmcr,
	.rule = "With an overflow pending, clearing PMCR.E drops the line and setting it raises it",
	.topic = TOPIC_INTERRUPTS, .covers = "kind:F11", .each_counter = true,
	.scope = SCOPE_IN_TURN, .after = "line.level,line.disabled_pmu")
{
	need_level_line(tc);
	need_whole_pmu(tc);
	put_bits(tc, PMCR_EL0, PMCR_E, 0);
	set_inputs(tc, RAISING, RAISING);
	for (unsigned int step = 1; step <= 3; step++) {
		detail(tc, "after PMCR.E was %s", step % 2 ? "set" : "cleared");
		flip_bits(tc, PMCR_EL0, PMCR_E);
		expect_line(tc, step % 2);
	}
}

ARMV8_TEST(line, interrupt,
	   .rule = "Setting a flag through PMOVSSET gives one interrupt, on the line that firmware "
		   "names",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11 kind:G2 peer:I3 peer:I5",
	   .needs = CAN_INTERRUPT, .each_counter = true, .after = "line.level")
{
	set_inputs(tc, INTERRUPT_ENABLE, RAISING);
	for (uint64_t round = 1; round <= 2; round++) {
		set_inputs(tc, FLAG, RAISING);
		expect_served(tc, round);
		expect_equal(tc, "the line taken", pmu_read(tc->pmu, LINE_TAKEN),
			     armv8_of(tc->pmu)->line);
	}
}

static unsigned int clear_flag_late(void *context, const struct frame *frame, enum irq irq)
{
	struct test_case *tc = context;

	(void)frame;
	(void)irq;
	if (!(pmu_read(tc->pmu, PMOVSSET_EL0) & BIT(tc->counter)))
		return 0;
	if (tc->interrupts->served + 1 >= RETAKES)
		pmu_write(tc->pmu, PMOVSCLR_EL0, BIT(tc->counter));
	return 1;
}

ARMV8_TEST(line, retaken,
	   .rule = "A handler that leaves the flag set is interrupted again, until it clears it",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11 kind:F6", .needs = CAN_INTERRUPT,
	   .each_counter = true, .after = "line.interrupt")
{
	need_level_line(tc);
	intercept(tc, clear_flag_late, tc);
	set_inputs(tc, RAISING, RAISING);
	wait_for(tc, &tc->interrupts->served, RETAKES);
	settle(tc);
	expect_equal(tc, "interrupts that found the flag set", tc->interrupts->served, RETAKES);
	/* The controller may hear late that the line has fallen. */
	expect_at_most(tc, "interrupts taken", tc->interrupts->taken, RETAKES + 1);
}
