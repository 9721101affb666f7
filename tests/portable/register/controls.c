/* Control registers, as each driver describes them. */
#include "tests/support/reg_descs.h"
#include "tests/support/steps.h"

static bool is_ours(const struct test_case *tc, const struct reg_desc *desc)
{
	return desc->counter == SHARED || (tc->counters & BIT(desc->counter));
}

static void blame(struct test_case *tc, const struct reg_desc *desc)
{
	tc->counter = desc->counter == SHARED ? NO_COUNTER : (unsigned int)desc->counter;
}

static void expect_read_back(struct test_case *tc, const struct reg_desc *desc, uint64_t value)
{
	detail(tc, "0x%lx written at address 0x%lx", value, desc->reg & REG_INDEX);
	expect_trap(tc, "a write of defined control bits", pmu_try_write(tc->pmu, desc->reg, value),
		    TRAP_NONE);
	expect_bits(tc, "the control register", pmu_read(tc->pmu, desc->reg), value);
}

TEST(register, controls,
     .rule = "Each defined control bit reads back as written, and changes no other bit",
     .topic = TOPIC_REGISTERS, .covers = "kind:B1 peer:R2 peer:A5", .needs = CAN_COUNT | CAN_STEP,
     .stage = STAGE_FOUNDATION)
{
	for_each_reg_desc(desc, tc)
	{
		uint64_t before = pmu_read(tc->pmu, desc->reg);
		uint64_t rest = before & ~desc->writable;

		if (desc->role != ROLE_CONTROL || !desc->writable || !is_ours(tc, desc))
			continue;
		blame(tc, desc);
		for_each_bit(bit, desc->writable) {
			expect_read_back(tc, desc, rest | BIT(bit));
			expect_read_back(tc, desc, rest | (desc->writable & ~BIT(bit)));
		}
		expect_read_back(tc, desc, before);
	}
}

/* The bits of this register that could set a counter going while the kernel runs. */
static uint64_t starting_bits(struct test_case *tc, reg_t reg)
{
	uint64_t bits = 0;

	for_each_bit(n, tc->pmu->present) {
		struct reg_field field = tc->pmu->driver->field(tc->pmu, n, CONTROL_KERNEL);

		if (field.reg == reg)
			bits |= field.mask;
	}
	return bits;
}

/* Any value that leaves every counter blind to the kernel, so that none moves by itself. */
static void scramble(struct test_case *tc, const struct reg_desc *desc)
{
	uint64_t value = random_next(&tc->random), now = pmu_read(tc->pmu, desc->reg);
	uint64_t free_bits = desc->writable & ~starting_bits(tc, desc->reg);
	struct alias list[ALIAS_LIMIT];
	unsigned int count;

	if (desc->role == ROLE_CONTROL) {
		struct reg_field event = { 0 };

		if (desc->counter != SHARED)
			event = tc->pmu->driver->field(tc->pmu, desc->counter, CONTROL_EVENT);
		/* Under an inverted mask, or some odd events, counters move without any work. */
		if (desc->counter != SHARED && event.reg == desc->reg)
			free_bits &= event.mask;
		pmu_write(tc->pmu, desc->reg,
			  now ^ ((value | (free_bits & -free_bits)) & free_bits));
		return;
	}
	blame(tc, desc);
	count = aliases_of(tc, list);
	for (unsigned int i = 0; i < count; i++)
		if (list[i].write_bits)
			write_alias(tc, &list[i], (value >> 2) + i);
}

/*
 * The counts get values of their own first. The shared enables change only while the events are
 * still plain ones, since a random event may ignore the filters.
 */
static bool can_scramble(const struct test_case *tc, const struct reg_desc *desc,
			 unsigned int round)
{
	if (!is_ours(tc, desc) || desc->role == ROLE_COUNT)
		return is_ours(tc, desc);
	return desc->role == ROLE_CONTROL && desc->writable &&
	       (desc->counter == SHARED ? round == 1 : round >= 2);
}

TEST(register, independent, .rule = "A write to one register changes no other",
     .topic = TOPIC_REGISTERS, .covers = "kind:B2", .needs = CAN_COUNT | CAN_STEP | CAN_FILTER)
{
	uint64_t before[REGISTER_LIMIT];

	for_each_bit(n, tc->counters)
		if (use_counter(tc, n))
			select_event(tc, IN_USER);
	tc->event = EVENT_COUNT;
	for (unsigned int round = 0; round < 4; round++) {
		for_each_reg_desc(written, tc)
		{
			if (!can_scramble(tc, written, round))
				continue;
			read_reg_desc(tc, before);
			scramble(tc, written);
			blame(tc, written);
			for_each_reg_desc(other, tc)
			{
				if (other->reg == written->reg || !is_ours(tc, other))
					continue;
				detail(tc, "a write at address 0x%lx; then a read at 0x%lx",
				       written->reg & REG_INDEX, other->reg & REG_INDEX);
				expect_bits(tc, "a register that was not written",
					    pmu_read(tc->pmu, other->reg) & steady_bits(tc, other),
					    before[other - tc->pmu->desc] & steady_bits(tc, other));
			}
			if (written->counter == SHARED)
				pmu_write(tc->pmu, written->reg, before[written - tc->pmu->desc]);
		}
	}
}
