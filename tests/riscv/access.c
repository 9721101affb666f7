/* Which counter CSRs S-mode and U-mode may read and write. */
#include "tests/support/riscv/wrap.h"

#define ACCESS_TEST(area, id, ...) RISCV_TEST(area, id, .topic = TOPIC_PRIVILEGE, __VA_ARGS__)

#define ALL_ENABLES BITS(HPM_COUNTERS - 1, 0)

static void expect_read(struct test_case *tc, reg_t reg, enum trap expected)
{
	uint64_t value;

	expect_trap(tc, "the result of the read", pmu_try_read(tc->pmu, reg, &value), expected);
}

ACCESS_TEST(csr, read_only, .rule = "A write to cycle, instret or an hpmcounter is illegal",
	    .ground = GROUND_MANUAL, .covers = "kind:B6")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE)) {
		uint64_t csr = riscv_csr_of(tc->pmu, s->n) & CSR_NUMBER;

		subject_launch(tc, s, 0, 0);
		expect_trap(tc, "the result of CSRRW", pmu_try_write(tc->pmu, CSR(csr), 0),
			    TRAP_UNDEFINED);
		expect_trap(tc, "the result of CSRRS", pmu_try_write(tc->pmu, CSR_SET(csr), 1),
			    TRAP_UNDEFINED);
	}
}

/* CSRRS writes unless its source is x0, whatever the register holds. */
ACCESS_TEST(csr, write_of_no_bits,
	    .rule = "CSRRS or CSRRC on a counter is illegal even if the source register holds 0",
	    .ground = GROUND_MANUAL, .covers = "kind:B6", .manual = IN_ISA("Zicsr"),
	    .after = "csr.read_only")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE)) {
		uint64_t csr = riscv_csr_of(tc->pmu, s->n) & CSR_NUMBER;

		subject_launch(tc, s, 0, 0);
		expect_trap(tc, "the result of CSRRS", pmu_try_write(tc->pmu, CSR_SET(csr), 0),
			    TRAP_UNDEFINED);
		expect_trap(tc, "the result of CSRRC", pmu_try_write(tc->pmu, CSR_CLEAR(csr), 0),
			    TRAP_UNDEFINED);
	}
}

ACCESS_TEST(csr, machine_level, .rule = "S-mode cannot read M-mode's counters and their controls",
	    .ground = GROUND_MANUAL, .covers = "kind:H3")
{
	/* mcounteren, mcountinhibit, mcyclecfg, mhpmevent3, mcycle, minstret, mhpmcounter3 */
	static const uint16_t csrs[] = { 0x306, 0x320, 0x321, 0x323, 0xb00, 0xb02, 0xb03 };

	for (size_t i = 0; i < ARRAY_SIZE(csrs); i++) {
		case_detail(tc, "CSR %#x", csrs[i]);
		expect_read(tc, CSR(csrs[i]), TRAP_UNDEFINED);
	}
}

ACCESS_TEST(csr, high_halves,
	    .rule = "On RV64, reading cycleh, instreth or hpmcounter3h is illegal",
	    .ground = GROUND_MANUAL, .covers = "kind:B7")
{
	static const uint16_t csrs[] = { 0xc80, 0xc82, 0xc83 };

	for (size_t i = 0; i < ARRAY_SIZE(csrs); i++) {
		case_detail(tc, "CSR %#x", csrs[i]);
		expect_read(tc, CSR(csrs[i]), TRAP_UNDEFINED);
	}
}

ACCESS_TEST(csr, unconfigured, .rule = "S-mode can read cycle and instret without configuring them",
	    .ground = GROUND_NONE, .after = "of.shown")
{
	for_each_bit(n, BIT(CYCLE) | BIT(INSTRET)) {
		case_detail(tc, "%s", n == CYCLE ? "cycle" : "instret");
		expect_read(tc, HPMCOUNTER(n), TRAP_NONE);
	}
}

ACCESS_TEST(csr, scountovf,
	    .rule = "scountovf is read-only, has no bits but 31:3, and is closed to U-mode",
	    .ground = GROUND_MANUAL, .covers = "kind:B6")
{
	wrap_need_sscofpmf(tc);
	expect_bits(tc, "bits of scountovf that belong to no hpmcounter",
		    pmu_read(tc->pmu, SCOUNTOVF) & ~BITS(HPM_COUNTERS - 1, FIRST_PROGRAMMABLE), 0);
	expect_trap(tc, "the result of a write", pmu_try_write(tc->pmu, SCOUNTOVF, 0),
		    TRAP_UNDEFINED);
	pmu_write(tc->pmu, SCOUNTEREN, ALL_ENABLES);
	case_detail(tc, "from U-mode");
	expect_read(tc, AT_LEVEL(LEVEL_USER, SCOUNTOVF), TRAP_PROTECTION);
}

ACCESS_TEST(scounteren, width, .rule = "scounteren has 32 bits, and is closed to U-mode",
	    .ground = GROUND_MANUAL, .covers = "kind:B5")
{
	expect_read(tc, AT_LEVEL(LEVEL_USER, SCOUNTEREN), TRAP_PROTECTION);
	pmu_write(tc->pmu, SCOUNTEREN, UINT64_MAX);
	expect_bits(tc, "bits 63:32 of scounteren, after a write of all ones",
		    pmu_read(tc->pmu, SCOUNTEREN) & ~ALL_ENABLES, 0);
}

static void expect_denied(struct test_case *tc, unsigned int number)
{
	const uint64_t settings[] = { 0, ALL_ENABLES & ~BIT(number) };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		pmu_write(tc->pmu, SCOUNTEREN, settings[i]);
		case_detail(tc, "U-mode reads CSR %#x, with scounteren %#lx", 0xc00 + number,
			    settings[i]);
		expect_read(tc, AT_LEVEL(LEVEL_USER, HPMCOUNTER(number)), TRAP_PROTECTION);
	}
}

ACCESS_TEST(scounteren, denies,
	    .rule = "U-mode cannot read a counter whose bit of scounteren is clear",
	    .ground = GROUND_MANUAL, .covers = "kind:H3", .after = "privilege.user_read")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_CACHE)) {
		subject_launch(tc, s, 0, 0);
		expect_denied(tc, riscv_of(tc->pmu)->counter[s->n].number);
	}
}

ACCESS_TEST(scounteren, time, .rule = "U-mode cannot read time while scounteren.TM is clear",
	    .ground = GROUND_MANUAL, .covers = "kind:H3")
{
	expect_denied(tc, TIME);
}

ACCESS_TEST(scounteren, allows, .rule = "U-mode reads the count where its bit of scounteren is set",
	    .ground = GROUND_MANUAL, .covers = "kind:H3", .after = "start.value")
{
	bool tried = false;

	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE)) {
		uint64_t bit = BIT(riscv_of(tc->pmu)->counter[s->n].number), count;

		subject_launch(tc, s, 0, subject_mark(tc, s, 1));
		pmu_write(tc->pmu, SCOUNTEREN, bit);
		if (!(pmu_read(tc->pmu, SCOUNTEREN) & bit))
			continue;
		tried = true;
		expect_trap(tc, "the result of the read",
			    pmu_try_read(tc->pmu, AT_LEVEL(LEVEL_USER, riscv_csr_of(tc->pmu, s->n)),
					 &count),
			    TRAP_NONE);
		subject_expect_mark(tc, s, "the count that U-mode reads", count, 1);
	}
	if (!tried)
		case_skip(tc, "those bits of scounteren are fixed at 0");
}
