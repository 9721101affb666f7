#include "tests/sample/skid.h"

#include "tests/support/sampling.h"

static uint64_t skid_of_one(struct run *run, struct catcher *catcher, uint64_t period)
{
	uint64_t caught = catcher->overflows;

	arm_caught(run, catcher, IN_USER, period);
	start_counter(run);
	/* The work must outlast the skid, or the handler would find fewer events than it took. */
	for (uint64_t loops = period + 64; catcher->overflows == caught && loops < BIT(22);
	     loops *= 4)
		do_job(run, USER_JOB(loops));
	expect_caught(run, catcher, caught + 1);
	stop_counter(run);
	expect_at_least(run, "events counted when the interrupt came", catcher->counted, period);
	return catcher->counted - period;
}

uint64_t measure_skid(struct run *run, const char *title, unsigned int rounds)
{
	struct catcher catcher = { 0 };
	uint64_t greatest = 0;

	for (unsigned int round = 0; round < rounds; round++) {
		uint64_t skid = skid_of_one(run, &catcher, 200 + random_below(&run->random, 200));

		histogram(run, title, skid);
		greatest = MAX(greatest, skid);
	}
	listen_with(run, NULL);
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

	measure_skid(run, titles[run->event == EVENT_INSTRUCTIONS][run->delivery == DELIVER_NMI],
		     8);
}
