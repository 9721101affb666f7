/* PMUSERENR_EL0: which PMU registers EL0 may read and write. */
#include "tests/support/armv8/access.h"
#include "tests/support/armv8/counters.h"

#define PMUSERENR_TEST(id, ...) ARMV8_TEST(pmuserenr, id, .topic = TOPIC_PRIVILEGE, __VA_ARGS__)

static void describe(struct test_case *tc, const struct access *access, uint64_t userenr)
{
	case_detail(tc, "EL0 %s %s, with PMUSERENR %#lx", access->writes ? "writes" : "reads",
		    access->name, userenr);
}

static bool has_narrow_bit(const struct access *access)
{
	return access->opened_by & ~PMUSERENR_EN;
}

/* `context` says whether to try the accesses that CR, ER or SW allow, or all the others. */
static void expect_by_userenr(struct test_case *tc, const struct access *access, void *context)
{
	if (has_narrow_bit(access) != *(const bool *)context)
		return;

	uint64_t userenr = pmu_read(tc->pmu, PMUSERENR_EL0);
	bool allowed = access->always || (userenr & access->opened_by);

	describe(tc, access, userenr);
	expect_that(tc, allowed ? "the access does not trap" : "the access traps",
		    (armv8_try_access(tc, access, LEVEL_USER) == TRAP_NONE) == allowed);
}

/* Each bit of PMUSERENR is set alone, is cleared again, and is the only one clear. */
static void try_settings(struct test_case *tc, bool narrow)
{
	static const uint8_t settings[] = { 0, 1, 0, 2, 4, 8, 0, 14, 12, 10, 6, 15, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		pmu_write(tc->pmu, PMUSERENR_EL0, settings[i]);
		armv8_for_each_access(tc, expect_by_userenr, &narrow);
	}
}

PMUSERENR_TEST(controls,
	       .rule = "EL0 can access the control registers and write counters only with "
		       "PMUSERENR.EN set, and can never access the interrupt enables or write "
		       "PMUSERENR",
	       .ground = GROUND_MANUAL, .covers = "kind:H3",
	       .after = "masks.set_and_clear,pmselr.window")
{
	try_settings(tc, false);
}

PMUSERENR_TEST(counters,
	       .rule = "Without PMUSERENR.EN, EL0 needs CR to read the cycle counter, ER to read "
		       "event counters and access PMSELR, and SW to write PMSWINC",
	       .ground = GROUND_MANUAL, .covers = "kind:H3",
	       .after = "pmuserenr.no_leak,swinc.exact,pmselr.window,privilege.user_read")
{
	try_settings(tc, true);
}

static void expect_class(struct test_case *tc, const struct access *access, void *context)
{
	(void)context;
	if (access->always || has_narrow_bit(access))
		return;
	describe(tc, access, 0);
	expect_trap(tc, "the exception that the access raises",
		    armv8_try_access(tc, access, LEVEL_USER),
		    access->opened_by ? TRAP_PROTECTION : TRAP_UNDEFINED);
}

PMUSERENR_TEST(trap_class,
	       .rule = "An access that PMUSERENR forbids is trapped with exception class 0x18; "
		       "an access that EL0 can never make is undefined",
	       .ground = GROUND_MANUAL, .covers = "kind:H3", .after = "pmuserenr.controls")
{
	armv8_for_each_access(tc, expect_class, NULL);
}

PMUSERENR_TEST(no_leak,
	       .rule = "After pmutest's driver allows reads from EL0, EL0 reads the values of "
		       "the counters in use and 0 from the others; after it denies them, each "
		       "read traps",
	       .ground = GROUND_MANUAL, .covers = "kind:H3",
	       .after = "swinc.exact,pmselr.window,privilege.user_read")
{
	struct pmu *pmu = tc->pmu;
	const uint64_t in_use = tc->counters & random_next(&tc->random);
	uint64_t values[CYCLE_COUNTER + 1], *next = values, seen;

	armv8_fill_counters(tc);
	expect_that(tc, "pmutest's driver can read the counters in use",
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
		expect_that(tc, "a read from EL0 traps",
			    pmu_try_read(pmu, reg, &seen) != TRAP_NONE);
	}
}
