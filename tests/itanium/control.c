/* What only the Itanium has: the freeze bit of PMC0, and two kinds of monitor. */
#include "drivers/pmu/itanium/itanium.h"
#include "tests/support/crossing/trial.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define PERIOD 100

/* Each counter counts branches, and the one under test wraps early in the job. */
static void wrap_beside_others(struct test_case *tc, bool interrupt)
{
	struct pmu *pmu = tc->pmu;

	for_each_bit(n, tc->counters) {
		const struct event_spec spec = { EVENT_BRANCHES, .levels = IN_USER,
						 .interrupt = interrupt && n == tc->counter };

		pmu->driver->select(pmu, n, &spec);
		pmu->driver->arm(pmu, n, n == tc->counter ? PERIOD : 0);
	}
	pmu->driver->start(pmu, tc->counters);
	do_job(tc, USER_JOB(SHORT_LOOPS));
	wait_out_skid(tc);
}

static void expect_counting(struct test_case *tc, const char *what, bool counts)
{
	struct pmu *pmu = tc->pmu;
	uint64_t before[COUNTER_LIMIT], moved = 0;

	for_each_bit(n, tc->counters)
		before[n] = pmu->driver->read(pmu, n);
	do_job(tc, USER_JOB(SHORT_LOOPS));
	for_each_bit(n, tc->counters)
		if (pmu->driver->read(pmu, n) != before[n])
			moved |= BIT(n);
	expect_bits(tc, what, moved, counts ? tc->counters : 0);
}

TEST(overflow, freeze,
     .rule = "A wrap with the interrupt bit set freezes every counter until 0 is written to PMC0; "
	     "one without it freezes none",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW, .covers = "kind:C7", .pmus = "itanium",
     .after = "overflow.flag,overflow.sticky,count.together,count.user_filter",
     .each_counter_of = BIT(EVENT_BRANCHES))
{
	struct pmu *pmu = tc->pmu;

	wrap_beside_others(tc, false);
	expect_bits(tc, "PMC0 after a wrap with the interrupt bit clear", pmu_read(pmu, PMC(0)),
		    BIT(tc->counter));
	expect_counting(tc, "counters that count after a wrap with the interrupt bit clear", true);

	pmu_reset(pmu);
	wrap_beside_others(tc, true);
	expect_bits(tc, "PMC0 after a wrap with the interrupt bit set", pmu_read(pmu, PMC(0)),
		    BIT(tc->counter) | PMC0_FREEZE);
	expect_counting(tc, "counters that count while frozen", false);
	pmu_write(pmu, PMC(0), 0);
	expect_bits(tc, "PMC0 after a write of 0", pmu_read(pmu, PMC(0)), 0);
	expect_counting(tc, "counters that count after 0 is written to PMC0", true);
}

TEST(control, monitors,
     .rule = "psr.pp enables the privileged monitors, and psr.up the user monitors",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL, .covers = "kind:C2", .pmus = "itanium",
     .after = "control.enables,control.truth_table", .each_counter = true)
{
	struct pmu *pmu = tc->pmu;
	uint64_t psr = pmu_read(pmu, PSR) & ~(PSR_UP | PSR_PP);

	for (unsigned int bits = 0; bits < 8; bits++) {
		bool privileged = bits & 1, up = bits & 2, pp = bits & 4;

		case_detail(tc, "a %s monitor, with psr.up=%d and psr.pp=%d",
			    privileged ? "privileged" : "user", up, pp);
		pmu_write(pmu, PSR, psr);
		select_event(tc, IN_USER);
		switch_control(tc, CONTROL_OWN_ENABLE, !privileged);
		pmu_write(pmu, PSR, psr | (up ? PSR_UP : 0) | (pp ? PSR_PP : 0));
		do_job(tc, USER_JOB(SHORT_LOOPS));
		expect_equal(tc, "whether it counts", read_counter(tc) != 0, privileged ? pp : up);
	}
}

static void release(struct test_case *tc, uint64_t running)
{
	(void)running;
	pmu_write(tc->pmu, PMC(0), 0);
}

TEST(cross, freezes_on_wrap,
     .rule = "A wrap with the interrupt bit set freezes the counters until 0 is written to PMC0, "
	     "however they are paused and whatever the CPU does before or after it",
     .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW, .covers = "kind:C7", .pmus = "itanium",
     .after = "overflow.freeze,cross.counts")
{
	trial_all_freezes(
		tc, &(struct freeze){ UINT64_MAX, .needs_interrupt = true, .release = release });
}
