/* An orthogonal array over GF(8): any two of its nine columns hold each pair of values once. */
#include "tests/support/crossing/design.h"

#define CHOICE_BITS	 3
#define FIELD_POLYNOMIAL 0xb /* x^3 + x + 1 */
#define EVENT_CHOICES	 (BITS(EVENT_CYCLES, EVENT_INSTRUCTIONS))

enum factor {
	FACTOR_COUNTER,
	FACTOR_EVENT,
	FACTOR_WAY,
	FACTOR_ABSENCE,
	FACTOR_CHANGE,
	FACTOR_CARRY_AND_ALIAS,
	FACTOR_TIMING,
	FACTOR_LEVELS,
	FACTOR_SOURCE_AND_COMPANY,
};

static unsigned int field_product(unsigned int a, unsigned int b)
{
	unsigned int product = 0;

	for (; b; b >>= 1) {
		product ^= b & 1 ? a : 0;
		a = a << 1 ^ (a << 1 & CROSSING_CHOICES ? FIELD_POLYNOMIAL : 0);
	}
	return product;
}

static unsigned int choice_of(const struct design *design, unsigned int number, enum factor factor)
{
	unsigned int low = number % CROSSING_CHOICES, high = number / CROSSING_CHOICES;
	unsigned int value = factor < CROSSING_CHOICES ? low ^ field_product(factor, high) : high;

	return (value ^ design->shuffle >> CHOICE_BITS * factor) % CROSSING_CHOICES;
}

static unsigned int nth_bit(uint64_t bits, unsigned int n)
{
	for (n %= MAX(count_bits(bits), 1U); n; n--)
		bits &= bits - 1;
	return lowest_bit(bits);
}

static bool is_general(const struct test_case *tc, unsigned int n)
{
	return tc->pmu->counter[n].events & BIT(EVENT_RAW);
}

bool design_next(struct test_case *tc, struct design *design, uint64_t *left)
{
	*design = (struct design){ .shuffle = (uint32_t)random_next(&tc->random) };
	for_each_bit(n, *left) {
		if (!(tc->pmu->counter[n].events & STEADY_EVENTS))
			*left &= ~BIT(n);
		else if (count_bits(design->counters) < CROSSING_CHOICES &&
			 is_general(tc, n) == is_general(tc, lowest_bit(*left)))
			design->counters |= BIT(n);
	}
	*left &= ~design->counters;
	return design->counters;
}

static bool choose_event(struct test_case *tc, bool silent, unsigned int choice,
			 struct trial *trial)
{
	uint64_t has = tc->pmu->counter[tc->counter].events;
	uint64_t plain = silent ? 0 : has & EVENT_CHOICES ?: has & STEADY_EVENTS;
	const struct modifier *modified[CROSSING_CHOICES];
	unsigned int count = 0;

	for_each_registered(modifier, modifiers)
		if (count < CROSSING_CHOICES && modifier->is_silent == silent &&
		    (has & BIT(modifier->event)) && modifier->applies(tc))
			modified[count++] = modifier;
	if (!plain && !count)
		return false;
	choice %= count_bits(plain) + count;
	trial->modifier = choice < count_bits(plain) ? NULL : modified[choice - count_bits(plain)];
	tc->event = trial->modifier ? trial->modifier->event : nth_bit(plain, choice);
	return true;
}

static enum stop_way choose_way(struct test_case *tc, const struct trial *trial,
				unsigned int choice)
{
	uint64_t ways = 0;

	for (enum stop_way way = 0; way < STOP_WAYS; way++)
		ways |= pause_is_possible(tc, way) ? BIT(way) : 0;
	/* No manual says whether an inverted condition holds at a level that is not counted. */
	if (trial->modifier)
		ways &= ~BIT(STOP_BY_FILTER);
	return nth_bit(ways, choice);
}

bool design_trial(struct test_case *tc, const struct design *design, unsigned int number,
		  struct trial *trial)
{
	/* Counts are exact only for user mode, and most effects need a carry after the pause. */
	static const uint8_t levels[] = { IN_USER, IN_USER, IN_USER,   IN_USER,
					  IN_USER, IN_USER, IN_KERNEL, IN_KERNEL | IN_USER };
	static const uint8_t timings[] = { TIMING_AFTER,  TIMING_AFTER,	  TIMING_AFTER,
					   TIMING_AFTER,  TIMING_AT_ONCE, TIMING_BEFORE,
					   TIMING_BEFORE, TIMING_MASKED };
	static const uint8_t carries[] = {
		CARRY_OUT,     CARRY_OUT,      CARRY_OUT, CARRY_INTO_31,
		CARRY_INTO_32, CARRY_INTO_TOP, CARRY_OUT, CARRY_INTO_32
	};
	unsigned int carry = choice_of(design, number, FACTOR_CARRY_AND_ALIAS);
	unsigned int filter = choice_of(design, number, FACTOR_LEVELS);
	unsigned int source = choice_of(design, number, FACTOR_SOURCE_AND_COMPANY);

	*trial = (struct trial){
		.levels = design->is_silent ? IN_USER : levels[filter],
		.absence = choice_of(design, number, FACTOR_ABSENCE) % ABSENCES,
		.change = choice_of(design, number, FACTOR_CHANGE),
		.carry = carries[carry],
		.timing = timings[choice_of(design, number, FACTOR_TIMING)],
		.source = source / 2,
		.alias = carry,
		.has_neighbour = source % 2,
		.is_varied = filter % 2,
	};
	tc->counter = nth_bit(design->counters, choice_of(design, number, FACTOR_COUNTER));
	if (!choose_event(tc, design->is_silent, choice_of(design, number, FACTOR_EVENT), trial))
		return false;
	trial->way = choose_way(tc, trial, choice_of(design, number, FACTOR_WAY));
	/* Without overflow flags, a handler needs the select to find its counter. */
	if (trial->way == STOP_BY_SELECT && trial->timing == TIMING_MASKED)
		trial->timing = TIMING_BEFORE;
	/*
	 * An idle time is there to outwait a hypervisor, and the SBI says when there is none. An
	 * emulator may poll all through it if the carry is one event away.
	 */
	if (trial->absence == ABSENT_IDLE && tc->pmu->driver->space == SPACE_SBI &&
	    !tc->pmu->in_guest &&
	    (trial->timing == TIMING_AT_ONCE ||
	     (trial->timing == TIMING_AFTER && !is_retired_event(tc))))
		trial->absence = ABSENT_HALTED;
	return true;
}
