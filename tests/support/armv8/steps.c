#include "tests/support/armv8/steps.h"

void armv8_write_bits(struct test_case *tc, reg_t reg, uint64_t mask, uint64_t bits)
{
	pmu_write(tc->pmu, reg, (pmu_read(tc->pmu, reg) & ~mask) | (bits & mask));
}

void armv8_flip_bits(struct test_case *tc, reg_t reg, uint64_t mask)
{
	pmu_write(tc->pmu, reg, pmu_read(tc->pmu, reg) ^ mask);
}

uint64_t armv8_event_counters(const struct test_case *tc)
{
	return tc->counters & ~CYCLES_BIT;
}

uint64_t armv8_width_modes(const struct test_case *tc)
{
	const struct armv8 *arm = armv8_of(tc->pmu);

	return (arm->has_aarch32 ? PMCR_LC : 0) | (arm->revision >= 5 ? PMCR_LP : 0);
}

void armv8_synchronize(struct test_case *tc)
{
	pmu_write(tc->pmu, PMSWINC_EL0, 0);
}

bool armv8_may_share_core(struct test_case *tc)
{
	return !armv8_of(tc->pmu)->at_el2 || (pmu_read(tc->pmu, MPIDR_EL1) & MPIDR_THREADS);
}

const char *armv8_level_name(const struct test_case *tc, enum level level)
{
	if (level == LEVEL_USER)
		return "EL0";
	return level == LEVEL_KERNEL && armv8_of(tc->pmu)->at_el2 ? "EL2" : "EL1";
}

void need_whole_pmu(struct test_case *tc)
{
	if (tc->pmu->held)
		case_skip(tc, "the test would disturb the counters that firmware is using");
}

void need_event_counter(struct test_case *tc)
{
	if (!armv8_event_counters(tc))
		case_skip(tc, "needs an event counter besides the cycle counter");
}

void need_increments(struct test_case *tc)
{
	need_event_counter(tc);
	if (!armv8_has_event(tc->pmu, ARMV8_SW_INCR))
		case_skip(tc, "PMCEID lists no SW_INCR");
}
