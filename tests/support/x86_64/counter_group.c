#include "tests/support/x86_64/counter_group.h"

static uint64_t members(const struct counter_group *group)
{
	uint64_t counters = 0;

	for (unsigned int which = 0; which < group->count; which++)
		counters |= BIT(group->counter[which]);
	return counters;
}

bool counter_group_add(struct test_case *tc, struct counter_group *group, uint64_t among,
		       enum event_id event)
{
	struct pmu *pmu = tc->pmu;
	uint64_t idle = among & tc->counters & pmu_counters_of(pmu, event) & ~members(group);
	unsigned int n = lowest_bit(idle);

	if (group->count == COUNTER_GROUP_LIMIT)
		expect_that(tc, "pmutest's own counter group has room for one more counter", false);
	if (!idle || !pmu->driver->select(pmu, n, &(struct event_spec){ event, .levels = IN_USER }))
		return false;
	pmu->driver->arm(pmu, n, 0);
	pmu->driver->start(pmu, BIT(n));
	group->counter[group->count++] = n;
	return true;
}

void counter_group_set_code(struct test_case *tc, struct counter_group *group, unsigned int which,
			    uint64_t code)
{
	pmu_write(tc->pmu, x86_of(tc->pmu)->layout[group->counter[which]].select,
		  code | EVTSEL_USR | EVTSEL_EN);
}

void counter_group_measure(struct test_case *tc, struct counter_group *group,
			   const struct workload *work, uint64_t loops)
{
	struct pmu *pmu = tc->pmu;

	for (unsigned int which = 0; which < group->count; which++)
		group->delta[which] = -pmu->driver->read(pmu, group->counter[which]);
	do_job(tc, JOB(*work, loops, LEVEL_USER));
	for (unsigned int which = 0; which < group->count; which++)
		group->delta[which] += pmu->driver->read(pmu, group->counter[which]);
}

void counter_group_stop(struct test_case *tc, struct counter_group *group)
{
	tc->pmu->driver->stop(tc->pmu, members(group));
	group->count = 0;
}

void expect_near(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected)
{
	uint64_t slack = expected / 16 + 64;

	expect_between(tc, what, observed, expected - MIN(slack, expected), expected + slack);
}
