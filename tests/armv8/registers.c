/* The set and clear pairs, the PMSELR window, and bits that are read-only or reserved. */
#include "tests/armv8/causes.h"
#include "tests/armv8/snapshot.h"

static const struct pair {
	const char *name;
	reg_t set, clear;
} pairs[] = {
	{ "PMCNTEN", PMCNTENSET_EL0, PMCNTENCLR_EL0 },
	{ "PMINTEN", PMINTENSET_EL1, PMINTENCLR_EL1 },
	{ "PMOVS", PMOVSSET_EL0, PMOVSCLR_EL0 },
};

/* `held` is what each pair must hold. Only the bits of `seen` are compared. */
static void write_pair(struct run *run, size_t which, bool sets, uint64_t bits, uint64_t *held,
		       uint64_t seen)
{
	detail(run, "after writing %#lx to %s%s, which held %#lx", bits, pairs[which].name,
	       sets ? "SET" : "CLR", held[which]);
	put(run, sets ? pairs[which].set : pairs[which].clear, bits);
	held[which] = (sets ? held[which] | bits : held[which] & ~bits) & run->pmu->present;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		expect_bits(run, pairs[i].name, get(run, pairs[i].set) & seen, held[i] & seen);
	expect_bits(run, "the same, read through the clear register",
		    get(run, pairs[which].clear) & seen, held[which] & seen);
}

ARMV8_TEST(masks, set_and_clear,
	   .rule = "A set or clear register acts on the ones written, and both read the same",
	   .topic = TOPIC_REGISTERS, .covers = "kind:B9 peer:A10 peer:A11 peer:A12")
{
	uint64_t present = run->pmu->present, held[ARRAY_SIZE(pairs)] = { 0 };

	need_whole_pmu(run);
	put_bits(run, PMCR_EL0, PMCR_E, 0);
	/* The second round has the other pairs full. */
	for (size_t round = 0; round < 2 * ARRAY_SIZE(pairs); round++) {
		size_t which = round % ARRAY_SIZE(pairs);

		for (unsigned int full = 0; full < 2; full++) {
			write_pair(run, which, full, LOW_HALF, held, present);
			write_pair(run, which, true, 0, held, present);
			write_pair(run, which, false, 0, held, present);
			for_each_bit(n, present) {
				write_pair(run, which, !full, BIT(n), held, present);
				write_pair(run, which, !full, BIT(n), held, present);
				write_pair(run, which, full, BIT(n), held, present);
			}
		}
	}
	for (unsigned int step = 0; step < 32; step++)
		write_pair(run, step % ARRAY_SIZE(pairs), step % 2,
			   random_next(&run->random) & present, held, present);
}

ARMV8_TEST(masks, missing_counters,
	   .rule = "In the set and clear registers, the bits of counters past PMCR.N stay 0",
	   .topic = TOPIC_REGISTERS, .covers = "kind:A2 kind:B9 peer:A4 peer:A13",
	   .after = "masks.set_and_clear")
{
	uint64_t held[ARRAY_SIZE(pairs)] = { 0 };

	need_whole_pmu(run);
	put_bits(run, PMCR_EL0, PMCR_E, 0);
	for (size_t which = 0; which < ARRAY_SIZE(pairs); which++) {
		for_each_bit(n, LOW_HALF & ~run->pmu->present)
			write_pair(run, which, true, BIT(n), held, LOW_HALF);
		write_pair(run, which, true, LOW_HALF, held, LOW_HALF);
		write_pair(run, which, false, ~run->pmu->present & LOW_HALF, held, LOW_HALF);
	}
}

/* Writes by each name, and reads by each. Nothing else may change. */
static void compare_names(struct run *run, const char *what, reg_t direct, reg_t selected,
			  uint64_t value, uint64_t mask)
{
	struct register_dump *expected = snapshot(run);

	for (unsigned int step = 0; step < 4; step++, value = ~value) {
		bool through_window = step == 1 || step == 2;

		detail(run, "%s written %s", what, through_window ? "through PMSELR" : "directly");
		put(run, through_window ? selected : direct, value & mask);
		expect_bits(run, "the value read through PMSELR", get(run, selected), value & mask);
		snapshot_update(expected, direct, value & mask);
		armv8_expect_unchanged(run, expected);
	}
}

ARMV8_TEST(pmselr, window,
	   .rule = "PMXEVTYPER and PMXEVCNTR are the type and the count that PMSELR selects",
	   .topic = TOPIC_REGISTERS, .covers = "kind:B3 peer:A9", .each_counter = true)
{
	unsigned int n = run->counter;
	uint64_t filter =
		PMEVTYPER_P | PMEVTYPER_U | (armv8_of(run->pmu)->at_el2 ? PMEVTYPER_NSH : 0);

	need_whole_pmu(run);
	armv8_fill_counters(run);
	put(run, PMSELR_EL0, random_bit(&run->random, run->counters));
	get(run, PMXEVTYPER_EL0);
	put(run, PMSELR_EL0, n);
	expect_equal(run, "PMSELR.SEL", get(run, PMSELR_EL0) & PMSELR_SEL, n);
	compare_names(run, "type", PMEVTYPER_EL0(n), PMXEVTYPER_EL0, random_next(&run->random),
		      filter | (n == CYCLE_COUNTER ? 0 : ARMV8_COMMON_EVENTS - 1));
	if (n != CYCLE_COUNTER)
		compare_names(run, "count", PMEVCNTR_EL0(n), PMXEVCNTR_EL0,
			      random_next(&run->random), width_mask(run, n));
}

/* With the kernel's own work counted, only a read that catches up sees the latest events. */
static void expect_live_window(struct run *run, unsigned int n)
{
	detail(run, "while it counts the kernel's cycles");
	put(run, PMXEVTYPER_EL0, kernel_type_of(run, n, BY_CYCLES));
	put(run, PMXEVCNTR_EL0, 0);

	uint64_t before = get_count(run, n);

	do_job(run, KERNEL_JOB(SHORT_LOOPS));
	expect_at_least(run, "PMXEVCNTR after more work", get(run, PMXEVCNTR_EL0), before + 1);
}

ARMV8_TEST(
	pmselr, running,
	.rule = "A write through PMSELR acts at once on a running counter, and a read is current",
	.topic = TOPIC_REGISTERS, .covers = "kind:B3 kind:C5 kind:C6 peer:A9", .each_counter = true,
	.after = "pmselr.window,swinc.exact")
{
	unsigned int n = run->counter;

	put(run, PMSELR_EL0, n);
	start_source(run, n, BY_CYCLES, 0);
	for_each_bit(source, sources_of(run, n)) {
		uint64_t value = random_below(&run->random, BIT(24));

		detail(run, "switched to %s", source_names[source]);
		put(run, PMXEVTYPER_EL0, type_of(run, n, source));
		expect_counting(run, n, source, true);
		if (n != CYCLE_COUNTER) {
			put(run, PMXEVCNTR_EL0, value);
			expect_bits(run, "the count just written", get_count(run, n), value);
			cause(run, source);
			value = get(run, PMXEVCNTR_EL0);
			expect_bits(run, "PMXEVCNTR after counting", value, get_count(run, n));
		}
		if (source != BY_INCREMENT) {
			put_bits(run, PMXEVTYPER_EL0, PMEVTYPER_U, PMEVTYPER_U);
			expect_counting(run, n, source, false);
		}
	}
	if (n != CYCLE_COUNTER && (sources_of(run, n) & BIT(BY_CYCLES)))
		expect_live_window(run, n);
}

ARMV8_TEST(pmcr, read_only,
	   .rule = "A write changes neither PMCR's identity and N, nor PMCEID, nor the ID register",
	   .topic = TOPIC_REGISTERS, .covers = "kind:B6 peer:A16")
{
	static const reg_t constants[] = { PMCEID0_EL0, PMCEID1_EL0, ID_AA64DFR0_EL1 };
	uint64_t pmcr = get(run, PMCR_EL0);
	/* With an implementer of 0, IDCODE is RES0, which may keep a write. */
	uint64_t fixed = PMCR_IDENTITY & ~(pmcr & PMCR_IMP ? 0 : PMCR_IDCODE);

	for_each_bit(bit, fixed) {
		detail(run, "after a write that changes bit %u", bit);
		put(run, PMCR_EL0, pmcr ^ BIT(bit));
		expect_bits(run, "PMCR_EL0", get(run, PMCR_EL0), pmcr);
	}
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		uint64_t value = get(run, constants[i]);

		detail(run, "%s", i < 2 ? "PMCEID" : "ID_AA64DFR0_EL1");
		expect_that(run, "a write traps", pmu_set(run->pmu, constants[i], ~value));
		expect_bits(run, "the register after a write", get(run, constants[i]), value);
	}
}

/* A RES0 bit may keep what was written, so it is not read. */
static void try_reserved(struct run *run, const char *name, reg_t reg, uint64_t reserved,
			 uint64_t value)
{
	const struct register_dump *before = snapshot(run);

	for_each_bit(bit, reserved) {
		detail(run, "bit %u of %s", bit, name);
		put(run, reg, value | BIT(bit));
		if (reg != PMSWINC_EL0)
			expect_bits(run, "its other bits", get(run, reg) & ~reserved,
				    value & ~reserved);
	}
	detail(run, "after the reserved bits of %s", name);
	put(run, reg, value);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (reg == pairs[i].set)
			put(run, pairs[i].clear, reserved);
	armv8_expect_unchanged(run, before);
}

/* Only bits that are reserved up to PMUv3p9. */
ARMV8_TEST(pmcr, reserved_bits,
	   .rule = "Writing a reserved bit does not trap, and changes no defined bit",
	   .topic = TOPIC_REGISTERS, .covers = "kind:B5",
	   .after = "masks.set_and_clear,masks.missing_counters")
{
	need_whole_pmu(run);
	armv8_fill_counters(run);
	try_reserved(run, "PMCR_EL0", PMCR_EL0, BITS(63, 33) | BIT(10) | BIT(8),
		     get(run, PMCR_EL0));
	try_reserved(run, "PMSELR_EL0", PMSELR_EL0, BITS(63, 5), 0);
	try_reserved(run, "PMUSERENR_EL0", PMUSERENR_EL0, BITS(63, 7), 0);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		try_reserved(run, pairs[i].name, pairs[i].set, BITS(63, 33), 0);
	for_each_bit(n, run->counters)
		try_reserved(run, "a counter's type", PMEVTYPER_EL0(n), BITS(19, 16) | BITS(53, 44),
			     get(run, PMEVTYPER_EL0(n)));
	for_each_bit(n, run->counters)
		start_source(run, n, n == CYCLE_COUNTER ? BY_CYCLES : BY_INCREMENT, 0);
	try_reserved(run, "PMSWINC_EL0", PMSWINC_EL0, BITS(63, 31), 0);
}

ARMV8_TEST(access, firmware_call,
	   .rule = "A call to firmware or a hypervisor leaves every PMU register as it was",
	   .topic = TOPIC_REGISTERS, .covers = "peer:A18")
{
	need_whole_pmu(run);
	armv8_fill_counters(run);
	put(run, PMCNTENSET_EL0, run->counters);
	put(run, PMINTENSET_EL1, run->counters & random_next(&run->random));
	put(run, PMOVSSET_EL0, run->counters & random_next(&run->random));
	put(run, PMSELR_EL0, CYCLE_COUNTER);
	put(run, PMUSERENR_EL0, PMUSERENR_SW);

	const struct register_dump *before = snapshot(run);

	for_each_registered(work, workloads) {
		if (!(work->traits & WORK_INTERCEPTED) || !workload_available(work))
			continue;
		detail(run, "after %s", work->name);
		do_job(run, JOB(*work, 2, LEVEL_KERNEL));
		armv8_expect_unchanged(run, before);
	}
}
