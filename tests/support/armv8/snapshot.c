#include "tests/support/armv8/snapshot.h"

#include "tests/support/armv8/causes.h"

void armv8_fill_counters(struct test_case *tc)
{
	for_each_bit(n, tc->counters) {
		/* Bits 63 and 31 stay clear, so that no overflow is near. */
		uint64_t count = random_next(&tc->random) & ~(BIT(63) | BITS(31, 30));

		pmu_write(tc->pmu, PMEVTYPER_EL0(n),
			  type_of(tc, n, n % 2 ? BY_CYCLES : BY_INSTRUCTIONS));
		put_count(tc, n, count | BIT(32) | 1);
	}
}

struct register_dump *snapshot(struct test_case *tc)
{
	struct register_dump *dump = case_scratch(tc, sizeof(*dump));

	pmu_dump(tc->pmu, tc->counters, dump);
	return dump;
}

void snapshot_update(struct register_dump *dump, reg_t reg, uint64_t value)
{
	for (unsigned int i = 0; i < dump->count; i++)
		if (dump->line[i].desc->reg == reg)
			dump->line[i].value = value;
}

void armv8_expect_unchanged(struct test_case *tc, const struct register_dump *before)
{
	for (unsigned int i = 0; i < before->count; i++) {
		const struct reg_desc *desc = before->line[i].desc;
		uint64_t now = pmu_read(tc->pmu, desc->reg);
		const char *name = desc->name;

		if (now != before->line[i].value && desc->counter != SHARED) {
			name = desc->role == ROLE_COUNT ? "a counter's count" : "a counter's type";
			tc->counter = (uint8_t)desc->counter;
		}
		expect_bits(tc, name, now, before->line[i].value);
	}
}

void expect_reset(struct test_case *tc, reg_t reg, uint64_t value, uint64_t zeroed)
{
	armv8_fill_counters(tc);

	struct register_dump *expected = snapshot(tc);

	pmu_write(tc->pmu, reg, value);
	for_each_bit(n, zeroed)
		snapshot_update(expected, armv8_count_register(n), 0);
	armv8_expect_unchanged(tc, expected);
}
