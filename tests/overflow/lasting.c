/* What must leave a raised flag alone, and what a raised flag must leave alone. */
#include "arch/timer.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define PERIOD 200

static void raise_flag(struct run *run)
{
	select_event(run, IN_USER);
	arm_counter(run, PERIOD);
	start_counter(run);
	work_past(run, PERIOD);
}

static void expect_flags(struct run *run, const char *what, uint64_t flags)
{
	expect_bits(run, what, overflow_flags(run), flags);
}

TEST(overflow, lasts,
     .rule = "A flag stays set while its counter is read or disabled, and while the CPU idles",
     .topic = TOPIC_OVERFLOW, .covers = "kind:E3 kind:J7",
     .needs = CAN_COUNT | CAN_STEP | CAN_FILTER | CAN_FLAG,
     .after = "overflow.flag,overflow.sticky", .each_counter = true)
{
	uint64_t flag = BIT(run->counter);

	raise_flag(run);
	read_value(run);
	expect_flags(run, "the flags after a read of the counter", flag);
	for_each_bit(control, ENABLE_CONTROLS) {
		if (!has_control(run, control))
			continue;
		turn(run, control, false);
		expect_flags(run, "the flags with one enable cleared", flag);
		turn(run, control, true);
		expect_flags(run, "the flags with that enable set again", flag);
	}
	run_sleep(run, 200 * MICROSECOND, NULL, NULL);
	expect_flags(run, "the flags after a halt", flag);
}

TEST(sample, behind_flag, .rule = "An overflow interrupts even while another counter's flag is set",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:F8",
     .needs = CAN_COUNT | CAN_FILTER | CAN_FLAG | CAN_INTERRUPT, .min_counters = 2,
     .after = "sample.interrupt,overflow.flag,count.together", .each_counter = true)
{
	unsigned int own = run->counter;
	uint64_t others = run->counters & ~BIT(own);
	struct catcher catcher = { 0 };

	if (!others || !use_counter(run, random_bit(&run->random, others)))
		skip(run, "needs a second counter that works");
	raise_flag(run);
	stop_counter(run);
	detail(run, "the flag of counter %u was set, with its interrupt off", run->counter);
	use_counter(run, own);
	arm_caught(run, &catcher, IN_USER, SAMPLE_PERIOD);
	start_counter(run);
	work_past(run, SAMPLE_PERIOD);
	expect_caught(run, &catcher, 1);
}
