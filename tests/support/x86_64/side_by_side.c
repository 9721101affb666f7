#include "tests/support/x86_64/side_by_side.h"

static uint64_t watching(const struct watchers *watchers)
{
	uint64_t counters = 0;

	for (unsigned int which = 0; which < watchers->count; which++)
		counters |= BIT(watchers->counter[which]);
	return counters;
}

bool add_watcher(struct test_case *tc, struct watchers *watchers, uint64_t among,
		 enum event_id event)
{
	struct pmu *pmu = tc->pmu;
	uint64_t idle = among & tc->counters & pmu_counters_of(pmu, event) & ~watching(watchers);
	unsigned int n = lowest_bit(idle);

	if (!idle || !pmu->driver->select(pmu, n, &(struct event_spec){ event, .levels = IN_USER }))
		return false;
	pmu->driver->arm(pmu, n, 0);
	pmu->driver->start(pmu, BIT(n));
	watchers->counter[watchers->count++] = n;
	return true;
}

void recode_watcher(struct test_case *tc, struct watchers *watchers, unsigned int which,
		    uint64_t code)
{
	pmu_write(tc->pmu, x86_of(tc->pmu)->layout[watchers->counter[which]].select,
		  code | EVTSEL_USR | EVTSEL_EN);
}

void watchers_measure(struct test_case *tc, struct watchers *watchers, const struct workload *work,
		      uint64_t loops)
{
	struct pmu *pmu = tc->pmu;

	for (unsigned int which = 0; which < watchers->count; which++)
		watchers->gain[which] = -pmu->driver->read(pmu, watchers->counter[which]);
	do_job(tc, JOB(*work, loops, LEVEL_USER));
	for (unsigned int which = 0; which < watchers->count; which++)
		watchers->gain[which] += pmu->driver->read(pmu, watchers->counter[which]);
}

void dismiss_watchers(struct test_case *tc, struct watchers *watchers)
{
	tc->pmu->driver->stop(tc->pmu, watching(watchers));
	watchers->count = 0;
}

void expect_near(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected)
{
	uint64_t slack = expected / 16 + 64;

	expect_between(tc, what, observed, expected - MIN(slack, expected), expected + slack);
}
