/* What only the Itanium has: the freeze bit of PMC0, and two kinds of monitor. */
#include "drivers/pmu/itanium.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define PERIOD 100

/* Each counter counts branches, and the one under test wraps early in the job. */
static void wrap_beside_others(struct run *run, bool interrupt)
{
	struct pmu *pmu = run->pmu;

	for_each_bit(n, run->counters) {
		const struct event_spec spec = { EVENT_BRANCHES, .levels = IN_USER,
						 .interrupt = interrupt && n == run->counter };

		pmu->driver->select(pmu, n, &spec);
		pmu->driver->arm(pmu, n, n == run->counter ? PERIOD : 0);
	}
	pmu->driver->start(pmu, run->counters);
	do_job(run, USER_JOB(SHORT_LOOPS));
	settle(run);
}

static void expect_counting(struct run *run, const char *what, bool counts)
{
	struct pmu *pmu = run->pmu;
	uint64_t before[COUNTER_LIMIT], moved = 0;

	for_each_bit(n, run->counters)
		before[n] = pmu->driver->read(pmu, n);
	do_job(run, USER_JOB(SHORT_LOOPS));
	for_each_bit(n, run->counters)
		if (pmu->driver->read(pmu, n) != before[n])
			moved |= BIT(n);
	expect_bits(run, what, moved, counts ? run->counters : 0);
}

TEST(overflow, freeze,
     .rule = "A wrap with the interrupt bit set freezes every counter until 0 is written to PMC0; "
	     "one without it freezes none",
     .topic = TOPIC_OVERFLOW, .covers = "kind:C7", .pmus = "itanium",
     .after = "overflow.flag,overflow.sticky,count.together,count.user_filter",
     .each_counter_of = BIT(EVENT_BRANCHES))
{
	struct pmu *pmu = run->pmu;

	wrap_beside_others(run, false);
	expect_bits(run, "PMC0 after a silent wrap", pmu_get(pmu, PMC(0)), BIT(run->counter));
	expect_counting(run, "counters that count after a silent wrap", true);

	pmu_reset(pmu);
	wrap_beside_others(run, true);
	expect_bits(run, "PMC0 after the wrap", pmu_get(pmu, PMC(0)),
		    BIT(run->counter) | PMC0_FREEZE);
	expect_counting(run, "counters that count while frozen", false);
	pmu_set(pmu, PMC(0), 0);
	expect_bits(run, "PMC0 after a write of 0", pmu_get(pmu, PMC(0)), 0);
	expect_counting(run, "counters that count after the write", true);
}

TEST(control, monitors, .rule = "psr.pp gates the privileged monitors, and psr.up the others",
     .topic = TOPIC_CONTROL, .covers = "kind:C2", .pmus = "itanium",
     .after = "control.enables,control.truth_table", .each_counter = true)
{
	struct pmu *pmu = run->pmu;
	uint64_t psr = pmu_get(pmu, PSR) & ~(PSR_UP | PSR_PP);

	for (unsigned int bits = 0; bits < 8; bits++) {
		bool privileged = bits & 1, up = bits & 2, pp = bits & 4;

		detail(run, "a %s monitor, with psr.up=%d and psr.pp=%d",
		       privileged ? "privileged" : "user", up, pp);
		pmu_set(pmu, PSR, psr);
		select_event(run, IN_USER);
		turn(run, CONTROL_OWN_ENABLE, !privileged);
		pmu_set(pmu, PSR, psr | (up ? PSR_UP : 0) | (pp ? PSR_PP : 0));
		do_job(run, USER_JOB(SHORT_LOOPS));
		expect_equal(run, "whether it counts", read_counter(run) != 0,
			     privileged ? pp : up);
	}
}
