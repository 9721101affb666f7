#include "tests/armv8/snapshot.h"

#include "tests/armv8/causes.h"

void armv8_fill_counters(struct run *run)
{
	for_each_bit(n, run->counters) {
		/* Bits 63 and 31 stay clear, so that no overflow is near. */
		uint64_t count = random_next(&run->random) & ~(BIT(63) | BITS(31, 30));

		put(run, PMEVTYPER_EL0(n), type_of(run, n, n % 2 ? BY_CYCLES : BY_INSTRUCTIONS));
		put_count(run, n, count | BIT(32) | 1);
	}
}

struct register_dump *snapshot(struct run *run)
{
	struct register_dump *dump = run_scratch(run, sizeof(*dump));

	pmu_dump(run->pmu, run->counters, dump);
	return dump;
}

void snapshot_update(struct register_dump *dump, reg_t reg, uint64_t value)
{
	for (unsigned int i = 0; i < dump->count; i++)
		if (dump->line[i].described->reg == reg)
			dump->line[i].value = value;
}

void armv8_expect_unchanged(struct run *run, const struct register_dump *before)
{
	for (unsigned int i = 0; i < before->count; i++) {
		const struct pmu_register *described = before->line[i].described;
		uint64_t now = get(run, described->reg);
		const char *name = described->name;

		if (now == before->line[i].value)
			continue;
		if (described->counter != SHARED) {
			name = described->role == ROLE_COUNT ? "a counter's count"
							     : "a counter's type";
			run->counter = (uint8_t)described->counter;
		}
		expect_bits(run, name, now, before->line[i].value);
	}
}

void expect_reset(struct run *run, reg_t reg, uint64_t value, uint64_t zeroed)
{
	armv8_fill_counters(run);

	struct register_dump *expected = snapshot(run);

	put(run, reg, value);
	for_each_bit(n, zeroed)
		snapshot_update(expected, armv8_count_register(n), 0);
	armv8_expect_unchanged(run, expected);
}
