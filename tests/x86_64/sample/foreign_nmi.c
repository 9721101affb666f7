/* NMIs from another source, mixed with those of the PMU. */
#include "tests/support/x86_64/steps.h"

#define ATTEMPTS 12

struct nmi_listener {
	struct listener listener;
	struct test_case *tc;
	volatile uint64_t overflows;
	volatile bool send_from_handler;
};

static bool serve(struct listener *listener, const struct sample *sample)
{
	struct nmi_listener *state = container_of(listener, struct nmi_listener, listener);
	struct test_case *tc = state->tc;

	(void)sample;
	if (state->send_from_handler)
		irq_send(tc->cpu, IRQ_NMI);
	state->overflows++;
	return true;
}

enum nmi_causes { OVERFLOW = BIT(0), FOREIGN = BIT(1), BOTH = OVERFLOW | FOREIGN };

TEST(sample, foreign_nmi, .ground = GROUND_MANUAL,
     .rule = "The PMU's handler claims the NMI of each overflow, and no NMI from "
	     "another source",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F9", .pmus = "intel,amd,knc",
     .needs = CAN_INTERRUPT | CAN_NMI, .each_counter = true, .provokes_unknown_nmi = true,
     .after = "sample.lvt_target,overflow.whole_status,sample.many,sample.in_handler,"
	      "sample.interrupt,sample.nmi,sample.once,sample.prompt")
{
	struct nmi_listener *state = case_scratch(tc, sizeof(*state));
	volatile struct irq_stats *nmis = &tc->interrupts->stats[1];
	uint64_t overflows = 0, foreign = 0;

	*state = (struct nmi_listener){ .listener.overflow = serve, .tc = tc };
	tc->delivery = DELIVER_NMI;
	pmu_route(tc->pmu, DELIVER_NMI);
	arm_with_interrupt(tc, IN_USER, QUICK_PERIOD);
	set_counter_listener(tc, &state->listener);
	start_counter(tc);
	for (unsigned int number = 0; number < ATTEMPTS; number++) {
		enum nmi_causes causes =
			1 + (number < BOTH ? number : random_below(&tc->random, BOTH));

		/* A foreign NMI on its own must find the counter running and not yet overflowed. */
		state->send_from_handler = causes == BOTH;
		x86_arm_quick(tc);
		if (causes == FOREIGN) {
			irq_send(tc->cpu, IRQ_NMI);
		} else {
			for (unsigned int jobs = 0;
			     jobs < QUICK_PERIOD && state->overflows == overflows &&
			     !overflow_flags(tc);
			     jobs++)
				do_job(tc, USER_JOB(SHORT_LOOPS));
			overflows++;
		}
		foreign += !!(causes & FOREIGN);
		wait_for_count(tc, &tc->interrupts->taken, overflows + foreign);
		case_detail(tc, "after %u overflows and %u self-sent NMIs", (unsigned int)overflows,
			    (unsigned int)foreign);
		expect_equal(tc, "NMIs in which the handler found an overflow", nmis->claimed,
			     overflows);
		expect_equal(tc, "NMIs in which the handler found no overflow",
			     nmis->late + nmis->unknown, foreign);
	}
	wait_out_skid(tc);
	expect_equal(tc, "NMIs in all", tc->interrupts->taken, overflows + foreign);
}
