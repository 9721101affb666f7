/* Intel's freeze of all counters at an overflow interrupt. */
#include "tests/support/x86_64/steps.h"

#define FIRST_STREAMLINED_VERSION 4

/* Which of the counters move while the CPU works, at both levels. */
static uint64_t moving(struct run *run, uint64_t counters)
{
	struct pmu *pmu = run->pmu;
	uint64_t before[COUNTER_LIMIT], moved = 0;

	for_each_bit(n, counters)
		before[n] = pmu->driver->read(pmu, n);
	do_job(run, USER_JOB(SHORT_LOOPS / 4));
	for_each_bit(n, counters)
		if (pmu->driver->read(pmu, n) != before[n])
			moved |= BIT(n);
	return moved;
}

static void overflow_and_wait(struct run *run)
{
	uint64_t wanted = run->interrupts->taken + 1;

	pmu_route(run->pmu, run->delivery);
	arm_counter(run, QUICK_PERIOD);
	/* Not work_past(), which would wait for a count that a frozen counter never reaches. */
	for (unsigned int jobs = 0; jobs < QUICK_PERIOD && !is_on(run, CONTROL_FLAG); jobs++)
		do_job(run, USER_JOB(SHORT_LOOPS));
	expect_that(run, "the overflow interrupts", wait_for(run, &run->interrupts->taken, wanted));
}

/* Up to version 3 a freeze clears the global control; later it sets a status bit. */
static void expect_frozen_until_released(struct run *run, uint64_t running)
{
	bool streamlined = intel_of(run->pmu)->version >= FIRST_STREAMLINED_VERSION;

	expect_bits(run, "counters that count while frozen", moving(run, running), 0);
	expect_bits(run, "the global control while frozen", must_read(run, IA32_PERF_GLOBAL_CTRL),
		    streamlined ? running : 0);
	expect_bits(run, "the status while frozen", read_status(run),
		    BIT(run->counter) | (streamlined ? STATUS_CTR_FRZ : 0));
	must_write(run, IA32_PERF_GLOBAL_OVF_CTRL, BIT(run->counter));
	if (streamlined)
		must_write(run, IA32_PERF_GLOBAL_CTRL, running);
	expect_bits(run, "counters that writes other than the release have started",
		    moving(run, running), 0);
	if (streamlined)
		must_write(run, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_CTR_FRZ);
	else
		must_write(run, IA32_PERF_GLOBAL_CTRL, running);
	expect_bits(run, "counters that count after the release", moving(run, running), running);
}

TEST(control, freeze,
     .rule = "With freeze on interrupt set, an overflow interrupt stops all counters until their "
	     "release",
     .manual = "Intel SDM vol. 3B, Freezing LBR and Performance Counters on PMI",
     .covers = "kind:C7", .pmus = "intel", .needs = CAN_STEP | CAN_FLAG | CAN_INTERRUPT,
     .each_counter = true, .each_delivery = true, .stage = STAGE_LAST,
     .after = "sample.lvt_mask,sample.disabled,register.clear_status,overflow.whole_status,"
	      "count.together,sample.interrupt,sample.nmi,sample.once,sample.prompt")
{
	uint64_t debug_control = pmu_get(run->pmu, IA32_DEBUGCTL), running;
	bool accepted;

	if (!(pmu_get(run->pmu, CPUID_ECX(1)) & FEATURES_PDCM))
		skip(run, "the freeze comes with CPUID's PDCM bit");
	if (run->pmu->held)
		skip(run, "a freeze would stop firmware's counters");
	accepted = accepts_bits(run, IA32_DEBUGCTL, DEBUGCTL_FREEZE_PERFMON);
	if (!accepted && run->pmu->in_guest)
		skip(run, "the hypervisor refuses the freeze bit, as KVM is known to");
	expect_that(run, "the freeze bit of IA32_DEBUGCTL can be set", accepted);
	intercept(run, only_claim, NULL);
	running = start_all(run, run->counters, IN_USER | IN_KERNEL);
	turn(run, CONTROL_KERNEL, false);

	detail(run, "after an overflow with no interrupt");
	wrap_now(run);
	expect_bits(run, "counters that count", moving(run, running), running);
	settle(run);
	must_write(run, IA32_PERF_GLOBAL_OVF_CTRL, BIT(run->counter));

	turn(run, CONTROL_INTERRUPT, true);
	for (unsigned int round = 1; round <= 2; round++) {
		detail(run, "interrupt %u", round);
		overflow_and_wait(run);
		expect_frozen_until_released(run, running);
	}

	detail(run, "with the freeze bit cleared again");
	must_write(run, IA32_DEBUGCTL, debug_control);
	overflow_and_wait(run);
	expect_bits(run, "counters that count after an interrupt", moving(run, running), running);
}
