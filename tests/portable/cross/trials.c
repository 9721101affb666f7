/* Two things at once: tests/support/crossing/design.h says which are combined. */
#include "tests/support/crossing/trial.h"
#include "tests/support/sampling.h"

/* What is said of one thing alone. The globs leave out tests that run in a later stage. */
#define COUNTING_TESTS                                                                      \
	"control.enables,control.others,control.stopped,control.keeps_value,count.classes," \
	"count.cycles,count.intercepted*,count.both_filters,overflow.carry,overflow.lasts," \
	"overflow.last_event,overflow.rewrite,state.idle,count.kernel_undisturbed,"         \
	"x86_64:count.edge,x86_64:count.between_exits"

TEST(cross, counts,
     .rule = "With any event, filter and modifier, a counter carries, wraps and holds its value, "
	     "however it is paused and whatever the CPU does meanwhile",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL,
     .covers = "kind:C1 kind:C3 kind:C4 kind:C5 kind:D7 kind:E1 kind:E2 kind:E5 kind:J7",
     .needs = TRIAL_NEEDS, .after = COUNTING_TESTS)
{
	struct trial_sources *sources = case_scratch(tc, sizeof(*sources));
	uint64_t left = select_all(tc);
	struct design design;
	struct trial trial;

	while (design_next(tc, &design, &left)) {
		for (unsigned int number = 0; number < CROSSING_TRIALS; number++)
			if (design_trial(tc, &design, number, &trial))
				trial_count(tc, &trial, sources);
		design.is_silent = true;
		for (unsigned int number = 0; number < 3 * CROSSING_CHOICES; number++)
			if (design_trial(tc, &design, number, &trial))
				trial_stay_silent(tc, &trial);
	}
}

static void try_interrupts(struct test_case *tc, uint64_t counters)
{
	struct trial_sources *sources = case_scratch(tc, sizeof(*sources));
	struct design design;
	struct trial trial;

	while (design_next(tc, &design, &counters)) {
		/* Every pair with a wrap, and then each choice with a lower carry. */
		for (unsigned int number = 0; number < CROSSING_TRIALS + CROSSING_CHOICES;
		     number++) {
			if (!design_trial(tc, &design, number % CROSSING_TRIALS, &trial))
				continue;
			trial.carry =
				number < CROSSING_TRIALS ? CARRY_OUT : CARRY_INTO_31 + number % 2;
			trial_interrupt(tc, &trial, sources);
		}
	}
}

TEST(cross, interrupts,
     .rule = "With any event, filter and modifier, a wrap interrupts once and a lower carry never, "
	     "however the counter is paused and whatever the CPU does meanwhile",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS,
     .covers = "kind:F1 kind:F2 kind:F3 kind:D9 kind:E4 kind:J7",
     .needs = TRIAL_NEEDS | CAN_INTERRUPT,
     .after = "lcofi.pending,cross.counts," DELIVERY_TESTS
	      ",sample.every_event,sample.prompt,sample.held,"
	      "sample.wakes,sample.disabled,sample.rewrite,sample.ends,sample.once,sample.stop,"
	      "sample.total_kept,sample.many,sample.short_periods,line.follows_pmcr,"
	      "x86_64:overflow.intercepted")
{
	uint64_t all = select_all(tc);

	try_interrupts(tc, all & ~tc->pmu->sticky);
	tc->counter = NO_COUNTER;
	tc->event = EVENT_COUNT;
	case_detail(tc, "after all trials");
	expect_no_extra_interrupts(tc, tc->interrupts->served);
	/* After the total, since these may interrupt twice for one wrap. */
	try_interrupts(tc, all & tc->pmu->sticky);
}
