#include "tests/support/steps.h"

struct reg_field control_field(struct test_case *tc, enum control control)
{
	return tc->pmu->driver->field(tc->pmu, tc->counter, control);
}

bool has_control(struct test_case *tc, enum control control)
{
	return control_field(tc, control).mask;
}

void switch_control(struct test_case *tc, enum control control, bool on)
{
	reg_field_switch(tc->pmu, control_field(tc, control), on);
}

bool is_on(struct test_case *tc, enum control control)
{
	return reg_field_is_on(tc->pmu, control_field(tc, control));
}

uint64_t counter_mask(const struct test_case *tc, unsigned int n)
{
	return tc->pmu->counter[n].mask;
}

unsigned int aliases_of(struct test_case *tc, struct alias list[ALIAS_LIMIT])
{
	return tc->pmu->driver->aliases(tc->pmu, tc->counter, list);
}

struct alias alias_of(struct test_case *tc, unsigned int which)
{
	struct alias list[ALIAS_LIMIT];

	aliases_of(tc, list);
	return list[which];
}

uint64_t read_alias(struct test_case *tc, const struct alias *alias)
{
	uint64_t value = pmu_read(tc->pmu, alias->reg);

	return alias->has_junk_above ? value & counter_mask(tc, tc->counter) : value;
}

uint64_t write_alias(struct test_case *tc, const struct alias *alias, uint64_t value)
{
	pmu_write(tc->pmu, alias->reg, value & counter_mask(tc, tc->counter));
	return alias_result(alias, tc->pmu->counter[tc->counter].width, value);
}

uint64_t read_value(struct test_case *tc)
{
	struct alias alias = alias_of(tc, 0);

	return read_alias(tc, &alias);
}

uint64_t write_value(struct test_case *tc, uint64_t value)
{
	struct alias alias = alias_of(tc, 0);

	return write_alias(tc, &alias, value);
}

uint64_t steady_bits(const struct test_case *tc, const struct reg_desc *desc)
{
	return desc->role == ROLE_STATUS ? tc->pmu->usable : UINT64_MAX;
}

void expect_controls_kept(struct test_case *tc, const uint64_t *before, const char *what)
{
	for (unsigned int i = 0; i < tc->pmu->register_count; i++) {
		const struct reg_desc *desc = &tc->pmu->desc[i];
		bool ours = desc->counter == SHARED ? !tc->pmu->held
						    : tc->counters & BIT(desc->counter);

		if (!ours || desc->role == ROLE_COUNT)
			continue;
		tc->counter = desc->counter == SHARED ? NO_COUNTER : (unsigned int)desc->counter;
		detail(tc, "the register at address 0x%lx", desc->reg & REG_INDEX);
		expect_bits(tc, what, pmu_read(tc->pmu, desc->reg) & steady_bits(tc, desc),
			    before[i] & steady_bits(tc, desc));
	}
}

void expect_writable(struct test_case *tc, reg_t reg, uint64_t value)
{
	expect_trap(tc, "a write of a PMU register", pmu_try_write(tc->pmu, reg, value), TRAP_NONE);
}
