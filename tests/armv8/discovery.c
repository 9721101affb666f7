/* What the ID registers, PMCEID and firmware say of the PMU. */
#include "tests/support/armv8/counters.h"

static const struct {
	const char *name;
	reg_t reg;
} other_names[] = {
	{ "PMCNTENCLR_EL0", PMCNTENCLR_EL0 },
	{ "PMINTENCLR_EL1", PMINTENCLR_EL1 },
	{ "PMOVSCLR_EL0", PMOVSCLR_EL0 },
};

static uint64_t value_at_entry(const struct test_case *tc, reg_t reg)
{
	const struct reg_desc *desc = reg_desc_at(tc, reg);

	return desc ? desc->entry : 0;
}

ARMV8_TEST(access, present,
	   .rule = "If ID_AA64DFR0_EL1 advertises a PMU, PMCR_EL0 can be written without an "
		   "exception, and keeps its E bit",
	   .topic = TOPIC_DISCOVERY, .ground = GROUND_MANUAL, .covers = "kind:A7 peer:A1",
	   .stage = STAGE_FOUNDATION, .finds_dead = true)
{
	need_whole_pmu(tc);
	case_detail(tc, "a CPU without a PMU raises an exception for PMCR_EL0");
	expect_writable(tc, PMCR_EL0, PMCR_E | PMCR_LC);
	case_detail(tc, "a hypervisor that has switched the PMU off reads PMCR_EL0 as 0");
	expect_bits(tc, "PMCR.E after it was set", pmu_read(tc->pmu, PMCR_EL0) & PMCR_E, PMCR_E);
}

ARMV8_TEST(access, untrapped,
	   .rule = "Firmware lets the kernel read and write every PMU register, on every CPU",
	   .topic = TOPIC_PRIVILEGE, .ground = GROUND_GROSS, .covers = "kind:H5")
{
	for_each_reg_desc(desc, tc) {
		if (!reg_desc_is_usable(tc, desc))
			continue;
		case_detail(tc, desc->name, desc->index);

		uint64_t value = pmu_read(tc->pmu, desc->reg);

		if (desc->role != ROLE_IDENTITY)
			expect_writable(tc, desc->reg, value);
	}
	for (size_t i = 0; i < ARRAY_SIZE(other_names); i++) {
		case_detail(tc, "%s", other_names[i].name);
		pmu_read(tc->pmu, other_names[i].reg);
		expect_writable(tc, other_names[i].reg, 0);
	}
	case_detail(tc, "PMSWINC_EL0");
	expect_writable(tc, PMSWINC_EL0, 0);
	if (armv8_of(tc->pmu)->revision >= 4) {
		case_detail(tc, "PMMIR_EL1");
		pmu_read(tc->pmu, PMMIR_EL1);
	}
}

static const char *describe_read(enum trap trap, uint64_t value)
{
	if (trap != TRAP_NONE)
		return trap == TRAP_UNDEFINED ? "is undefined" : "traps";
	return value ? "reads as something other than 0" : "reads as 0";
}

/* The test only reads, since a write to a missing counter may change any other. */
ARMV8_TEST(access, missing_counter,
	   .rule = "Reading a counter past PMCR.N may trap or give any value, and changes nothing",
	   .topic = TOPIC_DISCOVERY, .ground = GROUND_MANUAL, .covers = "kind:A2 peer:A14")
{
	struct reg_snapshot before;
	unsigned int first = armv8_of(tc->pmu)->event_counters;
	uint64_t value;

	need_whole_pmu(tc);
	if (first == CYCLE_COUNTER)
		case_skip(tc, "this PMU has all 31 event counters");
	armv8_fill_counters(tc);
	reg_snapshot_take(tc, &before);
	for_each_bit(n, BIT(first) | BIT(CYCLE_COUNTER - 1)) {
		const reg_t names[] = { PMEVCNTR_EL0(n), PMEVTYPER_EL0(n), PMXEVCNTR_EL0,
					PMXEVTYPER_EL0 };

		pmu_write(tc->pmu, PMSELR_EL0, n);
		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			enum trap trap = pmu_try_read(tc->pmu, names[i], &value);

			note_fact(tc, "a counter past PMCR.N, accessed %s, %s",
				  i < 2 ? "directly" : "through PMSELR",
				  describe_read(trap, value));
		}
	}
	pmu_write(tc->pmu, PMSELR_EL0, 0);
	expect_registers_kept(tc, &before);
}

/* For an event below 64. It reads the register again, so that a failure has that step. */
static bool is_listed(struct test_case *tc, enum armv8_event code)
{
	return pmu_read(tc->pmu, code < 32 ? PMCEID0_EL0 : PMCEID1_EL0) & BIT(code % 32);
}

/* A kernel at EL1 may be a guest, whose hypervisor is free to filter events out. */
static void expect_stall_event(struct test_case *tc, const char *what, enum armv8_event code)
{
	if (armv8_of(tc->pmu)->at_el2)
		expect_that(tc, what, is_listed(tc, code));
	else
		prefer_that(tc, what, is_listed(tc, code));
}

ARMV8_TEST(pmceid, required,
	   .rule = "With an event counter, PMCEID lists SW_INCR and CPU_CYCLES, and from PMUv3p1 "
		   "STALL_FRONTEND and STALL_BACKEND",
	   .topic = TOPIC_DISCOVERY, .ground = GROUND_MANUAL, .covers = "kind:A4 peer:A2 peer:A3")
{
	const struct pmu *pmu = tc->pmu;

	need_event_counter(tc);
	expect_that(tc, "PMCEID lists SW_INCR", is_listed(tc, ARMV8_SW_INCR));
	expect_that(tc, "PMCEID lists CPU_CYCLES", is_listed(tc, ARMV8_CPU_CYCLES));
	if (armv8_of(pmu)->revision < 1)
		return;
	expect_stall_event(tc, "PMCEID lists STALL_FRONTEND", ARMV8_STALL_FRONTEND);
	expect_stall_event(tc, "PMCEID lists STALL_BACKEND", ARMV8_STALL_BACKEND);
}

ARMV8_TEST(pmceid, instructions,
	   .rule = "With an event counter, PMCEID lists INST_RETIRED or INST_SPEC",
	   .topic = TOPIC_DISCOVERY, .ground = GROUND_MANUAL, .covers = "kind:A4 peer:A2")
{
	need_event_counter(tc);
	expect_that(tc, "PMCEID lists INST_RETIRED or INST_SPEC",
		    armv8_has_event(tc->pmu, ARMV8_INST_RETIRED) ||
			    armv8_has_event(tc->pmu, ARMV8_INST_SPEC));
}

/* Firmware has run since the reset, so a value that it is free to choose is reported as a fact. */
ARMV8_TEST(entry, masks,
	   .rule = "When pmutest starts, the enable, interrupt and overflow bits of counters "
		   "past PMCR.N are 0, and so are PMCR.P and PMCR.C",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL, .covers = "kind:J1 peer:A13")
{
	uint64_t missing = LOW_HALF & ~tc->pmu->present, pmcr = value_at_entry(tc, PMCR_EL0);

	if (pmcr & PMCR_E)
		note_fact(tc, "PMCR.E is set at entry; a reset clears it");
	expect_bits(tc, "PMCR.P and PMCR.C", pmcr & (PMCR_P | PMCR_C), 0);
	expect_bits(tc, "bits of counters past PMCR.N in PMCNTENSET_EL0",
		    value_at_entry(tc, PMCNTENSET_EL0) & missing, 0);
	expect_bits(tc, "bits of counters past PMCR.N in PMINTENSET_EL1",
		    value_at_entry(tc, PMINTENSET_EL1) & missing, 0);
	expect_bits(tc, "bits of counters past PMCR.N in PMOVSSET_EL0",
		    value_at_entry(tc, PMOVSSET_EL0) & missing, 0);
}

/* Firmware may have written any value, so a wrong reset value cannot be told from its choice. */
ARMV8_TEST(entry, hpmn,
	   .rule = "When pmutest starts, MDCR_EL2.HPMN is at most PMCR.N, and is 0 only with "
		   "FEAT_HPMN0",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_NONE, .covers = "kind:J1 peer:A17",
	   .feature = "el2")
{
	unsigned int counters = armv8_of(tc->pmu)->event_counters;
	unsigned int hpmn = value_at_entry(tc, MDCR_EL2) & MDCR_HPMN;
	bool may_be_zero = !counters || (pmu_read(tc->pmu, ID_AA64DFR0_EL1) & DFR0_HPMN0);

	prefer_between(tc, "MDCR_EL2.HPMN", hpmn, !may_be_zero, counters);
	if (hpmn != counters)
		note_fact(tc, "MDCR_EL2.HPMN is %u at entry; a reset makes it %u", hpmn, counters);
}
