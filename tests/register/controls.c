/* Control registers, as each driver describes them. */
#include "tests/support/described.h"
#include "tests/support/steps.h"

static bool is_ours(const struct run *run, const struct pmu_register *described)
{
	return described->counter == SHARED || (run->counters & BIT(described->counter));
}

static void blame(struct run *run, const struct pmu_register *described)
{
	run->counter = described->counter == SHARED ? NO_COUNTER : (unsigned int)described->counter;
}

static void expect_read_back(struct run *run, const struct pmu_register *described, uint64_t value)
{
	detail(run, "0x%lx written at address 0x%lx", value, described->reg & REG_INDEX);
	expect_trap(run, "a write of defined control bits",
		    pmu_set(run->pmu, described->reg, value), TRAP_NONE);
	expect_bits(run, "the control register", pmu_get(run->pmu, described->reg), value);
}

TEST(register, controls,
     .rule = "Each defined control bit reads back as written, and changes no other bit",
     .topic = TOPIC_REGISTERS, .covers = "kind:B1 peer:R2 peer:A5", .needs = CAN_COUNT | CAN_STEP,
     .stage = STAGE_FOUNDATION)
{
	for_each_described(described, run) {
		uint64_t before = pmu_get(run->pmu, described->reg);
		uint64_t rest = before & ~described->writable;

		if (described->role != ROLE_CONTROL || !described->writable ||
		    !is_ours(run, described))
			continue;
		blame(run, described);
		for_each_bit(bit, described->writable) {
			expect_read_back(run, described, rest | BIT(bit));
			expect_read_back(run, described, rest | (described->writable & ~BIT(bit)));
		}
		expect_read_back(run, described, before);
	}
}

/* The bits of this register that could set a counter going while the kernel runs. */
static uint64_t starting_bits(struct run *run, reg_t reg)
{
	uint64_t bits = 0;

	for_each_bit(n, run->pmu->present) {
		struct knob knob = run->pmu->driver->knob(run->pmu, n, CONTROL_KERNEL);

		if (knob.reg == reg)
			bits |= knob.mask;
	}
	return bits;
}

/* Any value that leaves every counter blind to the kernel, so that none moves by itself. */
static void scramble(struct run *run, const struct pmu_register *described)
{
	uint64_t value = random_next(&run->random), now = pmu_get(run->pmu, described->reg);
	uint64_t free_bits = described->writable & ~starting_bits(run, described->reg);
	struct alias list[ALIAS_LIMIT];
	unsigned int count;

	if (described->role == ROLE_CONTROL) {
		struct knob event = { 0 };

		if (described->counter != SHARED)
			event = run->pmu->driver->knob(run->pmu, described->counter, CONTROL_EVENT);
		/* Under an inverted mask, or some odd events, counters move without any work. */
		if (described->counter != SHARED && event.reg == described->reg)
			free_bits &= event.mask;
		pmu_set(run->pmu, described->reg,
			now ^ ((value | (free_bits & -free_bits)) & free_bits));
		return;
	}
	blame(run, described);
	count = aliases_of(run, list);
	for (unsigned int i = 0; i < count; i++)
		if (list[i].write_bits)
			write_alias(run, &list[i], (value >> 2) + i);
}

/*
 * The counts get values of their own first. The shared enables change only while the events are
 * still plain ones, since a random event may ignore the filters.
 */
static bool can_scramble(const struct run *run, const struct pmu_register *described,
			 unsigned int round)
{
	if (!is_ours(run, described) || described->role == ROLE_COUNT)
		return is_ours(run, described);
	return described->role == ROLE_CONTROL && described->writable &&
	       (described->counter == SHARED ? round == 1 : round >= 2);
}

TEST(register, independent, .rule = "A write to one register changes no other",
     .topic = TOPIC_REGISTERS, .covers = "kind:B2", .needs = CAN_COUNT | CAN_STEP | CAN_FILTER)
{
	uint64_t before[REGISTER_LIMIT];

	for_each_bit(n, run->counters)
		if (use_counter(run, n))
			select_event(run, IN_USER);
	run->event = EVENT_COUNT;
	for (unsigned int round = 0; round < 4; round++) {
		for_each_described(written, run) {
			if (!can_scramble(run, written, round))
				continue;
			read_described(run, before);
			scramble(run, written);
			blame(run, written);
			for_each_described(other, run) {
				if (other->reg == written->reg || !is_ours(run, other))
					continue;
				detail(run, "a write at address 0x%lx; then a read at 0x%lx",
				       written->reg & REG_INDEX, other->reg & REG_INDEX);
				expect_bits(run, "a register that was not written",
					    pmu_get(run->pmu, other->reg) & steady_bits(run, other),
					    before[other - run->pmu->described] &
						    steady_bits(run, other));
			}
			if (written->counter == SHARED)
				pmu_set(run->pmu, written->reg,
					before[written - run->pmu->described]);
		}
	}
}
