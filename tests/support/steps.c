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

void switch_event(struct test_case *tc, enum event_id event)
{
	reg_field_write(tc->pmu, control_field(tc, CONTROL_EVENT), tc->pmu->code[event]);
}

bool control_is_on(struct test_case *tc, enum control control)
{
	return reg_field_is_on(tc->pmu, control_field(tc, control));
}

uint64_t counter_mask(const struct test_case *tc, unsigned int n)
{
	return tc->pmu->counter[n].mask;
}

unsigned int counter_aliases(struct test_case *tc, struct alias list[ALIAS_LIMIT])
{
	return tc->pmu->driver->aliases(tc->pmu, tc->counter, list);
}

static struct alias alias_of_counter(struct test_case *tc, unsigned int n, unsigned int which)
{
	struct alias list[ALIAS_LIMIT];

	tc->pmu->driver->aliases(tc->pmu, n, list);
	return list[which];
}

struct alias counter_alias(struct test_case *tc, unsigned int which)
{
	return alias_of_counter(tc, tc->counter, which);
}

static uint64_t read_at(struct test_case *tc, unsigned int n, const struct alias *alias)
{
	uint64_t value = pmu_read(tc->pmu, alias->reg);

	return alias->has_junk_above ? value & counter_mask(tc, n) : value;
}

static uint64_t write_at(struct test_case *tc, unsigned int n, const struct alias *alias,
			 uint64_t value)
{
	pmu_write(tc->pmu, alias->reg, value & counter_mask(tc, n));
	return reg_alias_result(alias, tc->pmu->counter[n].width, value);
}

uint64_t read_alias(struct test_case *tc, const struct alias *alias)
{
	return read_at(tc, tc->counter, alias);
}

uint64_t write_alias(struct test_case *tc, const struct alias *alias, uint64_t value)
{
	return write_at(tc, tc->counter, alias, value);
}

uint64_t read_value_of(struct test_case *tc, unsigned int n)
{
	struct alias alias = alias_of_counter(tc, n, 0);

	return read_at(tc, n, &alias);
}

uint64_t write_value_of(struct test_case *tc, unsigned int n, uint64_t value)
{
	struct alias alias = alias_of_counter(tc, n, 0);

	return write_at(tc, n, &alias, value);
}

uint64_t read_value(struct test_case *tc)
{
	return read_value_of(tc, tc->counter);
}

uint64_t write_value(struct test_case *tc, uint64_t value)
{
	return write_value_of(tc, tc->counter, value);
}

void expect_writable(struct test_case *tc, reg_t reg, uint64_t value)
{
	expect_trap(tc, "a write of a PMU register", pmu_try_write(tc->pmu, reg, value), TRAP_NONE);
}
