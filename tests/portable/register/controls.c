/* Control registers, as each driver describes them. */
#include "tests/support/reg_descs.h"
#include "tests/support/steps.h"

static void expect_read_back(struct test_case *tc, const struct reg_desc *desc, uint64_t value)
{
	case_detail(tc, desc->name, desc->index);
	pmu_write(tc->pmu, desc->reg, value);
	expect_bits(tc, "the control register, read back after the expected value was written",
		    pmu_read(tc->pmu, desc->reg), value);
}

TEST(register, controls,
     .rule = "Each defined control bit reads back as written, and changes no other bit",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS, .covers = "kind:B1 peer:R2 peer:A5",
     .needs = CAN_COUNT | CAN_STEP, .stage = STAGE_FOUNDATION)
{
	for_each_reg_desc(desc, tc) {
		if (desc->role != ROLE_CONTROL || !desc->writable || !reg_desc_is_usable(tc, desc))
			continue;
		reg_desc_blame(tc, desc);

		uint64_t before = pmu_read(tc->pmu, desc->reg);
		uint64_t rest = before & ~desc->writable;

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

/*
 * Writes a random value that does not count kernel mode, so that no counter moves during the test.
 */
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
		/*
		 * Change only the event: with an inverted counter mask, a counter would move
		 * without any work.
		 */
		if (desc->counter != SHARED && event.reg == desc->reg)
			free_bits &= event.mask;
		pmu_write(tc->pmu, desc->reg,
			  now ^ ((value | (free_bits & -free_bits)) & free_bits));
		return;
	}
	reg_desc_blame(tc, desc);
	count = counter_aliases(tc, list);
	for (unsigned int i = 0; i < count; i++)
		if (list[i].write_bits)
			write_alias(tc, &list[i], (value >> 2) + i);
}

/*
 * The counters get distinct values first. The shared enables change only while the events are still
 * known ones, since a random event may ignore the filters.
 */
static bool can_scramble(const struct test_case *tc, const struct reg_desc *desc, unsigned int pass)
{
	if (!reg_desc_is_usable(tc, desc) || desc->role == ROLE_COUNT)
		return reg_desc_is_usable(tc, desc);
	return desc->role == ROLE_CONTROL && desc->writable &&
	       (desc->counter == SHARED ? pass == 1 : pass >= 2);
}

TEST(register, independent, .rule = "A write to one register changes no other",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS, .covers = "kind:B2",
     .needs = CAN_COUNT | CAN_STEP | CAN_FILTER)
{
	struct reg_snapshot before;

	for_each_bit(n, tc->counters)
		if (use_counter(tc, n))
			select_event(tc, IN_USER);
	tc->event = EVENT_COUNT;
	for (unsigned int pass = 0; pass < 4; pass++) {
		for_each_reg_desc(written, tc) {
			if (!can_scramble(tc, written, pass))
				continue;
			reg_snapshot_take(tc, &before);
			scramble(tc, written);
			reg_desc_blame(tc, written);
			for_each_reg_desc(other, tc) {
				if (other->reg == written->reg || !reg_desc_is_usable(tc, other))
					continue;
				case_detail(
					tc,
					"wrote %s (address 0x%lx), then read %s (address 0x%lx)",
					reg_desc_label(written), written->reg & REG_INDEX,
					reg_desc_label(other), other->reg & REG_INDEX);
				expect_bits(tc, "a register that was not written",
					    pmu_read(tc->pmu, other->reg) &
						    reg_desc_steady_bits(tc, other),
					    before.value[other - tc->pmu->desc] &
						    reg_desc_steady_bits(tc, other));
			}
			if (written->counter == SHARED)
				pmu_write(tc->pmu, written->reg,
					  before.value[written - tc->pmu->desc]);
		}
	}
}
