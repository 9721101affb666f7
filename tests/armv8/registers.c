/* The set and clear pairs, the PMSELR window, and bits that are read-only or reserved. */
#include "tests/support/armv8/counters.h"
#include "tests/support/armv8/sources.h"
#include "tests/support/pause.h"

static const struct pair {
	const char *name;
	reg_t set, clear;
} pairs[] = {
	{ "PMCNTEN", PMCNTENSET_EL0, PMCNTENCLR_EL0 },
	{ "PMINTEN", PMINTENSET_EL1, PMINTENCLR_EL1 },
	{ "PMOVS", PMOVSSET_EL0, PMOVSCLR_EL0 },
};

/* `held` tracks the value that each pair must have. Only the bits in `seen` are compared. */
static void write_pair(struct test_case *tc, size_t which, bool sets, uint64_t bits, uint64_t *held,
		       uint64_t seen)
{
	case_detail(tc, "after writing %#lx to %s%s, which held %#lx", bits, pairs[which].name,
		    sets ? "SET" : "CLR", held[which]);
	pmu_write(tc->pmu, sets ? pairs[which].set : pairs[which].clear, bits);
	held[which] = (sets ? held[which] | bits : held[which] & ~bits) & tc->pmu->present;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		expect_bits(tc, pairs[i].name, pmu_read(tc->pmu, pairs[i].set) & seen,
			    held[i] & seen);
	expect_bits(tc, "the value of the clear register, which must equal the set register's",
		    pmu_read(tc->pmu, pairs[which].clear) & seen, held[which] & seen);
}

ARMV8_TEST(masks, set_and_clear,
	   .rule = "A write to PMCNTEN, PMINTEN or PMOVS sets or clears exactly the bits "
		   "written as 1, and each set register reads the same as its clear register",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL,
	   .covers = "kind:B9 peer:A10 peer:A11 peer:A12")
{
	uint64_t present = tc->pmu->present, held[ARRAY_SIZE(pairs)] = { 0 };

	need_whole_pmu(tc);
	armv8_write_bits(tc, PMCR_EL0, PMCR_E, 0);
	/* On the second pass over the pairs, the other pairs have all their bits set. */
	for (size_t pass = 0; pass < 2 * ARRAY_SIZE(pairs); pass++) {
		size_t which = pass % ARRAY_SIZE(pairs);

		for (unsigned int full = 0; full < 2; full++) {
			write_pair(tc, which, full, LOW_HALF, held, present);
			write_pair(tc, which, true, 0, held, present);
			write_pair(tc, which, false, 0, held, present);
			for_each_bit(n, present) {
				write_pair(tc, which, !full, BIT(n), held, present);
				write_pair(tc, which, !full, BIT(n), held, present);
				write_pair(tc, which, full, BIT(n), held, present);
			}
		}
	}
	for (unsigned int step = 0; step < 32; step++)
		write_pair(tc, step % ARRAY_SIZE(pairs), step % 2,
			   random_next(&tc->random) & present, held, present);
}

ARMV8_TEST(masks, missing_counters,
	   .rule = "In the set and clear registers, the bits of counters past PMCR.N stay 0",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL,
	   .covers = "kind:A2 kind:B9 peer:A4 peer:A13", .after = "masks.set_and_clear")
{
	uint64_t held[ARRAY_SIZE(pairs)] = { 0 };

	need_whole_pmu(tc);
	armv8_write_bits(tc, PMCR_EL0, PMCR_E, 0);
	for (size_t which = 0; which < ARRAY_SIZE(pairs); which++) {
		for_each_bit(n, LOW_HALF & ~tc->pmu->present)
			write_pair(tc, which, true, BIT(n), held, LOW_HALF);
		write_pair(tc, which, true, LOW_HALF, held, LOW_HALF);
		write_pair(tc, which, false, ~tc->pmu->present & LOW_HALF, held, LOW_HALF);
	}
}

/* Writes directly and through PMSELR, and reads both ways. No other register may change. */
static void compare_names(struct test_case *tc, const char *what, reg_t direct, reg_t selected,
			  uint64_t value, uint64_t mask)
{
	struct reg_snapshot expected;

	reg_snapshot_take(tc, &expected);
	for (unsigned int step = 0; step < 4; step++, value = ~value) {
		bool through_window = step == 1 || step == 2;

		case_detail(tc, "the counter's %s was written %s", what,
			    through_window ? "through PMSELR" : "directly");
		pmu_write(tc->pmu, through_window ? selected : direct, value & mask);
		expect_bits(tc, "the value read through PMSELR", pmu_read(tc->pmu, selected),
			    value & mask);
		reg_snapshot_set(tc, &expected, direct, value & mask);
		expect_registers_kept(tc, &expected);
	}
}

ARMV8_TEST(pmselr, window,
	   .rule = "PMXEVTYPER and PMXEVCNTR access the PMEVTYPER and PMEVCNTR of the "
		   "counter that PMSELR selects",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL, .covers = "kind:B3 peer:A9",
	   .each_counter = true)
{
	unsigned int n = tc->counter;
	uint64_t filter =
		PMEVTYPER_P | PMEVTYPER_U | (armv8_of(tc->pmu)->at_el2 ? PMEVTYPER_NSH : 0);

	need_whole_pmu(tc);
	armv8_fill_counters(tc);
	pmu_write(tc->pmu, PMSELR_EL0, random_bit(&tc->random, tc->counters));
	pmu_read(tc->pmu, PMXEVTYPER_EL0);
	pmu_write(tc->pmu, PMSELR_EL0, n);
	expect_equal(tc, "PMSELR.SEL", pmu_read(tc->pmu, PMSELR_EL0) & PMSELR_SEL, n);
	compare_names(tc, "type", PMEVTYPER_EL0(n), PMXEVTYPER_EL0, random_next(&tc->random),
		      filter | (n == CYCLE_COUNTER ? 0 : ARMV8_COMMON_EVENTS - 1));
	if (n != CYCLE_COUNTER)
		compare_names(tc, "count", PMEVCNTR_EL0(n), PMXEVCNTR_EL0, random_next(&tc->random),
			      counter_mask(tc, n));
}

/* The kernel's own work is counted, so a stale copy of the count would miss the latest events. */
static void expect_live_window(struct test_case *tc, unsigned int n)
{
	case_detail(tc, "while it counts the kernel's cycles");
	pmu_write(tc->pmu, PMXEVTYPER_EL0, armv8_kernel_type_for(tc, n, BY_CYCLES));
	pmu_write(tc->pmu, PMXEVCNTR_EL0, 0);

	uint64_t before = read_value_of(tc, n);

	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_at_least(tc, "PMXEVCNTR after more work", pmu_read(tc->pmu, PMXEVCNTR_EL0),
			before + 1);
}

ARMV8_TEST(
	pmselr, running,
	.rule = "A write through PMSELR acts at once on a running counter, and a read is current",
	.topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL,
	.covers = "kind:B3 kind:C5 kind:C6 peer:A9", .each_counter = true,
	.after = "pmselr.window,swinc.exact")
{
	unsigned int n = tc->counter;

	pmu_write(tc->pmu, PMSELR_EL0, n);
	armv8_start_source(tc, n, BY_CYCLES, 0);
	for_each_bit(source, armv8_sources_of(tc, n)) {
		uint64_t value = random_below(&tc->random, BIT(24));

		case_detail(tc, "after PMXEVTYPER was switched to %s", armv8_source_names[source]);
		pmu_write(tc->pmu, PMXEVTYPER_EL0, armv8_type_for(tc, n, source));
		expect_counting(tc, n, source, true);
		if (n != CYCLE_COUNTER) {
			pmu_write(tc->pmu, PMXEVCNTR_EL0, value);
			expect_bits(tc, "PMEVCNTR_EL0 after a write to PMXEVCNTR_EL0",
				    read_value_of(tc, n), value);
			armv8_cause_events(tc, source);
			value = pmu_read(tc->pmu, PMXEVCNTR_EL0);
			expect_bits(tc, "PMXEVCNTR_EL0 after counting, against PMEVCNTR_EL0", value,
				    read_value_of(tc, n));
		}
		if (source != BY_INCREMENT) {
			armv8_write_bits(tc, PMXEVTYPER_EL0, PMEVTYPER_U, PMEVTYPER_U);
			expect_counting(tc, n, source, false);
		}
	}
	if (n != CYCLE_COUNTER && (armv8_sources_of(tc, n) & BIT(BY_CYCLES)))
		expect_live_window(tc, n);
}

ARMV8_TEST(pmcr, read_only,
	   .rule = "Writes do not change PMCR.IMP, PMCR.IDCODE, PMCR.N, PMCEID or ID_AA64DFR0_EL1",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL, .covers = "kind:B6 peer:A16")
{
	static const reg_t constants[] = { PMCEID0_EL0, PMCEID1_EL0, ID_AA64DFR0_EL1 };
	uint64_t pmcr = pmu_read(tc->pmu, PMCR_EL0);
	/* With an implementer of 0, IDCODE is RES0, which may keep a write. */
	uint64_t fixed = PMCR_IDENTITY & ~(pmcr & PMCR_IMP ? 0 : PMCR_IDCODE);

	for_each_bit(bit, fixed) {
		case_detail(tc, "after a write that changes bit %u", bit);
		pmu_write(tc->pmu, PMCR_EL0, pmcr ^ BIT(bit));
		expect_bits(tc, "PMCR_EL0", pmu_read(tc->pmu, PMCR_EL0), pmcr);
	}
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		uint64_t value = pmu_read(tc->pmu, constants[i]);

		case_detail(tc, "%s", i < 2 ? "PMCEID" : "ID_AA64DFR0_EL1");
		expect_that(tc, "a write to this read-only register traps",
			    pmu_try_write(tc->pmu, constants[i], ~value) != TRAP_NONE);
		expect_bits(tc, "the register after a write", pmu_read(tc->pmu, constants[i]),
			    value);
	}
}

/* A RES0 bit may keep what was written, so it is not read. */
static void try_reserved(struct test_case *tc, const char *name, reg_t reg, uint64_t reserved,
			 uint64_t value)
{
	struct reg_snapshot before;

	reg_snapshot_take(tc, &before);
	for_each_bit(bit, reserved) {
		case_detail(tc, "a write of reserved bit %u of %s", bit, name);
		expect_writable(tc, reg, value | BIT(bit));
		if (reg != PMSWINC_EL0)
			expect_bits(tc, "the register's defined bits",
				    pmu_read(tc->pmu, reg) & ~reserved, value & ~reserved);
	}
	case_detail(tc, "after writes to the reserved bits of %s", name);
	pmu_write(tc->pmu, reg, value);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (reg == pairs[i].set)
			pmu_write(tc->pmu, pairs[i].clear, reserved);
	expect_registers_kept(tc, &before);
}

/* Only bits that are reserved up to PMUv3p9. */
ARMV8_TEST(pmcr, reserved_bits,
	   .rule = "Writing a reserved bit does not trap, and changes no defined bit",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL, .covers = "kind:B5",
	   .after = "masks.set_and_clear,masks.missing_counters")
{
	need_whole_pmu(tc);
	armv8_fill_counters(tc);
	try_reserved(tc, "PMCR_EL0", PMCR_EL0, BITS(63, 33) | BIT(10) | BIT(8),
		     pmu_read(tc->pmu, PMCR_EL0));
	try_reserved(tc, "PMSELR_EL0", PMSELR_EL0, BITS(63, 5), 0);
	try_reserved(tc, "PMUSERENR_EL0", PMUSERENR_EL0, BITS(63, 7), 0);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		try_reserved(tc, pairs[i].name, pairs[i].set, BITS(63, 33), 0);
	for_each_bit(n, tc->counters)
		try_reserved(tc, "PMEVTYPER_EL0", PMEVTYPER_EL0(n), BITS(19, 16) | BITS(53, 44),
			     pmu_read(tc->pmu, PMEVTYPER_EL0(n)));
	for_each_bit(n, tc->counters)
		armv8_start_source(tc, n, n == CYCLE_COUNTER ? BY_CYCLES : BY_INCREMENT, 0);
	try_reserved(tc, "PMSWINC_EL0", PMSWINC_EL0, BITS(63, 31), 0);
}

ARMV8_TEST(access, firmware_call,
	   .rule = "A call to firmware or a hypervisor leaves every PMU register as it was",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_PEER, .peer = "TF-A tests, PMUv3",
	   .covers = "peer:A18", .after = "cross.settings")
{
	struct reg_snapshot before;

	need_whole_pmu(tc);
	armv8_fill_counters(tc);
	pmu_write(tc->pmu, PMCNTENSET_EL0, tc->counters);
	pmu_write(tc->pmu, PMINTENSET_EL1, tc->counters & random_next(&tc->random));
	pmu_write(tc->pmu, PMOVSSET_EL0, tc->counters & random_next(&tc->random));
	pmu_write(tc->pmu, PMSELR_EL0, CYCLE_COUNTER);
	pmu_write(tc->pmu, PMUSERENR_EL0, PMUSERENR_SW);
	reg_snapshot_take(tc, &before);
	for_each_registered(work, workloads) {
		if (!(work->traits & WORK_INTERCEPTED) || !workload_available(work))
			continue;
		case_detail(tc, "after %s", work->name);
		do_job(tc, JOB(*work, 2, LEVEL_KERNEL));
		expect_registers_kept(tc, &before);
	}
	absence_pass(tc, ABSENT_IDLE, 1);
	case_detail(tc, "after an idle time, which a hypervisor intercepts too");
	expect_registers_kept(tc, &before);
}
