/* What a record-and-replay debugger such as rr needs. Falling short of it breaks no rule. */
#include "tests/portable/sample/skid.h"
#include "tests/support/sampling.h"
#include "tests/support/sources.h"
#include "tests/support/uses.h"

#define REPEATS 8
/* In events: the most that rr allows for on any CPU (src/PerfCounters.cc). */
#define REPLAY_SKID_LIMIT 10000

static void use_branch_counter(struct test_case *tc)
{
	uint64_t conditional = pmu_counters_of(tc->pmu, EVENT_CONDITIONAL_BRANCHES) & tc->counters;
	uint64_t any = pmu_counters_of(tc->pmu, EVENT_BRANCHES) & tc->counters;

	if (!any && !conditional)
		case_skip(tc, "no counter counts branches");
	tc->event = conditional ? EVENT_CONDITIONAL_BRANCHES : EVENT_BRANCHES;
	tc->counter = random_bit(&tc->random, conditional ? conditional : any);
}

TEST(replay, exact,
     .rule = "User-mode branches are never undercounted, also around locked and intercepted "
	     "instructions",
     .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .covers = "kind:D6 kind:D10 kind:D12",
     .needs = CAN_COUNT | CAN_FILTER, .after = "count.branches")
{
	const uint64_t loops = 16;

	use_branch_counter(tc);
	select_event(tc, IN_USER);
	for_each_registered(work, workloads) {
		struct range adds = job_events(tc, JOB(*work, loops, LEVEL_USER));
		uint64_t branches = loops * events_per_loop(tc, work), first = 0;

		if (!workload_suits(tc, work, LEVEL_USER) ||
		    (work->traits & (WORK_TAKES_EXCEPTIONS | WORK_FAR)))
			continue;
		case_detail(tc, "%lu iterations of %s", loops, work->name);
		for (unsigned int i = 0; i < REPEATS; i++) {
			uint64_t count = count_job(tc, JOB(*work, loops, LEVEL_USER));

			expect_at_least(tc, "branches counted", count,
					MIN(branches, certain_events(tc, adds)));
			first = i ? first : count;
			if (count == first &&
			    count <= branches + MAX(edge_cost(tc, EDGE_LEVEL).most, 0))
				continue;
			note_fact(tc, "%s does not count exactly", work->name);
			uses_unfit_for_replay("user-mode branch counts are not exact");
		}
	}
	if (has_erratum(tc->pmu, ERRATUM_ZEN_LOCKS))
		note_fact(tc,
			  "Zen can miscount near locked instructions unless SpecLockMap is off");
}

/* Some cores drop a branch now and then as they take an interrupt. */
static bool interrupts_drop_branches(struct test_case *tc)
{
	struct event *event = case_scratch(tc, sizeof(*event));
	const uint64_t period = 211, loops = 48 * period;

	*event = (struct event){ .period = period };
	open_event_or_skip(tc, event, IN_USER);
	event_start(event);
	do_job(tc, USER_JOB(loops));
	event_stop(event);
	return event_total(event) < loops * events_per_loop(tc, &spin_loop);
}

TEST(replay, skid,
     .rule = "An interrupt on user-mode branches never comes before its period is over",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F5",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .after = "sample.interrupt,sample.prompt,sample.every_event,sample.skid")
{
	uint64_t greatest;

	use_branch_counter(tc);
	greatest = measure_skid(tc, "skid in branches", 32);
	note_measurement(tc, "greatest skid", greatest, "branches");
	if (greatest > REPLAY_SKID_LIMIT)
		uses_unfit_for_replay("an interrupt skidded by more than 10000 branches");
	if (interrupts_drop_branches(tc))
		uses_unfit_for_replay("user-mode branches go uncounted when interrupts come");
}
