/* The overflow interrupt is a level. These tests watch it at the controller. */
#include "tests/armv8/causes.h"
#include "tests/armv8/line_steps.h"

#define RETAKES 3

enum { FLAG = BIT(0), INTERRUPT_ENABLE = BIT(1), OWN_ENABLE = BIT(2), INPUTS = BITS(2, 0) };

#define RAISING (FLAG | INTERRUPT_ENABLE)

static void set_inputs(struct run *run, uint64_t changed, uint64_t inputs)
{
	uint64_t bit = BIT(run->counter);

	if (changed & FLAG)
		put(run, inputs & FLAG ? PMOVSSET_EL0 : PMOVSCLR_EL0, bit);
	if (changed & INTERRUPT_ENABLE)
		put(run, inputs & INTERRUPT_ENABLE ? PMINTENSET_EL1 : PMINTENCLR_EL1, bit);
	if (changed & OWN_ENABLE)
		put(run, inputs & OWN_ENABLE ? PMCNTENSET_EL0 : PMCNTENCLR_EL0, bit);
}

ARMV8_TEST(line, level,
	   .rule = "The line is high exactly while a counter has its flag and its interrupt enable",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11", .each_counter = true,
	   .scope = SCOPE_IN_TURN, .after = "masks.set_and_clear")
{
	need_level_line(run);
	put(run, PMEVTYPER_EL0(run->counter), armv8_filter(run->pmu, 0));
	for_each_subset(from, INPUTS)
		for_each_bit(input, INPUTS) {
			uint64_t to = from ^ BIT(input);

			set_inputs(run, INPUTS, from);
			set_inputs(run, BIT(input), to);
			detail(run,
			       "flag, interrupt enable and enable (bits 0-2) went from %lu to %lu",
			       from, to);
			expect_line(run, (to & RAISING) == RAISING);
		}
}

ARMV8_TEST(line, two_counters,
	   .rule = "One counter's flag does not go with another's interrupt enable, and the line "
		   "stays high until the last cause is gone",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11", .each_counter = true, .min_counters = 2,
	   .scope = SCOPE_IN_TURN, .after = "line.level")
{
	const uint64_t own = BIT(run->counter), others = run->counters & ~own;

	need_level_line(run);
	detail(run, "with its own flag, and the others' interrupt enables");
	put(run, PMINTENSET_EL1, others);
	put(run, PMOVSSET_EL0, own);
	expect_line(run, false);
	for (unsigned int by_flag = 0; by_flag < 2; by_flag++) {
		reg_t clear = by_flag ? PMOVSCLR_EL0 : PMINTENCLR_EL1;

		put(run, PMINTENSET_EL1, run->counters);
		put(run, PMOVSSET_EL0, run->counters);
		detail(run, "after the others' %s were cleared", by_flag ? "flags" : "enables");
		put(run, clear, others);
		expect_line(run, true);
		detail(run, "after its own %s was cleared too", by_flag ? "flag" : "enable");
		put(run, clear, own);
		expect_line(run, false);
	}
}

ARMV8_TEST(line, disabled_pmu, .rule = "While PMCR.E is clear, nothing raises the line",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11", .each_counter = true,
	   .scope = SCOPE_IN_TURN, .after = "line.level")
{
	need_level_line(run);
	need_whole_pmu(run);
	put_bits(run, PMCR_EL0, PMCR_E, 0);
	for_each_bit(last, RAISING) {
		detail(run, "the %s came last", BIT(last) == FLAG ? "flag" : "interrupt enable");
		set_inputs(run, RAISING, RAISING & ~BIT(last));
		set_inputs(run, BIT(last), RAISING);
		expect_line(run, false);
	}
}

ARMV8_TEST(
	line, follows_pmcr,
	.rule = "With an overflow pending, clearing PMCR.E drops the line and setting it raises it",
	.topic = TOPIC_INTERRUPTS, .covers = "kind:F11", .each_counter = true,
	.scope = SCOPE_IN_TURN, .after = "line.level,line.disabled_pmu")
{
	need_level_line(run);
	need_whole_pmu(run);
	put_bits(run, PMCR_EL0, PMCR_E, 0);
	set_inputs(run, RAISING, RAISING);
	for (unsigned int step = 1; step <= 3; step++) {
		detail(run, "after PMCR.E was %s", step % 2 ? "set" : "cleared");
		flip_bits(run, PMCR_EL0, PMCR_E);
		expect_line(run, step % 2);
	}
}

ARMV8_TEST(line, interrupt,
	   .rule = "Setting a flag through PMOVSSET gives one interrupt, on the line that firmware "
		   "names",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11 kind:G2 peer:I3 peer:I5",
	   .needs = CAN_INTERRUPT, .each_counter = true, .after = "line.level")
{
	set_inputs(run, INTERRUPT_ENABLE, RAISING);
	for (uint64_t round = 1; round <= 2; round++) {
		set_inputs(run, FLAG, RAISING);
		expect_served(run, round);
		expect_equal(run, "the line taken", get(run, LINE_TAKEN), armv8_of(run->pmu)->line);
	}
}

static unsigned int clear_flag_late(void *context, const struct frame *frame, enum irq irq)
{
	struct run *run = context;

	(void)frame;
	(void)irq;
	if (!(pmu_get(run->pmu, PMOVSSET_EL0) & BIT(run->counter)))
		return 0;
	if (run->interrupts->served + 1 >= RETAKES)
		pmu_set(run->pmu, PMOVSCLR_EL0, BIT(run->counter));
	return 1;
}

ARMV8_TEST(line, retaken,
	   .rule = "A handler that leaves the flag set is interrupted again, until it clears it",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:F11 kind:F6", .needs = CAN_INTERRUPT,
	   .each_counter = true, .after = "line.interrupt")
{
	need_level_line(run);
	intercept(run, clear_flag_late, run);
	set_inputs(run, RAISING, RAISING);
	wait_for(run, &run->interrupts->served, RETAKES);
	settle(run);
	expect_equal(run, "interrupts that found the flag set", run->interrupts->served, RETAKES);
	/* The controller may hear late that the line has fallen. */
	expect_at_most(run, "interrupts taken", run->interrupts->taken, RETAKES + 1);
}
