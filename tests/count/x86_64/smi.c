/* Firmware's own work, in system management mode. */
#include "tests/support/x86_64/side_by_side.h"

#define RUNS	      320
#define LOOPS	      200
#define AMD_SMI_EVENT 0x2b
/* With counters frozen, entering and leaving SMM may still retire a few instructions. */
#define FROZEN_SMI_ADDS 16

/* AMD has no register for it, but an event, which takes a counter. */
static bool start_smi_counter(struct run *run, unsigned int *n)
{
	struct pmu *pmu = run->pmu;
	struct event_spec spec = { EVENT_RAW, AMD_SMI_EVENT, .levels = IN_KERNEL | IN_USER };
	uint64_t idle = run->counters & ~BIT(run->counter);

	*n = lowest_bit(idle);
	if (is_intel(run) || x86_of(pmu)->model.family < 0x10 || !model_events_wanted() || !idle ||
	    !pmu->driver->select(pmu, *n, &spec))
		return false;
	pmu->driver->arm(pmu, *n, 0);
	pmu->driver->start(pmu, BIT(*n));
	return true;
}

static uint64_t smis_so_far(struct run *run, unsigned int smi_counter)
{
	return is_intel(run) ? must_read(run, MSR_SMI_COUNT)
			     : run->pmu->driver->read(run->pmu, smi_counter);
}

static void count_beside_smis(struct run *run, unsigned int smi_counter, bool frozen)
{
	const uint64_t truth = LOOPS * spin_loop.instructions;
	uint64_t quiet_runs = 0;

	detail(run, "%s the freeze in SMM", frozen ? "with" : "without");
	for (unsigned int number = 0; number < RUNS; number++) {
		uint64_t before = smis_so_far(run, smi_counter);
		uint64_t count = count_job(run, KERNEL_JOB(LOOPS));
		uint64_t smis = (uint32_t)(smis_so_far(run, smi_counter) - before);
		struct span span = { truth,
				     truth + spin_loop.window_adds + smis * FROZEN_SMI_ADDS };

		total(run, "SMIs seen", smis);
		quiet_runs += !smis;
		if (!smis)
			expect_count(run, "instructions in a run that shows no SMI", count, span);
		else if (frozen)
			expect_count(run, "instructions in a run with an SMI", count, span);
	}
	if (!quiet_runs && !frozen)
		skip(run, "every run had an SMI");
}

TEST(count, firmware_work,
     .rule = "An SMI handler's instructions are either not counted, or shown by the SMI count",
     .manual = "Intel SDM vol. 4, MSR_SMI_COUNT and IA32_DEBUGCTL; AMD Processor Programming "
	       "Reference, SMIs Received",
     .covers = "kind:D11", .pmus = "intel,amd", .needs = CAN_GATE, .after = "count.overhead")
{
	const struct knob freeze = { .reg = IA32_DEBUGCTL, .mask = DEBUGCTL_FREEZE_WHILE_SMM };
	uint64_t able = run->counters & pmu_counters_of(run->pmu, EVENT_INSTRUCTIONS);
	unsigned int smi_counter;

	if (!able || !use_counter(run, lowest_bit(able)))
		skip(run, "no counter counts instructions");
	if (!start_smi_counter(run, &smi_counter) &&
	    (!is_intel(run) || try_read(run, MSR_SMI_COUNT) != TRAP_NONE))
		skip(run, "this CPU does not count SMIs, so any count may include one");
	select_event(run, IN_KERNEL | IN_USER);
	irq_mask();
	/* The driver sets the bit wherever it is offered. */
	if (is_intel(run) && knob_is_on(run->pmu, freeze)) {
		count_beside_smis(run, smi_counter, true);
		knob_turn(run->pmu, freeze, false);
	}
	count_beside_smis(run, smi_counter, false);
}
