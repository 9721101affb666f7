#include "tests/armv8/steps.h"

uint64_t get(struct run *run, reg_t reg)
{
	struct regs *regs = run->pmu->regs;
	uint64_t value;

	expect_trap(run, "reading a PMU register", regs->read(regs, reg, &value), TRAP_NONE);
	return value;
}

void put(struct run *run, reg_t reg, uint64_t value)
{
	expect_trap(run, "writing a PMU register", pmu_set(run->pmu, reg, value), TRAP_NONE);
}

void put_bits(struct run *run, reg_t reg, uint64_t mask, uint64_t bits)
{
	put(run, reg, (get(run, reg) & ~mask) | (bits & mask));
}

void flip_bits(struct run *run, reg_t reg, uint64_t mask)
{
	put(run, reg, get(run, reg) ^ mask);
}

uint64_t get_count(struct run *run, unsigned int n)
{
	return get(run, armv8_count_register(n));
}

void put_count(struct run *run, unsigned int n, uint64_t value)
{
	put(run, armv8_count_register(n), value & width_mask(run, n));
}

uint64_t get_flags(struct run *run)
{
	return get(run, PMOVSSET_EL0) & ~run->pmu->held;
}

uint64_t event_counters(const struct run *run)
{
	return run->counters & ~CYCLES_BIT;
}

uint64_t width_mask(const struct run *run, unsigned int n)
{
	return run->pmu->counter[n].mask;
}

uint64_t width_modes(const struct run *run)
{
	const struct armv8 *arm = armv8_of(run->pmu);

	return (arm->has_aarch32 ? PMCR_LC : 0) | (arm->revision >= 5 ? PMCR_LP : 0);
}

const char *level_name(const struct run *run, enum level level)
{
	if (level == LEVEL_USER)
		return "EL0";
	return level == LEVEL_KERNEL && armv8_of(run->pmu)->at_el2 ? "EL2" : "EL1";
}

void need_whole_pmu(struct run *run)
{
	if (run->pmu->held)
		skip(run, "it would disturb the counters that firmware holds");
}

void need_event_counter(struct run *run)
{
	if (!event_counters(run))
		skip(run, "it needs an event counter");
}

void need_increments(struct run *run)
{
	need_event_counter(run);
	if (!armv8_has_event(run->pmu, ARMV8_SW_INCR))
		skip(run, "PMCEID lists no SW_INCR");
}
