#include "tests/support/x86_64/wraps.h"

#include "arch/x86_64/workload_asm.h"
#include "tests/support/sources.h"

/* A longer loop only repeats the instructions of the shorter ones. */
#define LONGEST_LOOP 16

static bool has_rdpmc(void)
{
	uint64_t value;

	return hardware_io.read(&hardware_io, RDPMC(0), &value) == TRAP_NONE;
}

/* Only some hypervisors intercept these, so the portable tests are spared them. */
WORKLOAD_UNLISTED(control_register_loop,
		  "mov %cr4, %rax; mov %rax, %cr4; mov %cr0, %rax; mov %rax, %cr0; mov %cr3, %rax\n"
		  "mov %dr7, %rax; mov %rax, %dr7; invlpg (%rbp); rdtsc; pause",
		  .instructions = 12, .branches = 1, .intercepts = 10,
		  .traits = WORK_INTERCEPTED | WORK_KERNEL_ONLY);

WORKLOAD_UNLISTED(rdpmc_loop, "xor %ecx, %ecx; rdpmc", .instructions = 4, .branches = 1,
		  .intercepts = 1, .traits = WORK_INTERCEPTED | WORK_KERNEL_ONLY,
		  .available = has_rdpmc);

static void sweep_loop(struct test_case *tc, const struct workload *work, enum level level,
		       wrap_trial *trial, void *context)
{
	/* The second iteration, which lies past whatever opening the gate adds. */
	uint64_t first = MAX(tc->pmu->counter[tc->counter].min_period, work->instructions);
	uint64_t end;

	if (!(work->traits & WORK_INTERCEPTED) || work->instructions > LONGEST_LOOP ||
	    !workload_suits(tc, work, level))
		return;
	end = first + work->instructions + excess_per_loop(tc, work);
	for (uint64_t period = first; period < end; period++) {
		case_detail(tc, "%s in ring %u, with the wrap at event %u", work->name,
			    level == LEVEL_USER ? 3 : 0, (unsigned int)period);
		arm_counter(tc, period);
		trial(tc, JOB(*work, end / work->instructions + 3, level), context);
	}
}

void wraps_sweep(struct test_case *tc, enum level level, wrap_trial *trial, void *context)
{
	for_each_registered(work, workloads)
		sweep_loop(tc, work, level, trial, context);
	sweep_loop(tc, &control_register_loop, level, trial, context);
	sweep_loop(tc, &rdpmc_loop, level, trial, context);
}

struct freezing {
	void (*check)(struct test_case *tc, void *context);
	void *context;
};

static void freezing_trial(struct test_case *tc, const struct job *job, void *context)
{
	const struct freezing *freezing = context;
	enum control filter = job->level == LEVEL_USER ? CONTROL_USER : CONTROL_KERNEL;
	struct gate gate = reg_field_gate(tc->pmu, control_field(tc, filter));
	uint64_t wanted = tc->interrupts->taken + 1;

	pmu_route(tc->pmu, tc->delivery);
	tc->pmu->io->window(tc->pmu->io, &gate, job);
	expect_that(tc, "the overflow raises an interrupt",
		    wait_for_count(tc, &tc->interrupts->taken, wanted));
	freezing->check(tc, freezing->context);
	acknowledge_counter(tc);
}

void wraps_sweep_freezing(struct test_case *tc, void (*check)(struct test_case *tc, void *context),
			  void *context)
{
	struct freezing freezing = { check, context };

	override_irq_handler(tc, claim_without_handling, NULL);
	arm_with_interrupt(tc, IN_USER, 0);
	switch_control(tc, CONTROL_USER, false);
	start_counter(tc);
	for (enum level level = LEVEL_KERNEL; level <= LEVEL_USER; level++)
		wraps_sweep(tc, level, freezing_trial, &freezing);
}
