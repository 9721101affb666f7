/*
 * The overflow interrupt is level-sensitive. These tests watch its line at the interrupt
 * controller.
 */
#include "tests/support/armv8/line.h"
#include "tests/support/armv8/sources.h"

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
	   .rule = "The PMU's interrupt line is high exactly while a counter has both its "
		   "overflow flag and its interrupt enable set",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL, .covers = "kind:F11",
	   .each_counter = true, .scope = SCOPE_IN_TURN, .after = "masks.set_and_clear")
{
	need_level_line(tc);
	pmu_write(tc->pmu, PMEVTYPER_EL0(tc->counter), armv8_filter(tc->pmu, 0));
	for_each_subset(from, INPUTS)
		for_each_bit(input, INPUTS) {
			uint64_t to = from ^ BIT(input);

			set_inputs(tc, INPUTS, from);
			set_inputs(tc, BIT(input), to);
			case_detail(tc,
				    "the counter's state went from %lu to %lu (bit 0: "
				    "PMOVSSET, bit 1: PMINTENSET, bit 2: PMCNTENSET)",
				    from, to);
			expect_line(tc, (to & RAISING) == RAISING);
		}
}

ARMV8_TEST(line, two_counters,
	   .rule = "One counter's overflow flag and another's interrupt enable do not raise "
		   "the interrupt line, and the line stays high while any counter has both",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL, .covers = "kind:F11",
	   .each_counter = true, .min_counters = 2, .scope = SCOPE_IN_TURN, .after = "line.level")
{
	const uint64_t own = BIT(tc->counter), others = tc->counters & ~own;

	need_level_line(tc);
	case_detail(tc, "this counter's overflow flag is set, and only the other "
			"counters' interrupts are enabled");
	pmu_write(tc->pmu, PMINTENSET_EL1, others);
	pmu_write(tc->pmu, PMOVSSET_EL0, own);
	expect_line(tc, false);
	for (unsigned int by_flag = 0; by_flag < 2; by_flag++) {
		reg_t clear = by_flag ? PMOVSCLR_EL0 : PMINTENCLR_EL1;

		pmu_write(tc->pmu, PMINTENSET_EL1, tc->counters);
		pmu_write(tc->pmu, PMOVSSET_EL0, tc->counters);
		case_detail(tc,
			    "every counter was raising the line; then the other counters' "
			    "%s were cleared",
			    by_flag ? "overflow flags" : "interrupt enables");
		pmu_write(tc->pmu, clear, others);
		expect_line(tc, true);
		case_detail(tc, "after this counter's %s was cleared, like those of all others",
			    by_flag ? "overflow flag" : "interrupt enable");
		pmu_write(tc->pmu, clear, own);
		expect_line(tc, false);
	}
}

ARMV8_TEST(line, disabled_pmu, .rule = "While PMCR.E is clear, the PMU's interrupt line stays low",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL, .covers = "kind:F11",
	   .each_counter = true, .scope = SCOPE_IN_TURN, .after = "line.level")
{
	need_level_line(tc);
	need_whole_pmu(tc);
	armv8_write_bits(tc, PMCR_EL0, PMCR_E, 0);
	for_each_bit(last, RAISING) {
		case_detail(tc, "with PMCR.E clear, the %s was set last",
			    BIT(last) == FLAG ? "overflow flag" : "interrupt enable");
		set_inputs(tc, RAISING, RAISING & ~BIT(last));
		set_inputs(tc, BIT(last), RAISING);
		expect_line(tc, false);
	}
}

ARMV8_TEST(line, follows_pmcr,
	   .rule = "With an overflow pending, clearing PMCR.E lowers the PMU's interrupt "
		   "line, and setting it raises the line",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL, .covers = "kind:F11",
	   .each_counter = true, .scope = SCOPE_IN_TURN, .after = "line.level,line.disabled_pmu")
{
	need_level_line(tc);
	need_whole_pmu(tc);
	armv8_write_bits(tc, PMCR_EL0, PMCR_E, 0);
	set_inputs(tc, RAISING, RAISING);
	for (unsigned int step = 1; step <= 3; step++) {
		case_detail(tc, "after PMCR.E was %s", step % 2 ? "set" : "cleared");
		armv8_flip_bits(tc, PMCR_EL0, PMCR_E);
		expect_line(tc, step % 2);
	}
}

ARMV8_TEST(line, interrupt,
	   .rule = "Setting an overflow flag through PMOVSSET gives one interrupt, with the "
		   "INTID that firmware names",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL,
	   .covers = "kind:F11 kind:G2 peer:I3 peer:I5", .needs = CAN_INTERRUPT,
	   .each_counter = true, .after = "line.level")
{
	set_inputs(tc, INTERRUPT_ENABLE, RAISING);
	for (uint64_t pass = 1; pass <= 2; pass++) {
		set_inputs(tc, FLAG, RAISING);
		expect_served(tc, pass);
		expect_equal(tc, "the INTID of the interrupt taken", pmu_read(tc->pmu, LINE_TAKEN),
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
	   .rule = "If the handler leaves the overflow flag set, the interrupt is taken "
		   "again, until the flag is cleared",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL, .covers = "kind:F11 kind:F6",
	   .needs = CAN_INTERRUPT, .each_counter = true, .after = "line.interrupt")
{
	need_level_line(tc);
	override_irq_handler(tc, clear_flag_late, tc);
	set_inputs(tc, RAISING, RAISING);
	wait_for_count(tc, &tc->interrupts->served, RETAKES);
	wait_out_skid(tc);
	expect_equal(tc, "interrupts taken while the overflow flag was set", tc->interrupts->served,
		     RETAKES);
	/* The interrupt controller may see the line fall late, and signal once more. */
	expect_at_most(tc, "interrupts taken", tc->interrupts->taken, RETAKES + 1);
}
