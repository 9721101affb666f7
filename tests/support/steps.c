#include "tests/support/steps.h"

struct knob knob_of(struct run *run, enum control control)
{
	return run->pmu->driver->knob(run->pmu, run->counter, control);
}

bool has_control(struct run *run, enum control control)
{
	return knob_of(run, control).mask;
}

/* Passing is not what the case is about, so it does not count as one of its checks. */
static void must_not_trap(struct run *run, const char *what, enum trap trap)
{
	if (trap != TRAP_NONE)
		expect_trap(run, what, trap, TRAP_NONE);
}

void turn(struct run *run, enum control control, bool on)
{
	must_not_trap(run, "a write that changes one control",
		      knob_turn(run->pmu, knob_of(run, control), on));
}

bool is_on(struct run *run, enum control control)
{
	return knob_is_on(run->pmu, knob_of(run, control));
}

uint64_t counter_mask(const struct run *run)
{
	return run->pmu->counter[run->counter].mask;
}

unsigned int aliases_of(struct run *run, struct alias list[ALIAS_LIMIT])
{
	return run->pmu->driver->aliases(run->pmu, run->counter, list);
}

struct alias alias_of(struct run *run, unsigned int which)
{
	struct alias list[ALIAS_LIMIT];

	aliases_of(run, list);
	return list[which];
}

uint64_t read_alias(struct run *run, const struct alias *alias)
{
	uint64_t value;

	must_not_trap(run, "a read of the counter",
		      run->pmu->regs->read(run->pmu->regs, alias->reg, &value));
	return alias->has_junk_above ? value & counter_mask(run) : value;
}

uint64_t write_alias(struct run *run, const struct alias *alias, uint64_t value)
{
	must_not_trap(run, "a write of the counter",
		      pmu_set(run->pmu, alias->reg, value & counter_mask(run)));
	return alias_result(alias, run->pmu->counter[run->counter].width, value);
}

uint64_t read_value(struct run *run)
{
	struct alias alias = alias_of(run, 0);

	return read_alias(run, &alias);
}

uint64_t write_value(struct run *run, uint64_t value)
{
	struct alias alias = alias_of(run, 0);

	return write_alias(run, &alias, value);
}

uint64_t steady_bits(const struct run *run, const struct pmu_register *described)
{
	return described->role == ROLE_STATUS ? run->pmu->usable : UINT64_MAX;
}

void expect_controls_kept(struct run *run, const uint64_t *before, const char *what)
{
	for (unsigned int i = 0; i < run->pmu->register_count; i++) {
		const struct pmu_register *described = &run->pmu->described[i];
		bool ours = described->counter == SHARED ? !run->pmu->held
							 : run->counters & BIT(described->counter);

		if (!ours || described->role == ROLE_COUNT)
			continue;
		run->counter = described->counter == SHARED ? NO_COUNTER
							    : (unsigned int)described->counter;
		detail(run, "the register at address 0x%lx", described->reg & REG_INDEX);
		expect_bits(run, what,
			    pmu_get(run->pmu, described->reg) & steady_bits(run, described),
			    before[i] & steady_bits(run, described));
	}
}
