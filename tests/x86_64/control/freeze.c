/* Intel's IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI, which stops all counters at an interrupt. */
#include "tests/support/x86_64/steps.h"

#define FIRST_STREAMLINED_VERSION 4

/* Returns the counters that advance during a short workload. */
static uint64_t moving(struct test_case *tc, uint64_t counters)
{
	struct pmu *pmu = tc->pmu;
	uint64_t before[COUNTER_LIMIT], moved = 0;

	for_each_bit(n, counters)
		before[n] = pmu->driver->read(pmu, n);
	do_job(tc, USER_JOB(SHORT_LOOPS / 4));
	for_each_bit(n, counters)
		if (pmu->driver->read(pmu, n) != before[n])
			moved |= BIT(n);
	return moved;
}

static void overflow_and_wait(struct test_case *tc)
{
	uint64_t wanted = tc->interrupts->taken + 1;

	pmu_route(tc->pmu, tc->delivery);
	arm_counter(tc, QUICK_PERIOD);
	/* work_past() would wait for a count that a frozen counter never reaches. */
	for (unsigned int jobs = 0; jobs < QUICK_PERIOD && !control_is_on(tc, CONTROL_FLAG); jobs++)
		do_job(tc, USER_JOB(SHORT_LOOPS));
	expect_that(tc, "the overflow raises an interrupt",
		    wait_for_count(tc, &tc->interrupts->taken, wanted));
}

/* Up to version 3 a freeze clears IA32_PERF_GLOBAL_CTRL. Later ones set CTR_Frz in the status. */
static void expect_frozen_until_released(struct test_case *tc, uint64_t running)
{
	bool streamlined = intel_of(tc->pmu)->version >= FIRST_STREAMLINED_VERSION;

	expect_bits(tc, "the mask of counters that count while frozen", moving(tc, running), 0);
	expect_bits(tc, "IA32_PERF_GLOBAL_CTRL while frozen",
		    pmu_read(tc->pmu, IA32_PERF_GLOBAL_CTRL), streamlined ? running : 0);
	expect_bits(tc, "IA32_PERF_GLOBAL_STATUS while frozen", x86_read_status(tc),
		    BIT(tc->counter) | (streamlined ? STATUS_CTR_FRZ : 0));
	pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, BIT(tc->counter));
	if (streamlined)
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_CTRL, running);
	expect_bits(tc, "the mask of counters that count after writes that must not end the freeze",
		    moving(tc, running), 0);
	if (streamlined)
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_CTR_FRZ);
	else
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_CTRL, running);
	expect_bits(tc, "the mask of counters that count after software ends the freeze",
		    moving(tc, running), running);
}

TEST(control, freeze,
     .rule = "With IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI set, an overflow interrupt stops "
	     "all counters until software ends the freeze",
     .manual = "Intel SDM vol. 3B, Freezing LBR and Performance Counters on PMI",
     .covers = "kind:C7", .pmus = "intel", .needs = CAN_STEP | CAN_FLAG | CAN_INTERRUPT,
     .each_counter = true, .each_delivery = true, .stage = STAGE_LAST,
     .after = "sample.lvt_mask,sample.disabled,register.clear_status,overflow.whole_status,"
	      "count.together,sample.interrupt,sample.nmi,sample.once,sample.prompt")
{
	uint64_t running;
	bool accepted;

	if (!(pmu_read(tc->pmu, CPUID_ECX(1)) & FEATURES_PDCM))
		case_skip(tc, "needs CPUID.1:ECX.PDCM");
	if (tc->pmu->held)
		case_skip(tc, "a freeze would stop the counters that firmware is using");
	accepted = x86_try_set_bits(tc, IA32_DEBUGCTL, DEBUGCTL_FREEZE_PERFMON);
	if (!accepted && tc->pmu->in_guest)
		case_skip(tc, "the hypervisor refuses FREEZE_PERFMON_ON_PMI, as KVM is known to");
	expect_that(tc, "IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI can be set", accepted);
	override_irq_handler(tc, claim_without_handling, NULL);
	running = x86_start_counters(tc, tc->counters, IN_USER | IN_KERNEL);
	switch_control(tc, CONTROL_KERNEL, false);

	case_detail(tc, "after an overflow with no interrupt");
	x86_force_overflow(tc);
	expect_bits(tc, "the mask of counters that count", moving(tc, running), running);
	wait_out_skid(tc);
	pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, BIT(tc->counter));

	switch_control(tc, CONTROL_INTERRUPT, true);
	for (unsigned int number = 1; number <= 2; number++) {
		case_detail(tc, "interrupt %u", number);
		overflow_and_wait(tc);
		expect_frozen_until_released(tc, running);
	}

	case_detail(tc, "with FREEZE_PERFMON_ON_PMI cleared again");
	pmu_write(tc->pmu, IA32_DEBUGCTL,
		  pmu_read(tc->pmu, IA32_DEBUGCTL) & ~DEBUGCTL_FREEZE_PERFMON);
	overflow_and_wait(tc);
	expect_bits(tc, "the mask of counters that count after an interrupt", moving(tc, running),
		    running);
}
