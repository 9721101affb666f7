#include "tests/portable/sample/skid.h"

#include "tests/support/sampling.h"

static uint64_t skid_of_one(struct test_case *tc, struct recording_listener *listener,
			    uint64_t period)
{
	uint64_t recorded = listener->overflows;

	arm_and_record(tc, listener, IN_USER, period);
	start_counter(tc);
	/* The work must outlast the skid, or the skid would seem shorter than it is. */
	for (uint64_t loops = period + 64; listener->overflows == recorded && loops < BIT(22);
	     loops *= 4)
		do_job(tc, USER_JOB(loops));
	expect_recorded_overflows(tc, listener, recorded + 1);
	stop_counter(tc);
	expect_at_least(tc, "events counted when the handler ran (at least the period)",
			listener->counted, period);
	if (tc->event == EVENT_INSTRUCTIONS)
		edge_record_skid(tc, listener->counted - period);
	return listener->counted - period;
}

uint64_t measure_skid(struct test_case *tc, const char *title, unsigned int overflows)
{
	struct recording_listener listener = { 0 };
	uint64_t greatest = 0;

	for (unsigned int pass = 0; pass < overflows; pass++) {
		uint64_t skid = skid_of_one(tc, &listener, 200 + random_below(&tc->random, 200));

		note_histogram(tc, title, skid);
		greatest = MAX(greatest, skid);
	}
	set_counter_listener(tc, NULL);
	return greatest;
}

TEST(sample, skid,
     .rule = "An interrupt may come any number of events after the wrap, and never before it",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F5",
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
