/*
 * Shows the faults that the driver works around so that the other tests can run. These tests bypass
 * the workarounds.
 */
#include "tests/support/armv8/steps.h"

ARMV8_TEST(masks, start_and_stop,
	   .rule = "With PMCR.E set, PMCNTENSET starts a counter from its current value, and "
		   "PMCNTENCLR stops it and keeps what it has counted",
	   .topic = TOPIC_CONTROL, .ground = GROUND_MANUAL, .covers = "kind:C1 kind:C3",
	   .each_counter = true, .after = "masks.set_and_clear")
{
	const unsigned int n = tc->counter;
	const struct armv8_workarounds *workarounds = &armv8_of(tc->pmu)->workarounds;
	const uint64_t preset = BIT(30);
	const struct gate gate = { PMCNTENSET_EL0, PMCNTENCLR_EL0, BIT(n), BIT(n) };

	select_event(tc, IN_KERNEL);
	write_value_of(tc, n, preset);
	workarounds->direct->window(workarounds->direct, &gate, KERNEL_JOB(SHORT_LOOPS));
	expect_at_least(tc, "the counter's value after PMCNTENSET, a loop and PMCNTENCLR",
			read_value_of(tc, n), preset + 1);
	expect_that(tc, "at start-up, PMCNTENSET and PMCNTENCLR worked while PMCR.E was set",
		    !workarounds->enables_need_pause);
}

ARMV8_TEST(count, user_after_write,
	   .rule = "A running counter that is written goes on counting at EL0",
	   .topic = TOPIC_CONTROL, .ground = GROUND_MANUAL, .covers = "kind:C6",
	   .each_counter = true, .after = "count.user_filter")
{
	const struct armv8_workarounds *workarounds = &armv8_of(tc->pmu)->workarounds;

	select_event(tc, IN_USER);
	start_counter(tc);
	expect_trap(tc, "a write of the counter",
		    workarounds->direct->write(workarounds->direct,
					       armv8_count_register(tc->counter), 0),
		    TRAP_NONE);
	do_job(tc, USER_JOB(SHORT_LOOPS));
	expect_at_least(tc, "events at EL0 after the write", read_value_of(tc, tc->counter), 1);
	expect_that(tc,
		    "at start-up, a written counter went on counting without a "
		    "write to PMCNTENSET",
		    !workarounds->counts_need_restart);
}
