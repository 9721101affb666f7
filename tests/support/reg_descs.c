#include "tests/support/reg_descs.h"

const struct reg_desc *reg_desc_at(const struct test_case *tc, reg_t reg)
{
	for (unsigned int i = 0; i < tc->pmu->register_count; i++)
		if (tc->pmu->desc[i].reg == reg)
			return &tc->pmu->desc[i];
	return NULL;
}

bool reg_desc_is_usable(const struct test_case *tc, const struct reg_desc *desc)
{
	return desc->counter == SHARED || (tc->counters & BIT(desc->counter));
}

void reg_desc_blame(struct test_case *tc, const struct reg_desc *desc)
{
	tc->counter = desc->counter == SHARED ? NO_COUNTER : (unsigned int)desc->counter;
}

const char *reg_desc_label(const struct reg_desc *desc)
{
	if (desc->counter == SHARED)
		return desc->name;
	return desc->role == ROLE_COUNT ? "a counter's value" : "a counter's control register";
}

uint64_t reg_desc_steady_bits(const struct test_case *tc, const struct reg_desc *desc)
{
	return desc->role == ROLE_STATUS ? tc->pmu->usable : UINT64_MAX;
}

/* A counter that an earlier test ruled out is not read, since its registers may trap. */
void reg_snapshot_take(struct test_case *tc, struct reg_snapshot *snapshot)
{
	for (unsigned int i = 0; i < tc->pmu->register_count; i++) {
		const struct reg_desc *desc = &tc->pmu->desc[i];

		snapshot->value[i] =
			reg_desc_is_usable(tc, desc) ? pmu_read(tc->pmu, desc->reg) : 0;
	}
}

void reg_snapshot_set(const struct test_case *tc, struct reg_snapshot *snapshot, reg_t reg,
		      uint64_t value)
{
	const struct reg_desc *desc = reg_desc_at(tc, reg);

	if (desc)
		snapshot->value[desc - tc->pmu->desc] = value;
}

static void expect_kept(struct test_case *tc, const struct reg_snapshot *before, bool counts_too)
{
	for (unsigned int i = 0; i < tc->pmu->register_count; i++) {
		const struct reg_desc *desc = &tc->pmu->desc[i];
		/* Firmware that holds a counter may write the shared registers at any time. */
		bool shared_with_firmware = desc->counter == SHARED && tc->pmu->held;

		if (!reg_desc_is_usable(tc, desc) || shared_with_firmware ||
		    (desc->role == ROLE_COUNT && !counts_too))
			continue;

		uint64_t steady = reg_desc_steady_bits(tc, desc);
		uint64_t now = pmu_read(tc->pmu, desc->reg) & steady;
		uint64_t expected = before->value[i] & steady;

		if (now != expected && desc->counter != SHARED)
			reg_desc_blame(tc, desc);
		expect_bits(tc, reg_desc_label(desc), now, expected);
	}
}

void expect_registers_kept(struct test_case *tc, const struct reg_snapshot *before)
{
	expect_kept(tc, before, true);
}

void expect_controls_kept(struct test_case *tc, const struct reg_snapshot *before)
{
	tc->counter = NO_COUNTER;
	expect_kept(tc, before, false);
}
