/* Instructions that firmware runs in system management mode (SMM). */
#include "tests/support/x86_64/counter_group.h"

#define RUNS	      320
#define LOOPS	      200
#define AMD_SMI_EVENT 0x2b

/* AMD has no MSR that counts SMIs. It has an event, which needs a second counter. */
static bool start_smi_counter(struct test_case *tc, unsigned int *n)
{
	struct pmu *pmu = tc->pmu;
	struct event_spec spec = { EVENT_RAW, AMD_SMI_EVENT, .levels = IN_KERNEL | IN_USER };
	uint64_t idle = tc->counters & ~BIT(tc->counter);

	*n = lowest_bit(idle);
	if (x86_is_intel(tc) || x86_of(pmu)->model.family < 0x10 || !cpu_model_events_wanted() ||
	    !idle || !pmu->driver->select(pmu, *n, &spec))
		return false;
	pmu->driver->arm(pmu, *n, 0);
	pmu->driver->start(pmu, BIT(*n));
	return true;
}

static uint64_t smis_so_far(struct test_case *tc, unsigned int smi_counter)
{
	return x86_is_intel(tc) ? pmu_read(tc->pmu, MSR_SMI_COUNT)
				: tc->pmu->driver->read(tc->pmu, smi_counter);
}

static void count_beside_smis(struct test_case *tc, unsigned int smi_counter, bool frozen)
{
	const struct range range = job_events(tc, KERNEL_JOB(LOOPS));
	uint64_t quiet_runs = 0;

	case_detail(tc, "%s IA32_DEBUGCTL.FREEZE_WHILE_SMM", frozen ? "with" : "without");
	for (unsigned int number = 0; number < RUNS; number++) {
		uint64_t before = smis_so_far(tc, smi_counter);
		uint64_t count = count_job(tc, KERNEL_JOB(LOOPS));
		uint64_t smis = (uint32_t)(smis_so_far(tc, smi_counter) - before);

		note_sum(tc, "SMIs seen", smis);
		quiet_runs += !smis;
		if (!smis)
			expect_count(
				tc,
				"instructions in a run during which the SMI count did not change",
				count, range);
		else if (frozen) /* Entering and leaving SMM may count, but its handler may not. */
			expect_between(tc, "instructions in a run with an SMI", count, range.least,
				       range.most + smis * range.most / 16);
	}
	if (!quiet_runs && !frozen)
		case_skip(tc, "every run had an SMI");
}

TEST(count, firmware_work, .ground = GROUND_PEER, .peer = "kvm-unit-tests, x86/pmu.c",
     .rule = "If an SMI handler's instructions are counted, the CPU's SMI count shows that SMI",
     .manual = "Intel SDM vol. 4, MSR_SMI_COUNT and IA32_DEBUGCTL; AMD Processor Programming "
	       "Reference, SMIs Received",
     .covers = "kind:D11", .pmus = "intel,amd", .needs = CAN_GATE, .after = "count.overhead")
{
	uint64_t debugctl;
	uint64_t able = tc->counters & pmu_counters_of(tc->pmu, EVENT_INSTRUCTIONS);
	unsigned int smi_counter;

	if (!able || !use_counter(tc, lowest_bit(able)))
		case_skip(tc, "no counter counts instructions");
	if (!start_smi_counter(tc, &smi_counter) &&
	    (!x86_is_intel(tc) || x86_read_trap(tc, MSR_SMI_COUNT) != TRAP_NONE))
		case_skip(tc, "this CPU does not count SMIs, so any count may include one");
	select_event(tc, IN_KERNEL | IN_USER);
	irq_mask();
	/* The driver sets FREEZE_WHILE_SMM if the CPU has it. A hypervisor may lack the MSR. */
	if (x86_is_intel(tc) && pmu_try_read(tc->pmu, IA32_DEBUGCTL, &debugctl) == TRAP_NONE &&
	    (debugctl & DEBUGCTL_FREEZE_WHILE_SMM)) {
		count_beside_smis(tc, smi_counter, true);
		pmu_write(tc->pmu, IA32_DEBUGCTL, debugctl & ~DEBUGCTL_FREEZE_WHILE_SMM);
	}
	count_beside_smis(tc, smi_counter, false);
}
