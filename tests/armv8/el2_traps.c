/* Which accesses MDCR_EL2 traps, and at which exception levels a counter counts. */
#include "tests/support/armv8/access.h"
#include "tests/support/armv8/sources.h"
#include "tests/support/edges.h"

#define LEVEL_LOOPS 2000

struct attempt {
	enum level level;
	uint64_t traps; /* in MDCR_EL2 */
};

static void expect_by_mdcr(struct test_case *tc, const struct access *access, void *context)
{
	const struct attempt *attempt = context;
	uint64_t userenr = pmu_read(tc->pmu, PMUSERENR_EL0);
	bool trapped = (attempt->traps & MDCR_TPM) ||
		       ((attempt->traps & MDCR_TPMCR) && access->reg == PMCR_EL0);

	if (attempt->level == LEVEL_USER && !(userenr & access->opened_by))
		return;
	case_detail(tc, "%s %s %s, with MDCR_EL2.TPM and TPMCR at %#lx and PMUSERENR at %#lx",
		    armv8_level_name(tc, attempt->level), access->writes ? "writes" : "reads",
		    access->name, attempt->traps, userenr);
	expect_trap(tc, "the exception that the access raises",
		    armv8_try_access(tc, access, attempt->level),
		    trapped ? TRAP_PROTECTION : TRAP_NONE);
}

static void try_with_traps(struct test_case *tc, enum level level, uint64_t traps, uint64_t userenr)
{
	need_whole_pmu(tc);
	pmu_write(tc->pmu, PMUSERENR_EL0, userenr);
	armv8_write_bits(tc, MDCR_EL2, MDCR_TPM | MDCR_TPMCR, traps);
	armv8_for_each_access(tc, expect_by_mdcr, &(struct attempt){ level, traps });
}

EL2_TEST(trap_all, .rule = "MDCR_EL2.TPM traps every PMU access from EL1 and EL0, while it is set",
	 .ground = GROUND_MANUAL, .covers = "kind:H4 kind:H5",
	 .after = "pmuserenr.controls,pmuserenr.counters")
{
	for (unsigned int step = 0; step < 3; step++) {
		try_with_traps(tc, LEVEL_GUEST, step % 2 ? MDCR_TPM : 0, 0);
		try_with_traps(tc, LEVEL_USER, step % 2 ? MDCR_TPM : 0, PMUSERENR_EN);
	}
}

EL2_TEST(trap_user_reads,
	 .rule = "MDCR_EL2.TPM also traps what PMUSERENR.CR, ER and SW allow to EL0",
	 .ground = GROUND_MANUAL, .covers = "kind:H3 kind:H4", .after = "el2.trap_all")
{
	try_with_traps(tc, LEVEL_USER, MDCR_TPM, PMUSERENR_ALL & ~PMUSERENR_EN);
}

EL2_TEST(trap_pmcr, .rule = "MDCR_EL2.TPMCR traps PMCR from EL1 and EL0, and nothing else",
	 .ground = GROUND_MANUAL, .covers = "kind:H4", .after = "el2.trap_all")
{
	try_with_traps(tc, LEVEL_GUEST, MDCR_TPMCR, 0);
	try_with_traps(tc, LEVEL_USER, MDCR_TPMCR, PMUSERENR_EN);
}

/*
 * A counter that includes the kernel also counts the test's own code, so only instructions have an
 * upper bound then.
 */
static void expect_level(struct test_case *tc, unsigned int levels, enum level level)
{
	const uint64_t length = LEVEL_LOOPS * spin_loop.instructions;
	const bool exact = tc->event == EVENT_INSTRUCTIONS;
	uint64_t count;

	write_value_of(tc, tc->counter, 0);
	do_job(tc, JOB(spin_loop, LEVEL_LOOPS, level));
	count = read_value_of(tc, tc->counter);
	if (levels & BIT(level))
		expect_at_least(tc, "events in a loop at a level that the filter includes", count,
				exact ? length - count_shortfall(tc) : 1);
	else if (!(levels & IN_KERNEL))
		expect_equal(tc, "events in a loop at a level that the filter excludes", count, 0);
	else if (exact)
		expect_at_most(tc, "instructions around a loop at a level that the filter excludes",
			       count, length - 1);
}

EL2_TEST(filter,
	 .rule = "In PMEVTYPER and PMCCFILTR, NSH includes EL2, P excludes EL1 and U "
		 "excludes EL0, independently",
	 .ground = GROUND_MANUAL, .covers = "kind:H1 peer:E4", .each_counter = true)
{
	const unsigned int n = tc->counter;
	const uint64_t all = IN_KERNEL | IN_USER | IN_GUEST;
	const uint64_t code = n == CYCLE_COUNTER ? 0 : tc->pmu->code[tc->event];

	pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(n));
	for_each_subset(levels, all) {
		pmu_write(tc->pmu, PMEVTYPER_EL0(n), armv8_filter(tc->pmu, levels) | code);
		for_each_bit(level, all) {
			case_detail(tc, "a loop at %s, with the filter bits %#lx",
				    armv8_level_name(tc, level), armv8_filter(tc->pmu, levels));
			expect_level(tc, levels, level);
		}
	}
}

static bool is_prohibited(unsigned int n, unsigned int hpmn, uint64_t mdcr, bool dp)
{
	if (n == CYCLE_COUNTER)
		return (mdcr & MDCR_HCCD) || ((mdcr & MDCR_HPMD) && dp);
	return n < hpmn && (mdcr & MDCR_HPMD);
}

static void expect_prohibition(struct test_case *tc, unsigned int hpmn, uint64_t mdcr, bool dp)
{
	const unsigned int n = tc->counter;

	case_detail(tc, "HPMN is %u, HPMD %u, HCCD %u and PMCR.DP %u", hpmn, !!(mdcr & MDCR_HPMD),
		    !!(mdcr & MDCR_HCCD), dp);

	uint64_t before = read_value_of(tc, n);

	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	expect_gain(tc, n, BY_CYCLES, before, !is_prohibited(n, hpmn, mdcr, dp));
	expect_counting(tc, n, BY_CYCLES, true);
}

EL2_TEST(prohibit,
	 .rule = "MDCR_EL2.HPMD stops the counters below HPMN from counting at EL2, and at "
		 "no other level. HCCD, or HPMD with PMCR.DP, does the same to the cycle "
		 "counter",
	 .ground = GROUND_MANUAL, .covers = "kind:H4", .each_counter = true,
	 .after = "el2.filter,el2.enable")
{
	const struct armv8 *arm = armv8_of(tc->pmu);
	const unsigned int n = tc->counter;
	const uint64_t bits = MDCR_HPMD | (arm->revision >= 5 ? MDCR_HCCD : 0);

	need_whole_pmu(tc);
	if (arm->revision < 1 || !arm->event_counters)
		case_skip(tc, "MDCR_EL2.HPMD needs PMUv3p1 and an event counter");
	armv8_start_source(tc, n, BY_CYCLES, 0);
	pmu_write(tc->pmu, PMEVTYPER_EL0(n),
		  armv8_kernel_type_for(tc, n, BY_CYCLES) & ~PMEVTYPER_U);
	for_each_bit(hpmn, BIT(1) | BIT(arm->event_counters)) {
		armv8_write_bits(tc, MDCR_EL2, MDCR_HPMN | MDCR_HPME, hpmn | MDCR_HPME);
		for_each_subset(dp, PMCR_DP) {
			armv8_write_bits(tc, PMCR_EL0, PMCR_DP, dp);
			for_each_subset(mdcr, bits) {
				armv8_write_bits(tc, MDCR_EL2, bits, mdcr);
				expect_prohibition(tc, hpmn, mdcr, dp);
			}
		}
	}
}
