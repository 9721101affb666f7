/* Rules for intercepted instructions that hold on x86 only, which the portable tests omit. */
#include "tests/support/sources.h"
#include "tests/support/x86_64/steps.h"

#define FEW_LOOPS  2
#define MORE_LOOPS 16

TEST(count, between_exits, .ground = GROUND_PEER, .peer = "rr, CPUIDBugDetector",
     .rule = "Each conditional branch between two intercepted instructions counts once",
     .topic = TOPIC_EVENTS, .covers = "kind:D6", .pmus = "intel,amd",
     .each_counter_of = BIT(EVENT_CONDITIONAL_BRANCHES),
     .after = "count.branches,count.intercepted")
{
	const struct job *job = JOB(cpuid_branch_loop, MORE_LOOPS, LEVEL_USER);

	select_event(tc, IN_USER);
	expect_events(tc, "conditional branches in a loop of CPUID", least_count(tc, job),
		      edge_add(tc, job_events(tc, job), EDGE_EXIT,
			       MORE_LOOPS * cpuid_branch_loop.intercepts));
}

enum { INSTRUCTIONS, BRANCHES };

/* Returns instructions minus branches, which cancels whatever adds one to both. */
static uint64_t difference_over(struct test_case *tc, const unsigned int pair[2],
				const struct job *job)
{
	struct pmu *pmu = tc->pmu;

	pmu->driver->arm(pmu, pair[INSTRUCTIONS], 0);
	pmu->driver->arm(pmu, pair[BRANCHES], 0);
	gated_job(tc, BIT(pair[INSTRUCTIONS]) | BIT(pair[BRANCHES]), job);
	return pmu->driver->read(pmu, pair[INSTRUCTIONS]) - pmu->driver->read(pmu, pair[BRANCHES]);
}

static void compare_pair(struct test_case *tc, const unsigned int pair[2],
			 const struct workload *work, enum level level, enum level counted)
{
	/* A host interrupt may fall between the starts of the two counters, or their stops. */
	const uint64_t slack = MORE_LOOPS / 2;
	uint64_t expected =
		level == counted ? MORE_LOOPS * (work->instructions - work->branches) : 0;
	uint64_t rise;

	tc->pmu->driver->select(tc->pmu, pair[INSTRUCTIONS],
				&(struct event_spec){ EVENT_INSTRUCTIONS, .levels = BIT(counted) });
	tc->pmu->driver->select(tc->pmu, pair[BRANCHES],
				&(struct event_spec){ EVENT_BRANCHES, .levels = BIT(counted) });
	rise = difference_over(tc, pair, JOB(*work, FEW_LOOPS + MORE_LOOPS, level)) -
	       difference_over(tc, pair, JOB(*work, FEW_LOOPS, level));
	case_detail(tc, "%s in ring %u, counting ring %u, with branches on counter %u", work->name,
		    level == LEVEL_USER ? 3 : 0, counted == LEVEL_USER ? 3 : 0, pair[BRANCHES]);
	/* Add 1000, because the difference may be negative and the check is unsigned. */
	expect_between(
		tc, "1000 + (instructions minus branches) for 18 iterations, minus the same for 2",
		1000 + rise, 1000 + expected - slack, 1000 + expected + slack);
}

TEST(count, guest_entries, .ground = GROUND_GROSS,
     .rule = "A VM entry may count as one instruction and one branch, but must not add "
	     "to only one of those counts",
     .topic = TOPIC_EVENTS, .covers = "kind:D5 kind:H2", .pmus = "amd", .min_counters = 2,
     .each_counter_of = BIT(EVENT_INSTRUCTIONS),
     .after = "count.intercepted,count.intercepted_level,count.together,count.between_exits")
{
	uint64_t others = tc->counters & ~BIT(tc->counter), later = others & ~low_bits(tc->counter);
	const unsigned int pair[] = { tc->counter, lowest_bit(later ? later : others) };

	if (!others)
		case_skip(tc, "needs a second working counter");
	irq_mask();
	for_each_registered(work, workloads) {
		for (enum level level = LEVEL_KERNEL; level <= LEVEL_USER; level++) {
			if (!(work->traits & WORK_INTERCEPTED) || !workload_suits(tc, work, level))
				continue;
			case_extend(tc, 0);
			compare_pair(tc, pair, work, level, LEVEL_KERNEL);
			compare_pair(tc, pair, work, level, LEVEL_USER);
		}
	}
}
