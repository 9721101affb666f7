/* NMIs from elsewhere, among those of the PMU. */
#include "tests/support/x86_64/steps.h"

#define ROUNDS 12

struct mixer {
	struct listener listener;
	struct test_case *tc;
	volatile uint64_t overflows;
	volatile bool send_from_handler;
};

static bool serve(struct listener *listener, const struct sample *sample)
{
	struct mixer *mixer = container_of(listener, struct mixer, listener);
	struct test_case *tc = mixer->tc;

	(void)sample;
	arm_counter(tc, 0);
	if (mixer->send_from_handler)
		irq_send(tc->cpu, IRQ_NMI);
	mixer->overflows++;
	return true;
}

enum test_run { OVERFLOW = BIT(0), FOREIGN = BIT(1), BOTH = OVERFLOW | FOREIGN };

TEST(sample, foreign_nmi,
     .rule = "The PMU claims the NMI of each overflow, and no NMI from elsewhere",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F9", .pmus = "intel,amd,knc",
     .needs = CAN_INTERRUPT | CAN_NMI, .each_counter = true, .provokes_unknown_nmi = true,
     .after = "sample.lvt_target,overflow.whole_status,sample.many,sample.in_handler,"
	      "sample.interrupt,sample.nmi,sample.once,sample.prompt")
{
	struct mixer *mixer = case_scratch(tc, sizeof(*mixer));
	volatile struct irq_stats *nmis = &tc->interrupts->stats[1];
	uint64_t overflows = 0, foreign = 0;

	*mixer = (struct mixer){ .listener.overflow = serve, .tc = tc };
	tc->delivery = DELIVER_NMI;
	pmu_route(tc->pmu, DELIVER_NMI);
	arm_once(tc, IN_USER, QUICK_PERIOD);
	listen_with(tc, &mixer->listener);
	start_counter(tc);
	for (unsigned int number = 0; number < ROUNDS; number++) {
		enum test_run round =
			1 + (number < BOTH ? number : random_below(&tc->random, BOTH));

		/* A foreign NMI alone finds the counter armed and running, short of its wrap. */
		mixer->send_from_handler = round == BOTH;
		arm_counter(tc, QUICK_PERIOD);
		if (round == FOREIGN) {
			irq_send(tc->cpu, IRQ_NMI);
		} else {
			for (unsigned int jobs = 0;
			     jobs < QUICK_PERIOD && mixer->overflows == overflows &&
			     !overflow_flags(tc);
			     jobs++)
				do_job(tc, USER_JOB(SHORT_LOOPS));
			overflows++;
		}
		foreign += !!(round & FOREIGN);
		wait_for(tc, &tc->interrupts->taken, overflows + foreign);
		detail(tc, "after %u overflows and %u NMIs from elsewhere", (unsigned int)overflows,
		       (unsigned int)foreign);
		expect_equal(tc, "NMIs that the PMU claimed", nmis->claimed, overflows);
		expect_equal(tc, "NMIs that it left", nmis->late + nmis->unknown, foreign);
	}
	settle(tc);
	expect_equal(tc, "NMIs in all", tc->interrupts->taken, overflows + foreign);
}
