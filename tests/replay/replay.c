/* What a record-and-replay debugger such as rr needs. Falling short of it breaks no rule. */
#include "tests/sample/skid.h"
#include "tests/support/sampling.h"
#include "tests/support/sources.h"
#include "tests/support/uses.h"

#define REPEATS 8
/* In events: the most that rr allows for on any CPU (src/PerfCounters.cc). */
#define REPLAY_SKID_LIMIT 10000

static void use_branch_counter(struct run *run)
{
	uint64_t conditional =
		pmu_counters_of(run->pmu, EVENT_CONDITIONAL_BRANCHES) & run->counters;
	uint64_t any = pmu_counters_of(run->pmu, EVENT_BRANCHES) & run->counters;

	if (!any && !conditional)
		skip(run, "no counter counts branches");
	run->event = conditional ? EVENT_CONDITIONAL_BRANCHES : EVENT_BRANCHES;
	run->counter = random_bit(&run->random, conditional ? conditional : any);
}

TEST(replay, exact,
     .rule = "User-mode branches are never undercounted, also around locked and intercepted "
	     "instructions",
     .topic = TOPIC_EVENTS, .covers = "kind:D6 kind:D10 kind:D12", .needs = CAN_COUNT | CAN_FILTER,
     .after = "count.branches")
{
	const uint64_t loops = 16;
	uint64_t entry;

	use_branch_counter(run);
	select_event(run, IN_USER);
	entry = least_count(run, USER_JOB(1)) - events_per_loop(run, &spin_loop);
	for_each_registered(work, workloads) {
		uint64_t expected = loops * events_per_loop(run, work) + entry;

		if (!workload_suits(run, work, LEVEL_USER) ||
		    (work->traits & (WORK_FAULTS | WORK_FAR)))
			continue;
		detail(run, "%lu loops of %s", loops, work->name);
		for (unsigned int i = 0; i < REPEATS; i++) {
			uint64_t count = count_job(run, JOB(*work, loops, LEVEL_USER));

			expect_at_least(run, "branches counted", count, expected - entry);
			if (count == expected)
				continue;
			fact(run, "%s does not count exactly", work->name);
			uses_unfit_for_replay("user-mode branch counts are not exact");
		}
	}
	if (has_erratum(run->pmu, ERRATUM_ZEN_LOCKS))
		fact(run, "Zen can miscount near locked instructions unless SpecLockMap is off");
}

TEST(replay, skid,
     .rule = "An interrupt on user-mode branches never comes before its period is over",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F5",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .after = "sample.interrupt,sample.prompt,sample.every_event,sample.skid")
{
	uint64_t greatest;

	use_branch_counter(run);
	greatest = measure_skid(run, "skid in branches", 32);
	measurement(run, "greatest skid", greatest, "branches");
	if (greatest > REPLAY_SKID_LIMIT)
		uses_unfit_for_replay("an interrupt skidded by more than 10000 branches");
}
