/* What a record-and-replay debugger such as rr needs. Falling short of it breaks no rule. */
#include "tests/support/sampling.h"
#include "tests/support/sources.h"
#include "tests/support/uses.h"

#define REPEATS 8
/* In events: the most that rr allows for on any CPU (src/PerfCounters.cc). */
#define REPLAY_SKID_LIMIT 10000

static void use_branch_counter(struct run *run)
{
	uint64_t conditional = pmu_counters_of(run->pmu, EVENT_CONDITIONAL_BRANCHES) & run->counters;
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

		/* An emulated branch is no conditional one to KVM, so its workload has no number. */
		if (!events_per_loop(run, work) ||
		    (work->traits & (WORK_KERNEL_ONLY | WORK_FAULTS | WORK_FAR | WORK_TRANSACTION)) ||
		    (work->available && !work->available()))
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

static uint64_t skid_of_one(struct run *run, struct catcher *catcher, uint64_t period)
{
	uint64_t caught = catcher->overflows;

	arm_caught(run, catcher, IN_USER, period);
	start_counter(run);
	/* The work must outlast the skid, or the handler would find fewer events than it took. */
	for (uint64_t loops = period + 64; catcher->overflows == caught && loops < BIT(22); loops *= 4)
		do_job(run, USER_JOB(loops));
	expect_caught(run, catcher, caught + 1);
	stop_counter(run);
	expect_at_least(run, "events counted when the interrupt came", catcher->counted, period);
	return catcher->counted - period;
}

static uint64_t measure_skid(struct run *run, const char *title, unsigned int rounds)
{
	struct catcher catcher = { 0 };
	uint64_t greatest = 0;

	for (unsigned int round = 0; round < rounds; round++) {
		uint64_t skid = skid_of_one(run, &catcher, 200 + random_below(&run->random, 200));

		histogram(run, title, skid);
		greatest = MAX(greatest, skid);
	}
	run->pmu->counter[run->counter].listener = NULL;
	return greatest;
}

TEST(sample, skid,
     .rule = "An interrupt may come any number of events after the wrap, and never before it",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F5", .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .after = "sample.interrupt,sample.nmi,sample.prompt", .each_counter = true,
     .each_delivery = true)
{
	static const char *const titles[2][2] = {
		{ "skid in clock events", "skid in clock events, as an NMI" },
		{ "skid in instructions", "skid in instructions, as an NMI" },
	};

	measure_skid(run, titles[run->event == EVENT_INSTRUCTIONS][run->delivery == DELIVER_NMI], 8);
}

TEST(replay, skid,
     .rule = "An interrupt on user-mode branches never comes before its period is over",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F5", .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .after = "sample.interrupt,sample.prompt,sample.every_event,sample.skid")
{
	uint64_t greatest;

	use_branch_counter(run);
	greatest = measure_skid(run, "skid in branches", 32);
	measurement(run, "greatest skid", greatest, "branches");
	if (greatest > REPLAY_SKID_LIMIT)
		uses_unfit_for_replay("an interrupt skidded by more than 10000 branches");
}
