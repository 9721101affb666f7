/* Intel's IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI, which stops all counters at an interrupt. */
#include "tests/support/crossing/trial.h"
#include "tests/support/x86_64/wraps.h"

#define FIRST_STREAMLINED_VERSION 4

static void overflow_and_wait(struct test_case *tc)
{
	uint64_t wanted = tc->interrupts->taken + 1;

	pmu_route(tc->pmu, tc->delivery);
	x86_arm_quick(tc);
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

	expect_bits(tc, "the mask of counters that count while frozen", x86_moving(tc, running), 0);
	expect_bits(tc, "IA32_PERF_GLOBAL_CTRL while frozen",
		    pmu_read(tc->pmu, IA32_PERF_GLOBAL_CTRL), streamlined ? running : 0);
	expect_bits(tc, "IA32_PERF_GLOBAL_STATUS while frozen", x86_read_status(tc),
		    BIT(tc->counter) | (streamlined ? STATUS_CTR_FRZ : 0));
	pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, BIT(tc->counter));
	if (streamlined)
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_CTRL, running);
	expect_bits(tc, "the mask of counters that count after writes that must not end the freeze",
		    x86_moving(tc, running), 0);
	if (streamlined)
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_CTR_FRZ);
	else
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_CTRL, running);
	expect_bits(tc, "the mask of counters that count after software ends the freeze",
		    x86_moving(tc, running), running);
}

static void enable_freeze(struct test_case *tc)
{
	bool accepted;

	if (!(pmu_read(tc->pmu, CPUID_ECX(1)) & FEATURES_PDCM))
		case_skip(tc, "needs CPUID.1:ECX.PDCM");
	if (tc->pmu->held)
		case_skip(tc, "a freeze would stop the counters that firmware is using");
	accepted = x86_try_set_bits(tc, IA32_DEBUGCTL, DEBUGCTL_FREEZE_PERFMON);
	if (!accepted && tc->pmu->in_guest)
		case_skip(tc, "the hypervisor refuses FREEZE_PERFMON_ON_PMI");
	expect_that(tc, "IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI can be set", accepted);
	x86_of(tc->pmu)->status_caused |= STATUS_CTR_FRZ;
	expect_erratum(tc, ERRATUM_GOLDMONT_FREEZE);
}

TEST(control, freeze, .ground = GROUND_MANUAL,
     .rule = "With IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI set, an overflow interrupt stops "
	     "all counters until software ends the freeze",
     .manual = "Intel SDM vol. 3B, Freezing LBR and Performance Counters on PMI",
     .covers = "kind:C7", .pmus = "intel", .needs = CAN_STEP | CAN_FLAG | CAN_INTERRUPT,
     .each_counter = true, .each_delivery = true, .stage = STAGE_LAST,
     .after = "sample.lvt_mask,sample.disabled,register.clear_status,overflow.whole_status,"
	      "count.together,sample.interrupt,sample.nmi,sample.once,sample.prompt")
{
	uint64_t running;

	enable_freeze(tc);
	override_irq_handler(tc, claim_without_handling, NULL);
	running = x86_start_counters(tc, tc->counters, IN_USER | IN_KERNEL);
	switch_control(tc, CONTROL_KERNEL, false);

	case_detail(tc, "after an overflow with no interrupt");
	x86_force_overflow(tc);
	expect_bits(tc, "the mask of counters that count", x86_moving(tc, running), running);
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
	expect_bits(tc, "the mask of counters that count after an interrupt",
		    x86_moving(tc, running), running);
}

static void expect_frozen(struct test_case *tc, void *context)
{
	const uint64_t *witness = context, running = *witness | BIT(tc->counter);
	bool streamlined = intel_of(tc->pmu)->version >= FIRST_STREAMLINED_VERSION;

	expect_bits(tc, "the mask of counters that count while frozen", x86_moving(tc, *witness),
		    0);
	expect_bits(tc, "IA32_PERF_GLOBAL_CTRL while frozen",
		    pmu_read(tc->pmu, IA32_PERF_GLOBAL_CTRL), streamlined ? running : 0);
	expect_bits(tc, "IA32_PERF_GLOBAL_STATUS while frozen", x86_read_status(tc),
		    BIT(tc->counter) | (streamlined ? STATUS_CTR_FRZ : 0));
	if (streamlined)
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_CTR_FRZ);
	else
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_CTRL, running);
}

TEST(control, freeze_intercepted, .ground = GROUND_MANUAL,
     .rule = "A wrap on an instruction that a hypervisor intercepts freezes the counters like any other",
     .manual = "Intel SDM vol. 3B, Freezing LBR and Performance Counters on PMI",
     .covers = "kind:C7", .pmus = "intel", .needs = CAN_STEP | CAN_FLAG | CAN_INTERRUPT,
     .each_counter_of = BIT(EVENT_INSTRUCTIONS), .stage = STAGE_LAST,
     .after = "control.freeze,overflow.intercepted")
{
	uint64_t others = tc->counters & ~BIT(tc->counter), witness;

	enable_freeze(tc);
	witness = x86_start_counters(tc, others & -others, IN_USER);
	wraps_sweep_freezing(tc, expect_frozen, &witness);
}

static void release(struct test_case *tc, uint64_t running)
{
	acknowledge_counter(tc);
	if (intel_of(tc->pmu)->version >= FIRST_STREAMLINED_VERSION)
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_CTR_FRZ);
	else
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_CTRL, running);
}

TEST(cross, freezes_on_pmi, .ground = GROUND_MANUAL,
     .rule = "An overflow interrupt freezes the counters until software ends the freeze, however "
	     "they are paused and whatever the CPU does before or after it",
     .manual = "Intel SDM vol. 3B, Freezing LBR and Performance Counters on PMI",
     .covers = "kind:C7", .pmus = "intel", .needs = TRIAL_NEEDS | CAN_FLAG | CAN_INTERRUPT,
     .stage = STAGE_LAST, .after = "control.freeze,control.freeze_intercepted,cross.interrupts")
{
	enable_freeze(tc);
	/* An interrupt that comes again after a reload would freeze the counters anew. */
	trial_all_freezes(tc, &(struct freeze){ ~tc->pmu->sticky, .needs_interrupt = true,
						.is_global_disable = intel_of(tc->pmu)->version <
								     FIRST_STREAMLINED_VERSION,
						.release = release });
}
