/* What a wrap does to the whole status register. */
#include "tests/support/x86_64/steps.h"

/* With nothing left out, unlike read_status(). */
static uint64_t whole_status(struct run *run)
{
	return must_read(run, x86_of(run->pmu)->status) & ~run->pmu->held;
}

static uint64_t status_after_wrap(struct run *run, uint64_t others)
{
	must_write(run, x86_of(run->pmu)->acknowledge, BIT(run->counter) | others);
	wrap_now(run);
	await_flag(run);
	return whole_status(run);
}

TEST(overflow, whole_status, .rule = "A wrap sets one of the 64 bits of the status: its own",
     .topic = TOPIC_OVERFLOW, .covers = "kind:E1 peer:O4", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_FLAG, .each_counter = true,
     .after = "overflow.flag,overflow.sticky,count.together")
{
	uint64_t changed = is_intel(run) ? STATUS_COND_CHGD : 0;

	start_all(run, run->counters, IN_USER);
	for (unsigned int interrupt = 0; interrupt < 2; interrupt++) {
		uint64_t status;

		detail(run, "with the counter's interrupt %s",
		       interrupt ? "on, and masked" : "off");
		turn(run, CONTROL_INTERRUPT, interrupt);
		status = status_after_wrap(run, 0);
		/* Other things set this bit too, but not at every wrap. */
		if (status & changed) {
			fact(run, "measured again, since the condition-changed bit was set");
			status = status_after_wrap(run, changed);
		}
		expect_bits(run, "the counters' flags", status & run->pmu->present,
			    BIT(run->counter));
		/* A guest's status is the hypervisor's work, not the microcode's. */
		if (status != BIT(run->counter) && !run->pmu->in_guest)
			excuse(run, ERRATUM_ZEN4_STATUS);
		expect_bits(run, "the status", status, BIT(run->counter));
	}
	settle(run);
}
