#include "tests/portable/sample/skid.h"

#include "tests/support/sampling.h"

static uint64_t skid_of_one(struct test_case *tc, struct catcher *catcher, uint64_t period)
{
	uint64_t caught = catcher->overflows;

	arm_caught(tc, catcher, IN_USER, period);
	start_counter(tc);
	/* The work must outlast the skid, or the handler would find fewer events than it took. */
	for (uint64_t loops = period + 64; catcher->overflows == caught && loops < BIT(22);
	     loops *= 4)
		do_job(tc, USER_JOB(loops));
	expect_caught(tc, catcher, caught + 1);
	stop_counter(tc);
	expect_at_least(tc, "events counted when the interrupt came", catcher->counted, period);
	return catcher->counted - period;
}

uint64_t measure_skid(struct test_case *tc, const char *title, unsigned int rounds)
{
	struct catcher catcher = { 0 };
	uint64_t greatest = 0;

	for (unsigned int round = 0; round < rounds; round++) {
		uint64_t skid = skid_of_one(tc, &catcher, 200 + random_below(&tc->random, 200));

		histogram(tc, title, skid);
		greatest = MAX(greatest, skid);
	}
	listen_with(tc, NULL);
	return greatest;
}

TEST(sample, skid,
     .rule = "An interrupt may come any number of events after the wrap, and never before it",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F5",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .after = "sample.interrupt,sample.nmi,sample.prompt", .each_counter = true,
     .each_delivery = true)
{
	static const char *const titles[2][2] = {
		{ "skid in clock events", "skid in clock events, as an NMI" },
		{ "skid in instructions", "skid in instructions, as an NMI" },
	};

	measure_skid(tc, titles[tc->event == EVENT_INSTRUCTIONS][tc->delivery == DELIVER_NMI], 8);
}
