/* The trials of the area `cross`, for counters of 64 bits that overflow at 32. */
#include "tests/support/armv8/steps.h"
#include "tests/support/crossing/trial.h"

#define TRIALS (3 * CROSSING_CHOICES)

ARMV8_TEST(
	cross, short_overflow,
	.rule = "With PMCR.LC and LP clear, the carry out of bit 31 interrupts once, however the "
		"counter is paused and whatever the CPU does meanwhile",
	.topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL, .covers = "kind:E6 kind:F1",
	.needs = TRIAL_NEEDS | CAN_FLAG | CAN_INTERRUPT, .after = "width.*,cross.interrupts")
{
	struct trial_sources *sources = case_scratch(tc, sizeof(*sources));
	uint64_t modes = armv8_width_modes(tc);
	uint64_t left = (modes & PMCR_LC ? tc->counters & CYCLES_BIT : 0) |
			(modes & PMCR_LP ? armv8_event_counters(tc) : 0);
	struct design design;
	struct trial trial;

	need_whole_pmu(tc);
	if (!left)
		case_skip(tc, "no counter has two widths");
	armv8_write_bits(tc, PMCR_EL0, modes, 0);
	while (design_next(tc, &design, &left)) {
		for (unsigned int number = 0; number < TRIALS; number++) {
			if (!design_trial(tc, &design, number, &trial))
				continue;
			trial.carry = CARRY_INTO_32;
			trial.carry_overflows = true;
			trial_interrupt(tc, &trial, sources);
		}
	}
}
