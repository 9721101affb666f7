/* The CMASK, INV and edge fields of an event select. Each is set on a running counter. */
#include "tests/support/x86_64/counter_group.h"

#define LOOPS	      2000
#define STALLED_LOOPS 100
/* No core retires more in one cycle. */
#define WIDEST_RETIREMENT 32

#define MANUAL                                                                                \
	"Intel SDM vol. 3B, Architectural Performance Monitoring Version 1; AMD APM vol. 2, " \
	"Core Performance Event-Select Registers"

enum { SUBJECT, CLOCK, PARTNER };

static uint64_t masked(const struct test_case *tc, enum event_id event, uint64_t threshold)
{
	return tc->pmu->code[event] | field_put(EVTSEL_CMASK, threshold);
}

/* Zen reserves masks from 128, and CPUs up to family 10h those from 4. */
static uint64_t threshold_bits(const struct test_case *tc)
{
	if (x86_is_intel(tc))
		return BITS(7, 0);
	return x86_of(tc->pmu)->model.family > 0x10 ? BITS(6, 0) : BITS(1, 0);
}

static bool counts_cycles(const struct test_case *tc)
{
	return tc->pmu->counter[tc->counter].events & BIT(EVENT_CYCLES);
}

/* Starts the counter under test, and a second counter for cycles: a fixed one if possible. */
static void start_group(struct test_case *tc, struct counter_group *group)
{
	*group = (struct counter_group){ 0 };
	tc->event = EVENT_INSTRUCTIONS;
	if (!counter_group_add(tc, group, BIT(tc->counter), tc->event))
		case_skip(tc, "this counter cannot count instructions");
	if (!counter_group_add(tc, group, FIXED_COUNTERS, EVENT_CYCLES) &&
	    !counter_group_add(tc, group, GENERAL_COUNTERS, EVENT_CYCLES))
		case_skip(tc, "no second counter counts cycles");
}

static uint64_t count_with(struct test_case *tc, struct counter_group *group, uint64_t code)
{
	case_detail(tc, "event select bits 0x%lx", code);
	counter_group_set_code(tc, group, SUBJECT, code);
	counter_group_measure(tc, group, &spin_loop, LOOPS);
	return group->delta[SUBJECT];
}

static void expect_every_cycle(struct test_case *tc, struct counter_group *group, uint64_t code)
{
	uint64_t count = count_with(tc, group, code);

	expect_near(tc,
		    "the count of a CMASK condition that holds in every cycle, against core cycles",
		    count, group->delta[CLOCK]);
}

static void expect_hardly_any(struct test_case *tc, struct counter_group *group, const char *what,
			      uint64_t code)
{
	uint64_t count = count_with(tc, group, code);

	expect_at_most(tc, what, count, group->delta[CLOCK] / 16);
}

static void expect_plain_count(struct test_case *tc, struct counter_group *group, uint64_t code)
{
	expect_count(tc, "instructions counted with CMASK=0", count_with(tc, group, code),
		     job_events(tc, USER_JOB(LOOPS)));
}

TEST(count, threshold, .ground = GROUND_MANUAL,
     .rule = "With CMASK=N, a counter adds one in each cycle that has at least N events",
     .manual = MANUAL, .covers = "kind:D7 peer:C19", .pmus = "intel,amd,knc", .needs = CAN_STEP,
     .each_counter_of = EACH_GENERAL,
     .after = "register.controls,count.alike,count.fixed_twins,count.cycles,count.together,"
	      "control.new_event")
{
	const uint64_t instructions = LOOPS * spin_loop.instructions;
	struct counter_group group;
	uint64_t most;

	start_group(tc, &group);
	most = job_events(tc, USER_JOB(LOOPS)).most + count_noise(tc, instructions);
	for_each_bit(bit, threshold_bits(tc)) {
		uint64_t count = count_with(tc, &group, masked(tc, EVENT_INSTRUCTIONS, BIT(bit)));

		expect_between(tc, "cycles in which at least CMASK instructions retired", count,
			       bit ? 0 : instructions / WIDEST_RETIREMENT, most / BIT(bit) + 1);
	}
	/*
	 * Each cycle has exactly one cycle event, so CMASK=1 always matches and CMASK=2 never does.
	 */
	if (counts_cycles(tc)) {
		expect_every_cycle(tc, &group, masked(tc, EVENT_CYCLES, 1));
		expect_hardly_any(tc, &group, "the count of the cycles event with CMASK=2",
				  masked(tc, EVENT_CYCLES, 2));
	}
	/* A hypervisor programs the host's counter differently when the interrupt is enabled. */
	arm_counter(tc, BIT(30));
	expect_at_most(
		tc, "cycles in which at least two instructions retired, with the interrupt enabled",
		count_with(tc, &group, masked(tc, EVENT_INSTRUCTIONS, 2) | EVTSEL_INT),
		most / 2 + 1);
	if (counts_cycles(tc))
		expect_every_cycle(tc, &group, masked(tc, EVENT_CYCLES, 1) | EVTSEL_INT);
	expect_plain_count(tc, &group, masked(tc, EVENT_INSTRUCTIONS, 0));
}

TEST(count, invert, .ground = GROUND_MANUAL,
     .rule = "With INV and CMASK=N, a counter adds one in each cycle that has fewer "
	     "than N events",
     .manual = MANUAL, .covers = "kind:D7", .pmus = "intel,amd,knc", .needs = CAN_STEP,
     .each_counter_of = EACH_GENERAL,
     .after = "count.threshold,register.controls,count.cycles,count.together,control.new_event")
{
	struct counter_group group;

	start_group(tc, &group);
	if (counts_cycles(tc)) {
		expect_hardly_any(tc, &group, "the count of the cycles event with CMASK=1 and INV",
				  masked(tc, EVENT_CYCLES, 1) | EVTSEL_INV);
		expect_every_cycle(tc, &group, masked(tc, EVENT_CYCLES, 2) | EVTSEL_INV);
	}
	if (counter_group_add(tc, &group, GENERAL_COUNTERS, EVENT_INSTRUCTIONS)) {
		for (uint64_t threshold = 1; threshold <= 3; threshold++) {
			uint64_t code = masked(tc, EVENT_INSTRUCTIONS, threshold), below;

			counter_group_set_code(tc, &group, PARTNER, code);
			below = count_with(tc, &group, code | EVTSEL_INV);
			expect_near(
				tc,
				"the sum of the counts with and without INV, against core cycles",
				below + group.delta[PARTNER], group.delta[CLOCK]);
		}
	}
	/* Clearing INV must take effect when nothing else in the event select changes. */
	if (counts_cycles(tc)) {
		count_with(tc, &group, masked(tc, EVENT_CYCLES, 1) | EVTSEL_INV);
		expect_every_cycle(tc, &group, masked(tc, EVENT_CYCLES, 1));
	}
}

TEST(count, edge, .ground = GROUND_MANUAL,
     .rule = "With edge detect set, a counter adds one each time that its condition "
	     "becomes true",
     .manual = MANUAL, .covers = "kind:D7", .pmus = "intel,amd,knc", .needs = CAN_STEP,
     .each_counter_of = EACH_GENERAL,
     .after = "count.threshold,count.invert,register.controls,count.cycles,count.together,"
	      "control.new_event")
{
	struct counter_group group;

	start_group(tc, &group);
	/* Retirement stops and starts again at each of this loop's cache misses. */
	for (uint64_t invert = 0; invert <= EVTSEL_INV; invert += EVTSEL_INV) {
		case_detail(tc, "edge detect on cycles that retire %s",
			    invert ? "nothing" : "something");
		counter_group_set_code(tc, &group, SUBJECT,
				       masked(tc, EVENT_INSTRUCTIONS, 1) | EVTSEL_EDGE | invert);
		counter_group_measure(tc, &group, &cache_miss_loop, STALLED_LOOPS);
		expect_between(tc, "edges counted in a loop that stalls at 100 cache misses",
			       group.delta[SUBJECT], STALLED_LOOPS / 2,
			       MIN(group.delta[CLOCK] / 2 + 1,
				   2 * (uint64_t)STALLED_LOOPS * cache_miss_loop.instructions));
	}
	if (counts_cycles(tc)) {
		count_with(tc, &group, masked(tc, EVENT_CYCLES, 1));
		expect_hardly_any(
			tc, &group,
			"edges counted for the cycles event with CMASK=1, which always holds",
			masked(tc, EVENT_CYCLES, 1) | EVTSEL_EDGE);
		expect_every_cycle(tc, &group, masked(tc, EVENT_CYCLES, 1));
	}
}
