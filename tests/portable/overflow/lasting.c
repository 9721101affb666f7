/* A set overflow flag survives other accesses, and does not hold up other counters' interrupts. */
#include "arch/timer.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define PERIOD 200

static void raise_flag(struct test_case *tc)
{
	select_event(tc, IN_USER);
	arm_counter(tc, PERIOD);
	start_counter(tc);
	work_past(tc, PERIOD);
}

static void expect_flags(struct test_case *tc, const char *what, uint64_t flags)
{
	expect_bits(tc, what, overflow_flags(tc), flags);
}

TEST(overflow, lasts,
     .rule = "An overflow flag stays set while its counter is read or disabled, and while "
	     "the CPU is idle",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW, .covers = "kind:E3 kind:J7",
     .needs = CAN_COUNT | CAN_STEP | CAN_FILTER | CAN_FLAG,
     .after = "overflow.flag,overflow.sticky", .each_counter = true)
{
	uint64_t flag = BIT(tc->counter);

	raise_flag(tc);
	read_value(tc);
	expect_flags(tc, "the overflow flags after a read of the counter", flag);
	for_each_bit(control, ENABLE_CONTROLS) {
		if (!has_control(tc, control))
			continue;
		switch_control(tc, control, false);
		expect_flags(tc, "the overflow flags with one enable cleared", flag);
		switch_control(tc, control, true);
		expect_flags(tc, "the overflow flags with that enable set again", flag);
	}
	case_sleep(tc, 200 * MICROSECOND, NULL, NULL);
	expect_flags(tc, "the overflow flags after a halt", flag);
}

TEST(sample, behind_flag,
     .rule = "An overflow interrupts even while another counter's overflow flag is set",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:F8",
     .needs = CAN_COUNT | CAN_FILTER | CAN_FLAG | CAN_INTERRUPT, .min_counters = 2,
     .after = "sample.interrupt,overflow.flag,count.together", .each_counter = true)
{
	unsigned int own = tc->counter;
	uint64_t others = tc->counters & ~BIT(own);
	struct recording_listener listener = { 0 };

	if (!others || !use_counter(tc, random_bit(&tc->random, others)))
		case_skip(tc, "needs a second counter that works");
	raise_flag(tc);
	stop_counter(tc);
	case_detail(tc, "the overflow flag of counter %u was set, with its interrupt disabled",
		    tc->counter);
	use_counter(tc, own);
	arm_and_record(tc, &listener, IN_USER, SAMPLE_PERIOD);
	start_counter(tc);
	work_past(tc, SAMPLE_PERIOD);
	expect_recorded_overflows(tc, &listener, 1);
}
