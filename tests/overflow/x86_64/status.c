/* What a wrap does to the whole status register, and to a counter at each of its addresses. */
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
     .needs = CAN_STEP | CAN_FLAG, .each_counter = true)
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

TEST(overflow, each_address,
     .rule = "Preset to 1 - N at any of its addresses, a counter wraps and reads 1 after N events",
     .topic = TOPIC_OVERFLOW, .covers = "kind:B3 kind:E5 peer:C25 peer:C26 peer:O1 peer:O2 peer:O3",
     .pmus = "intel,amd", .needs = CAN_STEP, .each_counter_of = BIT(EVENT_INSTRUCTIONS))
{
	const struct job *job = USER_JOB(SHORT_LOOPS);
	struct span span = calibrate_job(run, job);
	struct alias list[ALIAS_LIMIT];
	unsigned int count = run->pmu->driver->aliases(run->pmu, run->counter, list);

	for (const struct alias *alias = list; alias < list + count; alias++) {
		uint64_t preset = (1 - span.least) & counter_mask(run), value;

		if (!alias->write_bits)
			continue;
		detail(run, "through %s", alias->name);
		must_write(run, alias->reg, preset & low_bits(alias->write_bits));
		gated_job(run, BIT(run->counter), job);
		value = must_read(run, alias->reg);
		expect_at_most(run, "the counter after its wrap", value, counter_mask(run));
		expect_count(run, "events counted across the wrap",
			     (value - preset) & counter_mask(run), span);
	}
}

TEST(overflow, last_value,
     .rule = "A running counter that is set to -1 wraps at its next event, and sets its flag",
     .topic = TOPIC_OVERFLOW, .covers = "kind:E4 peer:O8", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_FLAG, .each_counter = true, .after = "overflow.whole_status")
{
	start_all(run, BIT(run->counter), IN_USER);
	do_job(run, USER_JOB(SHORT_LOOPS));
	write_value(run, counter_mask(run));
	expect_bits(run, "the status before the next event", read_status(run), 0);
	do_job(run, USER_JOB(SHORT_LOOPS));
	await_flag(run);
	expect_bits(run, "the status after more events", read_status(run), BIT(run->counter));
}
