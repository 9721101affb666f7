/* A counter's value, through each of its addresses. */
#include "tests/support/steps.h"

#define NEEDS (CAN_COUNT | CAN_STEP)
/* These have no 32-bit address. */
#define INTEL_FIXED_COUNTERS BITS(63, 32)

/* A walking one and a walking zero, then the values around the sign bit of a 32-bit write. */
static bool pattern(unsigned int index, unsigned int width, uint64_t *value)
{
	static const uint64_t edges[] = {
		0x7fffffff, 0xffffffff, 0x17fffffff, 0x180000000, 0x123456789abcdef0, UINT64_MAX, 0
	};

	if (index < 2 * width)
		*value = index % 2 ? ~BIT(index / 2) : BIT(index / 2);
	else if (index - 2 * width < ARRAY_SIZE(edges))
		*value = edges[index - 2 * width];
	else
		return false;
	*value &= low_bits(width);
	return true;
}

static void walk(struct test_case *tc, const struct alias *written, const struct alias *read,
		 unsigned int read_count)
{
	uint64_t value;

	for (unsigned int i = 0; pattern(i, tc->pmu->counter[tc->counter].width, &value); i++) {
		uint64_t expected;

		case_detail(tc, "0x%lx written to %s", value, written->name);
		expected = write_alias(tc, written, value);
		for (unsigned int r = 0; r < read_count; r++) {
			case_detail(tc, "0x%lx written to %s, read from %s", value, written->name,
				    read[r].name);
			expect_bits(tc, "the counter's value", read_alias(tc, &read[r]), expected);
		}
	}
}

TEST(register, width,
     .rule = "A counter keeps every written bit up to its advertised width (or as many as "
	     "its address accepts), and reads 0 above that width",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS,
     .covers = "kind:A3 kind:B4 peer:R5 peer:R8 peer:R9 peer:A8 peer:A19", .needs = NEEDS,
     .each_counter = true, .stage = STAGE_FOUNDATION)
{
	struct alias list[ALIAS_LIMIT];

	counter_aliases(tc, list);
	walk(tc, list, list, 1);
}

TEST(register, narrow_write,
     .rule = "A 32-bit counter address ignores the upper half of a write, and copies bit 31 up to "
	     "the counter's width",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS, .covers = "kind:B4 peer:R3 peer:R4",
     .pmus = "x86_64:intel", .needs = NEEDS, .each_counter = true,
     .except_counters = INTEL_FIXED_COUNTERS)
{
	struct alias list[ALIAS_LIMIT];
	unsigned int count = counter_aliases(tc, list), width = tc->pmu->counter[tc->counter].width;
	const struct alias *narrow = list;

	while (narrow < list + count && !narrow->extends_sign)
		narrow++;
	if (narrow == list + count)
		case_skip(tc, "the counter has no address that takes only 32 bits");
	walk(tc, narrow, list, 1);
	for (unsigned int bit = 32; bit < 64; bit++) {
		uint64_t value = BIT(bit) | (bit % 2 ? 0x80001234 : 0x1234);

		case_detail(tc, "0x%lx written to %s", value, narrow->name);
		expect_writable(tc, narrow->reg, value);
		expect_bits(tc, "the counter's value", read_value(tc),
			    reg_alias_result(narrow, width, value));
	}
}

TEST(register, aliases,
     .rule = "Every address of a counter reads the same value, whichever was written, and after "
	     "counting too",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS,
     .covers = "kind:B3 kind:B4 peer:R1 peer:R6 peer:R9 peer:C25 peer:C26", .needs = NEEDS,
     .after = "register.narrow_write", .each_counter = true)
{
	struct alias list[ALIAS_LIMIT];
	unsigned int count = counter_aliases(tc, list);

	for (unsigned int w = 0; w < count; w++)
		if (list[w].write_bits)
			walk(tc, &list[w], list, count);

	/*
	 * Each address gets a turn at being read first, since a read makes a hypervisor update its
	 * copy.
	 */
	select_event(tc, IN_USER);
	start_counter(tc);
	for (unsigned int first = 0; first < 2 * count; first++) {
		uint64_t value;

		do_job(tc, USER_JOB(few_loops(tc)));
		if (first >= count)
			stop_counter(tc);
		value = read_alias(tc, &list[first % count]);
		for (unsigned int r = 0; r < count; r++) {
			case_detail(tc, "after counting, %s compared with %s", list[r].name,
				    list[first % count].name);
			expect_bits(tc, "the counter's value", read_alias(tc, &list[r]), value);
		}
		start_counter(tc);
	}
}
