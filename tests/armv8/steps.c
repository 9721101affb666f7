#include "tests/armv8/steps.h"

#define SOURCE_LOOPS 50
/* Far above any burst, even one during which the host looks away; far below a lost carry. */
#define LARGEST_GAIN (BIT(32) - BIT(28))

const char *const source_names[SOURCE_COUNT] = { "software increments", "instructions", "cycles" };

static const enum armv8_event source_codes[SOURCE_COUNT] = { ARMV8_SW_INCR, ARMV8_INST_RETIRED,
							     ARMV8_CPU_CYCLES };

uint64_t get(struct run *run, reg_t reg)
{
	struct regs *regs = run->pmu->regs;
	uint64_t value;

	expect_trap(run, "reading a PMU register", regs->read(regs, reg, &value), TRAP_NONE);
	return value;
}

void put(struct run *run, reg_t reg, uint64_t value)
{
	expect_trap(run, "writing a PMU register", pmu_set(run->pmu, reg, value), TRAP_NONE);
}

void put_bits(struct run *run, reg_t reg, uint64_t mask, uint64_t bits)
{
	put(run, reg, (get(run, reg) & ~mask) | (bits & mask));
}

void flip_bits(struct run *run, reg_t reg, uint64_t mask)
{
	put(run, reg, get(run, reg) ^ mask);
}

uint64_t get_count(struct run *run, unsigned int n)
{
	return get(run, armv8_count_register(n));
}

void put_count(struct run *run, unsigned int n, uint64_t value)
{
	put(run, armv8_count_register(n), value & width_mask(run, n));
}

uint64_t get_flags(struct run *run)
{
	return get(run, PMOVSSET_EL0) & ~run->pmu->held;
}

uint64_t event_counters(const struct run *run)
{
	return run->counters & ~CYCLES_BIT;
}

uint64_t width_mask(const struct run *run, unsigned int n)
{
	return low_bits(run->pmu->counter[n].width);
}

uint64_t width_modes(const struct run *run)
{
	const struct armv8 *arm = armv8_of(run->pmu);

	return (arm->has_aarch32 ? PMCR_LC : 0) | (arm->revision >= 5 ? PMCR_LP : 0);
}

const char *level_name(const struct run *run, enum level level)
{
	if (level == LEVEL_USER)
		return "EL0";
	return level == LEVEL_KERNEL && armv8_of(run->pmu)->at_el2 ? "EL2" : "EL1";
}

void need_whole_pmu(struct run *run)
{
	if (run->pmu->held)
		skip(run, "it would disturb the counters that firmware holds");
}

void need_event_counter(struct run *run)
{
	if (!event_counters(run))
		skip(run, "it needs an event counter");
}

void need_increments(struct run *run)
{
	need_event_counter(run);
	if (!armv8_has_event(run->pmu, ARMV8_SW_INCR))
		skip(run, "PMCEID lists no SW_INCR");
}

uint64_t sources_of(const struct run *run, unsigned int n)
{
	uint64_t sources = 0;

	if (n == CYCLE_COUNTER)
		return BIT(BY_CYCLES);
	for (enum source source = 0; source < SOURCE_COUNT; source++)
		if (armv8_has_event(run->pmu, source_codes[source]))
			sources |= BIT(source);
	return sources;
}

uint64_t type_of(const struct run *run, unsigned int n, enum source source)
{
	return armv8_filter(run->pmu, source == BY_INCREMENT ? IN_KERNEL : IN_USER) |
	       (n == CYCLE_COUNTER ? 0 : source_codes[source]);
}

uint64_t kernel_type_of(const struct run *run, unsigned int n, enum source source)
{
	return armv8_filter(run->pmu, IN_KERNEL) | (type_of(run, n, source) & PMEVTYPER_EVENT);
}

void start_source(struct run *run, unsigned int n, enum source source, uint64_t count)
{
	put(run, PMEVTYPER_EL0(n), type_of(run, n, source));
	put_count(run, n, count);
	put(run, PMCNTENSET_EL0, BIT(n));
}

void cause(struct run *run, enum source source)
{
	if (source != BY_INCREMENT) {
		do_job(run, USER_JOB(SOURCE_LOOPS));
		return;
	}
	for (uint64_t i = 0; i < BURST; i++)
		put(run, PMSWINC_EL0, event_counters(run));
}

void expect_gain(struct run *run, unsigned int n, enum source source, uint64_t before, bool gains)
{
	uint64_t count = get_count(run, n), gained = (count - before) & width_mask(run, n);

	expect_bits(run, "bits above the counter's width", count & ~width_mask(run, n), 0);
	if (!gains)
		expect_equal(run, "events gained by a counter that must stand still", gained, 0);
	else if (source == BY_INCREMENT)
		expect_equal(run, "increments gained", gained, BURST);
	else
		expect_between(run, "events gained", gained, BURST, LARGEST_GAIN);
}

void expect_counting(struct run *run, unsigned int n, enum source source, bool counts)
{
	uint64_t before = get_count(run, n);

	cause(run, source);
	expect_gain(run, n, source, before, counts);
}

uint64_t near_carry(unsigned int width, uint64_t upper)
{
	return (upper & ~low_bits(width)) | (-(BURST / 2) & low_bits(width));
}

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
