/* What an overflow does to all 64 bits of the global status register. */
#include "tests/support/x86_64/steps.h"

/* Unlike x86_read_status(), this keeps CondChgd and the bits that an erratum sets. */
static uint64_t whole_status(struct test_case *tc)
{
	return pmu_read(tc->pmu, x86_of(tc->pmu)->status) & ~tc->pmu->held;
}

static uint64_t status_after_wrap(struct test_case *tc, uint64_t others)
{
	pmu_write(tc->pmu, x86_of(tc->pmu)->acknowledge, BIT(tc->counter) | others);
	x86_force_overflow(tc);
	x86_await_overflow_flag(tc);
	return whole_status(tc);
}

TEST(overflow, whole_status, .ground = GROUND_MANUAL,
     .rule = "An overflow sets the counter's own bit in the global status register, and "
	     "no other bit",
     .topic = TOPIC_OVERFLOW, .covers = "kind:E1 peer:O4", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_FLAG, .each_counter = true,
     .after = "discovery.entry_state,overflow.flag,overflow.sticky,count.together")
{
	uint64_t changed = x86_is_intel(tc) ? STATUS_COND_CHGD : 0;

	x86_start_counters(tc, tc->counters, IN_USER);
	for (unsigned int interrupt = 0; interrupt < 2; interrupt++) {
		uint64_t status;

		case_detail(tc, "with the counter's interrupt %s",
			    interrupt ? "enabled, and LVTPC masked" : "disabled");
		switch_control(tc, CONTROL_INTERRUPT, interrupt);
		status = status_after_wrap(tc, 0);
		/*
		 * CondChgd can be set for other reasons, so it fails only if a second overflow sets
		 * it too.
		 */
		if (status & changed) {
			note_fact(tc, "measured again, because CondChgd (bit 63 of the global "
				      "status) was set");
			status = status_after_wrap(tc, changed);
		}
		expect_bits(tc, "the counters' overflow bits in the global status register",
			    status & tc->pmu->present, BIT(tc->counter));
		/*
		 * In a guest the hypervisor emulates the status, so the CPU's erratum does not
		 * apply.
		 */
		if (status != BIT(tc->counter) && !tc->pmu->in_guest)
			expect_erratum(tc, ERRATUM_ZEN4_STATUS);
		expect_bits(tc, "the global status register after one overflow", status,
			    BIT(tc->counter));
	}
	wait_out_skid(tc);
}
