/* The faults that the driver leads every other test round. */
#include "tests/armv8/steps.h"

ARMV8_TEST(
	masks, start_and_stop,
	.rule = "With PMCR.E set, PMCNTENSET starts a count from its value, and PMCNTENCLR stops "
		"it and keeps what was counted",
	.topic = TOPIC_CONTROL, .covers = "kind:C1 kind:C3", .each_counter = true,
	.after = "masks.set_and_clear")
{
	const unsigned int n = run->counter;
	const struct armv8_detours *detours = &armv8_of(run->pmu)->detours;
	const uint64_t preset = BIT(30);
	const struct gate gate = { PMCNTENSET_EL0, PMCNTENCLR_EL0, BIT(n), BIT(n) };

	select_event(run, IN_KERNEL);
	put_count(run, n, preset);
	detours->direct->window(detours->direct, &gate, KERNEL_JOB(SHORT_LOOPS));
	expect_at_least(run, "the count after a loop between the two", get_count(run, n),
			preset + 1);
	expect_that(run, "the driver found no need to clear PMCR.E around them",
		    !detours->enables_need_pause);
}

ARMV8_TEST(count, user_after_write,
	   .rule = "A running counter that is written goes on counting at EL0",
	   .topic = TOPIC_CONTROL, .covers = "kind:C6", .each_counter = true,
	   .after = "count.user_filter")
{
	const struct armv8_detours *detours = &armv8_of(run->pmu)->detours;

	select_event(run, IN_USER);
	start_counter(run);
	reg_write(detours->direct, armv8_count_register(run->counter), 0);
	do_job(run, USER_JOB(SHORT_LOOPS));
	expect_at_least(run, "events at EL0 after the write", get_count(run, run->counter), 1);
	expect_that(run, "the driver found no need to write PMCNTENSET after it",
		    !detours->counts_need_restart);
}
