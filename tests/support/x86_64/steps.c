#include "tests/support/x86_64/steps.h"

#define HYPERVISOR_LEAF	      0x40000000
#define NEXT_HYPERVISOR_LEAF  0x40000100 /* KVM's own, where it poses as another */
#define KVM_SIGNATURE_START   0x4b4d564b /* "KVMK" */
#define CLASSIC_GENERAL_LIMIT 10
#define CLASSIC_FIXED_LIMIT   8
#define AMD_ADDRESS_LIMIT     16
#define FLAG_PATIENCE	      500 /* short jobs */

bool is_intel(const struct run *run)
{
	return x86_of(run->pmu)->model.vendor != VENDOR_AMD;
}

bool under_kvm(const struct run *run)
{
	return run->pmu->in_guest &&
	       (pmu_get(run->pmu, CPUID_EBX(HYPERVISOR_LEAF)) == KVM_SIGNATURE_START ||
		pmu_get(run->pmu, CPUID_EBX(NEXT_HYPERVISOR_LEAF)) == KVM_SIGNATURE_START);
}

bool has_extended_leaf(const struct run *run)
{
	return x86_cpuid(run->pmu, CPUID(7, 1, 0)) & FEATURES_PERFMON_LEAF;
}

struct x86_counter counter_registers(const struct run *run)
{
	return x86_of(run->pmu)->layout[run->counter];
}

uint64_t general_counters(const struct run *run)
{
	return run->counters & GENERAL_COUNTERS;
}

reg_t usual_address(const struct run *run, unsigned int n)
{
	unsigned int fixed = n - FIRST_FIXED;

	if (!is_intel(run))
		return n < AMD_ADDRESS_LIMIT ? PERF_CTR(n) : 0;
	if (n < FIRST_FIXED)
		return n < CLASSIC_GENERAL_LIMIT ? IA32_PMC(n) : 0;
	return fixed < CLASSIC_FIXED_LIMIT ? IA32_FIXED_CTR(fixed) : 0;
}

uint64_t unlisted_counters(const struct run *run)
{
	uint64_t answering = 0;

	for_each_bit(n, ~run->pmu->present)
		if (usual_address(run, n) && try_read(run, usual_address(run, n)) == TRAP_NONE)
			answering |= BIT(n);
	return answering;
}

uint64_t must_read(struct run *run, reg_t reg)
{
	uint64_t value;
	enum trap trap = run->pmu->regs->read(run->pmu->regs, reg, &value);

	if (trap != TRAP_NONE)
		detail(run, "reading register 0x%x", (unsigned int)reg);
	expect_trap(run, "a read of an advertised register", trap, TRAP_NONE);
	return value;
}

void must_write(struct run *run, reg_t reg, uint64_t value)
{
	enum trap trap = pmu_set(run->pmu, reg, value);

	if (trap != TRAP_NONE)
		detail(run, "writing 0x%lx to register 0x%x", value, (unsigned int)reg);
	expect_trap(run, "a write of defined bits", trap, TRAP_NONE);
}

enum trap try_read(const struct run *run, reg_t reg)
{
	uint64_t value;

	return run->pmu->regs->read(run->pmu->regs, reg, &value);
}

bool accepts_bits(struct run *run, reg_t reg, uint64_t bits)
{
	return pmu_set(run->pmu, reg, pmu_get(run->pmu, reg) | bits) == TRAP_NONE &&
	       (pmu_get(run->pmu, reg) & bits) == bits;
}

static uint64_t unsteady_status_bits(const struct run *run)
{
	if (has_erratum(run->pmu, ERRATUM_ZEN4_STATUS))
		return ~run->pmu->usable;
	return run->pmu->held | (is_intel(run) ? STATUS_COND_CHGD : 0);
}

uint64_t read_status(struct run *run)
{
	return must_read(run, x86_of(run->pmu)->status) & ~unsteady_status_bits(run);
}

uint64_t filling_of(unsigned int n)
{
	return 0x1234500 + 0x10001 * n;
}

void fill_each_counter(struct run *run)
{
	for_each_bit(n, run->counters)
		must_write(run, x86_of(run->pmu)->layout[n].count, filling_of(n));
}

void expect_as_dumped(struct run *run, const struct register_dump *before)
{
	for (unsigned int line = 0; line < before->count; line++) {
		const struct pmu_register *described = before->line[line].described;
		uint64_t steady =
			described->role == ROLE_STATUS ? ~unsteady_status_bits(run) : UINT64_MAX;
		uint64_t now = pmu_get(run->pmu, described->reg);

		if ((now ^ before->line[line].value) & steady)
			detail(run, "register 0x%x", (unsigned int)described->reg);
		expect_bits(run, "a register that no write was meant to change", now & steady,
			    before->line[line].value & steady);
	}
}

uint64_t start_all(struct run *run, uint64_t counters, unsigned int levels)
{
	uint64_t selected = select_each(run, counters, levels);

	run->pmu->driver->start(run->pmu, selected);
	return selected;
}

void wrap_now(struct run *run)
{
	arm_counter(run, QUICK_PERIOD);
	work_past(run, QUICK_PERIOD);
}

void await_flag(struct run *run)
{
	for (unsigned int jobs = 0; jobs < FLAG_PATIENCE && !is_on(run, CONTROL_FLAG); jobs++)
		do_job(run, USER_JOB(SHORT_LOOPS));
}

uint64_t raise_flags(struct run *run, uint64_t counters)
{
	uint64_t raised = 0;

	for_each_bit(n, counters) {
		if (!start_all(run, BIT(n), IN_USER) || !use_counter(run, n))
			continue;
		wrap_now(run);
		await_flag(run);
		stop_counter(run);
		expect_that(run, "the wrap has set the overflow flag", is_on(run, CONTROL_FLAG));
		raised |= BIT(n);
	}
	run->counter = NO_COUNTER;
	run->event = EVENT_COUNT;
	return raised;
}

uint64_t gain_over(struct run *run, const struct job *job)
{
	uint64_t before = read_value(run);

	do_job(run, job);
	return (read_value(run) - before) & counter_mask(run);
}
