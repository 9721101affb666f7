/* What a wrap does to the whole status register. */
#include "tests/support/x86_64/steps.h"

/* With nothing left out, unlike read_status(). */
static uint64_t whole_status(struct test_case *tc)
{
	return pmu_read(tc->pmu, x86_of(tc->pmu)->status) & ~tc->pmu->held;
}

static uint64_t status_after_wrap(struct test_case *tc, uint64_t others)
{
	pmu_write(tc->pmu, x86_of(tc->pmu)->acknowledge, BIT(tc->counter) | others);
	wrap_now(tc);
	await_flag(tc);
	return whole_status(tc);
}

TEST(overflow, whole_status, .rule = "A wrap sets one of the 64 bits of the status: its own",
     .topic = TOPIC_OVERFLOW, .covers = "kind:E1 peer:O4", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_FLAG, .each_counter = true,
     .after = "overflow.flag,overflow.sticky,count.together")
{
	uint64_t changed = is_intel(tc) ? STATUS_COND_CHGD : 0;

	start_all(tc, tc->counters, IN_USER);
	for (unsigned int interrupt = 0; interrupt < 2; interrupt++) {
		uint64_t status;

		detail(tc, "with the counter's interrupt %s", interrupt ? "on, and masked" : "off");
		switch_control(tc, CONTROL_INTERRUPT, interrupt);
		status = status_after_wrap(tc, 0);
		/* Other things set this bit too, but not at every wrap. */
		if (status & changed) {
			fact(tc, "measured again, since the condition-changed bit was set");
			status = status_after_wrap(tc, changed);
		}
		expect_bits(tc, "the counters' flags", status & tc->pmu->present, BIT(tc->counter));
		/* A guest's status is the hypervisor's work, not the microcode's. */
		if (status != BIT(tc->counter) && !tc->pmu->in_guest)
			expect_erratum(tc, ERRATUM_ZEN4_STATUS);
		expect_bits(tc, "the status", status, BIT(tc->counter));
	}
	settle(tc);
}
