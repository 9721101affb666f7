#include "tests/support/x86_64/side_by_side.h"

static uint64_t watching(const struct watchers *watchers)
{
	uint64_t counters = 0;

	for (unsigned int which = 0; which < watchers->count; which++)
		counters |= BIT(watchers->counter[which]);
	return counters;
}

bool add_watcher(struct run *run, struct watchers *watchers, uint64_t among, enum event_id event)
{
	struct pmu *pmu = run->pmu;
	uint64_t idle = among & run->counters & pmu_counters_of(pmu, event) & ~watching(watchers);
	unsigned int n = lowest_bit(idle);

	if (!idle || !pmu->driver->select(pmu, n, &(struct event_spec){ event, .levels = IN_USER }))
		return false;
	pmu->driver->arm(pmu, n, 0);
	pmu->driver->start(pmu, BIT(n));
	watchers->counter[watchers->count++] = n;
	return true;
}

void recode_watcher(struct run *run, struct watchers *watchers, unsigned int which, uint64_t code)
{
	must_write(run, x86_of(run->pmu)->layout[watchers->counter[which]].select,
		   code | EVTSEL_USR | EVTSEL_EN);
}

void watch(struct run *run, struct watchers *watchers, const struct workload *work, uint64_t loops)
{
	struct pmu *pmu = run->pmu;

	for (unsigned int which = 0; which < watchers->count; which++)
		watchers->gain[which] = -pmu->driver->read(pmu, watchers->counter[which]);
	do_job(run, JOB(*work, loops, LEVEL_USER));
	for (unsigned int which = 0; which < watchers->count; which++)
		watchers->gain[which] += pmu->driver->read(pmu, watchers->counter[which]);
}

void dismiss_watchers(struct run *run, struct watchers *watchers)
{
	run->pmu->driver->stop(run->pmu, watching(watchers));
	watchers->count = 0;
}

void expect_near(struct run *run, const char *what, uint64_t observed, uint64_t expected)
{
	uint64_t slack = expected / 16 + 64;

	expect_between(run, what, observed, expected - MIN(slack, expected), expected + slack);
}
