#include "tests/support/x86_64/steps.h"

#include <string.h>

#define CLASSIC_GENERAL_LIMIT 10
#define CLASSIC_FIXED_LIMIT   8
#define AMD_ADDRESS_LIMIT     16

bool x86_is_intel(const struct test_case *tc)
{
	return x86_of(tc->pmu)->model.vendor != VENDOR_AMD;
}

bool x86_is_knc(const struct test_case *tc)
{
	return !strcmp(tc->pmu->driver->name, "knc");
}

bool x86_has_extended_leaf(const struct test_case *tc)
{
	return x86_cpuid(tc->pmu, CPUID(7, 1, 0)) & FEATURES_PERFMON_LEAF;
}

struct x86_counter x86_counter_registers(const struct test_case *tc)
{
	return x86_of(tc->pmu)->layout[tc->counter];
}

uint64_t x86_usable_general(const struct test_case *tc)
{
	return tc->counters & GENERAL_COUNTERS;
}

reg_t x86_counter_address(const struct test_case *tc, unsigned int n)
{
	unsigned int fixed = n - FIRST_FIXED;

	if (!x86_is_intel(tc))
		return n < AMD_ADDRESS_LIMIT ? PERF_CTR(n) : 0;
	if (n < FIRST_FIXED)
		return n < CLASSIC_GENERAL_LIMIT ? IA32_PMC(n) : 0;
	return fixed < CLASSIC_FIXED_LIMIT ? IA32_FIXED_CTR(fixed) : 0;
}

uint64_t x86_unlisted_counters(const struct test_case *tc)
{
	uint64_t answering = 0;

	for_each_bit(n, ~tc->pmu->present)
		if (x86_counter_address(tc, n) &&
		    x86_read_trap(tc, x86_counter_address(tc, n)) == TRAP_NONE)
			answering |= BIT(n);
	return answering;
}

enum trap x86_read_trap(const struct test_case *tc, reg_t reg)
{
	uint64_t value;

	return pmu_try_read(tc->pmu, reg, &value);
}

bool x86_try_set_bits(struct test_case *tc, reg_t reg, uint64_t bits)
{
	uint64_t value;

	return pmu_try_read(tc->pmu, reg, &value) == TRAP_NONE &&
	       pmu_try_write(tc->pmu, reg, value | bits) == TRAP_NONE &&
	       (pmu_read(tc->pmu, reg) & bits) == bits;
}

static uint64_t unsteady_status_bits(const struct test_case *tc)
{
	if (has_erratum(tc->pmu, ERRATUM_ZEN4_STATUS))
		return ~tc->pmu->usable;
	return tc->pmu->held | (x86_is_intel(tc) ? STATUS_COND_CHGD : 0);
}

uint64_t x86_read_status(struct test_case *tc)
{
	return pmu_read(tc->pmu, x86_of(tc->pmu)->status) & ~unsteady_status_bits(tc);
}

uint64_t x86_marker_of(unsigned int n)
{
	return 0x1234500 + 0x10001 * n;
}

void x86_write_markers(struct test_case *tc)
{
	for_each_bit(n, tc->counters)
		pmu_write(tc->pmu, x86_of(tc->pmu)->layout[n].count, x86_marker_of(n));
}

uint64_t x86_start_counters(struct test_case *tc, uint64_t counters, unsigned int levels)
{
	uint64_t selected = select_each(tc, counters, levels);

	tc->pmu->driver->start(tc->pmu, selected);
	return selected;
}

void x86_arm_quick(struct test_case *tc)
{
	if (BIT(tc->counter) & tc->pmu->sticky) {
		bool interrupts = control_is_on(tc, CONTROL_INTERRUPT);

		switch_control(tc, CONTROL_INTERRUPT, false);
		arm_counter(tc, tc->pmu->counter[tc->counter].max_period);
		do_job(tc, USER_JOB(few_loops(tc)));
		acknowledge_counter(tc);
		switch_control(tc, CONTROL_INTERRUPT, interrupts);
	}
	arm_counter(tc, QUICK_PERIOD);
}

void x86_force_overflow(struct test_case *tc)
{
	x86_arm_quick(tc);
	work_past(tc, QUICK_PERIOD);
}

void x86_await_overflow_flag(struct test_case *tc)
{
	for (uint64_t waited = 0; waited < SKID_LIMIT && !control_is_on(tc, CONTROL_FLAG);
	     waited += SHORT_LOOPS * spin_loop.instructions)
		do_job(tc, USER_JOB(SHORT_LOOPS));
}

uint64_t x86_overflow_each(struct test_case *tc, uint64_t counters)
{
	uint64_t raised = 0;

	for_each_bit(n, counters) {
		if (!x86_start_counters(tc, BIT(n), IN_USER) || !use_counter(tc, n))
			continue;
		x86_force_overflow(tc);
		x86_await_overflow_flag(tc);
		stop_counter(tc);
		expect_that(tc, "the counter's overflow flag is set after the counter overflowed",
			    control_is_on(tc, CONTROL_FLAG));
		raised |= BIT(n);
	}
	tc->counter = NO_COUNTER;
	tc->event = EVENT_COUNT;
	return raised;
}

uint64_t x86_count_during(struct test_case *tc, const struct job *job)
{
	uint64_t before = read_value(tc);

	do_job(tc, job);
	return (read_value(tc) - before) & counter_mask(tc, tc->counter);
}

uint64_t x86_moving(struct test_case *tc, uint64_t counters)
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

void x86_expect_offered(struct test_case *tc, const char *what, bool holds)
{
	if (tc->pmu->in_guest)
		prefer_that(tc, what, holds);
	else
		expect_that(tc, what, holds);
}
