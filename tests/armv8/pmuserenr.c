/* What EL0 may do. */
#include "tests/support/armv8/access.h"
#include "tests/support/armv8/snapshot.h"

#define PMUSERENR_TEST(id, ...) ARMV8_TEST(pmuserenr, id, .topic = TOPIC_PRIVILEGE, __VA_ARGS__)

static void describe(struct test_case *tc, const struct access *access, uint64_t userenr)
{
	detail(tc, "EL0 %s %s, with PMUSERENR %#lx", access->writes ? "writes" : "reads",
	       access->name, userenr);
}

static bool has_narrow_bit(const struct access *access)
{
	return access->opened_by & ~PMUSERENR_EN;
}

/* The context says which of the two groups of accesses to try. */
static void expect_by_userenr(struct test_case *tc, const struct access *access, void *context)
{
	if (has_narrow_bit(access) != *(const bool *)context)
		return;

	uint64_t userenr = pmu_read(tc->pmu, PMUSERENR_EL0);
	bool allowed = access->always || (userenr & access->opened_by);

	describe(tc, access, userenr);
	expect_that(tc, allowed ? "it is allowed" : "it traps",
		    (try_access(tc, access, LEVEL_USER) == TRAP_NONE) == allowed);
}

/* Each bit comes alone, goes again, and is the only one missing. */
static void try_settings(struct test_case *tc, bool narrow)
{
	static const uint8_t settings[] = { 0, 1, 0, 2, 4, 8, 0, 14, 12, 10, 6, 15, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		pmu_write(tc->pmu, PMUSERENR_EL0, settings[i]);
		for_each_access(tc, expect_by_userenr, &narrow);
	}
}

PMUSERENR_TEST(controls,
	       .rule = "EL0 reaches the controls and writes counts only with PMUSERENR.EN, and "
		       "never the interrupt enables or PMUSERENR itself",
	       .covers = "kind:H3", .after = "masks.set_and_clear,pmselr.window")
{
	try_settings(tc, false);
}

PMUSERENR_TEST(counters,
	       .rule = "Besides EN, PMUSERENR.CR alone opens reads of the cycle counter, ER those "
		       "of event counters and PMSELR, and SW writes to PMSWINC",
	       .covers = "kind:H3", .after = "swinc.exact,pmselr.window,privilege.user_read")
{
	try_settings(tc, true);
}

static void expect_class(struct test_case *tc, const struct access *access, void *context)
{
	(void)context;
	if (access->always || has_narrow_bit(access))
		return;
	describe(tc, access, 0);
	expect_trap(tc, "the exception", try_access(tc, access, LEVEL_USER),
		    access->opened_by ? TRAP_PROTECTION : TRAP_UNDEFINED);
}

PMUSERENR_TEST(
	trap_class,
	.rule = "What PMUSERENR refuses is a trapped access (class 0x18); what EL0 can never "
		"do is undefined",
	.covers = "kind:H3", .after = "pmuserenr.controls")
{
	for_each_access(tc, expect_class, NULL);
}

PMUSERENR_TEST(no_leak,
	       .rule = "Once the driver allows user reads, EL0 sees the counters in use, and 0 in "
		       "the others; once it denies them, nothing",
	       .covers = "kind:H3", .after = "pmuserenr.counters")
{
	struct pmu *pmu = tc->pmu;
	const uint64_t in_use = tc->counters & random_next(&tc->random);
	uint64_t values[CYCLE_COUNTER + 1], *next = values, seen;

	armv8_fill_counters(tc);
	expect_that(tc, "the counters can be read by mask",
		    armv8_read_counters(pmu, in_use, values));
	armv8_allow_user_reads(pmu, in_use);
	for_each_bit(n, tc->counters) {
		tc->counter = n;
		expect_bits(tc, "the count that EL0 reads",
			    pmu_read(tc->pmu, AT_LEVEL(LEVEL_USER, armv8_count_register(n))),
			    in_use & BIT(n) ? *next++ : 0);
	}
	armv8_deny_user_reads(pmu);
	for_each_bit(n, tc->counters) {
		reg_t reg = AT_LEVEL(LEVEL_USER, armv8_count_register(n));

		tc->counter = n;
		expect_that(tc, "a read from EL0 traps", pmu_try_read(pmu, reg, &seen));
	}
}
