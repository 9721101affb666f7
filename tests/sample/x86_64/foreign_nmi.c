/* NMIs from elsewhere, among those of the PMU. */
#include "tests/support/x86_64/steps.h"

#define ROUNDS 12

struct mixer {
	struct listener listener;
	struct run *run;
	volatile uint64_t overflows;
	volatile bool send_from_handler;
};

static bool serve(struct listener *listener, const struct sample *sample)
{
	struct mixer *mixer = container_of(listener, struct mixer, listener);
	struct run *run = mixer->run;

	(void)sample;
	arm_counter(run, 0);
	if (mixer->send_from_handler)
		irq_send(run->cpu, IRQ_NMI);
	mixer->overflows++;
	return true;
}

enum round { OVERFLOW = BIT(0), FOREIGN = BIT(1), BOTH = OVERFLOW | FOREIGN };

TEST(sample, foreign_nmi,
     .rule = "The PMU claims the NMI of each overflow, and no NMI from elsewhere",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F9", .pmus = "intel,amd,knc",
     .needs = CAN_INTERRUPT | CAN_NMI, .each_counter = true, .provokes_unknown_nmi = true,
     .after = "sample.lvt_target,overflow.whole_status,sample.many,sample.in_handler,"
	      "sample.interrupt,sample.nmi,sample.once,sample.prompt")
{
	struct mixer *mixer = run_scratch(run, sizeof(*mixer));
	volatile struct tally *nmis = &run->interrupts->tally[1];
	uint64_t overflows = 0, foreign = 0;

	*mixer = (struct mixer){ .listener.overflow = serve, .run = run };
	run->delivery = DELIVER_NMI;
	pmu_route(run->pmu, DELIVER_NMI);
	arm_once(run, IN_USER, QUICK_PERIOD);
	listen_with(run, &mixer->listener);
	start_counter(run);
	for (unsigned int number = 0; number < ROUNDS; number++) {
		enum round round = 1 + (number < BOTH ? number : random_below(&run->random, BOTH));

		/* A foreign NMI alone finds the counter armed and running, short of its wrap. */
		mixer->send_from_handler = round == BOTH;
		arm_counter(run, QUICK_PERIOD);
		if (round == FOREIGN) {
			irq_send(run->cpu, IRQ_NMI);
		} else {
			for (unsigned int jobs = 0;
			     jobs < QUICK_PERIOD && mixer->overflows == overflows &&
			     !overflow_flags(run);
			     jobs++)
				do_job(run, USER_JOB(SHORT_LOOPS));
			overflows++;
		}
		foreign += !!(round & FOREIGN);
		wait_for(run, &run->interrupts->taken, overflows + foreign);
		detail(run, "after %u overflows and %u NMIs from elsewhere",
		       (unsigned int)overflows, (unsigned int)foreign);
		expect_equal(run, "NMIs that the PMU claimed", nmis->claimed, overflows);
		expect_equal(run, "NMIs that it left", nmis->late + nmis->unknown, foreign);
	}
	settle(run);
	expect_equal(run, "NMIs in all", run->interrupts->taken, overflows + foreign);
}
