/* The counter mask, invert and edge. Each is set on a counter that is already running. */
#include "tests/support/x86_64/side_by_side.h"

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
	if (is_intel(tc))
		return BITS(7, 0);
	return x86_of(tc->pmu)->model.family > 0x10 ? BITS(6, 0) : BITS(1, 0);
}

static bool counts_cycles(const struct test_case *tc)
{
	return tc->pmu->counter[tc->counter].events & BIT(EVENT_CYCLES);
}

/* The counter under test, and another on cycles, which is a fixed one if there is one. */
static void start_watchers(struct test_case *tc, struct watchers *watchers)
{
	*watchers = (struct watchers){ 0 };
	tc->event = EVENT_INSTRUCTIONS;
	if (!add_watcher(tc, watchers, BIT(tc->counter), tc->event))
		skip(tc, "instructions are not offered");
	if (!add_watcher(tc, watchers, FIXED_COUNTERS, EVENT_CYCLES) &&
	    !add_watcher(tc, watchers, GENERAL_COUNTERS, EVENT_CYCLES))
		skip(tc, "no second counter counts cycles");
}

static uint64_t count_with(struct test_case *tc, struct watchers *watchers, uint64_t code)
{
	detail(tc, "event select bits 0x%lx", code);
	recode_watcher(tc, watchers, SUBJECT, code);
	watchers_measure(tc, watchers, &spin_loop, LOOPS);
	return watchers->gain[SUBJECT];
}

static void expect_every_cycle(struct test_case *tc, struct watchers *watchers, uint64_t code)
{
	uint64_t count = count_with(tc, watchers, code);

	expect_near(tc, "cycles in which a condition that always holds held", count,
		    watchers->gain[CLOCK]);
}

static void expect_hardly_any(struct test_case *tc, struct watchers *watchers, const char *what,
			      uint64_t code)
{
	uint64_t count = count_with(tc, watchers, code);

	expect_at_most(tc, what, count, watchers->gain[CLOCK] / 16);
}

static void expect_plain_count(struct test_case *tc, struct watchers *watchers, uint64_t code)
{
	const uint64_t instructions = LOOPS * spin_loop.instructions;

	expect_count(tc, "instructions counted without a mask", count_with(tc, watchers, code),
		     (struct range){ instructions, instructions + LEVEL_CHANGE_ADDS });
}

TEST(count, threshold,
     .rule = "With a counter mask, a counter adds one in each cycle that has that many events",
     .manual = MANUAL, .covers = "kind:D7 peer:C19", .pmus = "intel,amd,knc", .needs = CAN_STEP,
     .each_counter_of = EACH_GENERAL,
     .after = "register.controls,count.alike,count.fixed_twins,count.cycles,count.together,"
	      "control.new_event")
{
	const uint64_t instructions = LOOPS * spin_loop.instructions;
	struct watchers watchers;
	uint64_t most;

	start_watchers(tc, &watchers);
	most = instructions + LEVEL_CHANGE_ADDS + count_noise(tc, instructions);
	for_each_bit(bit, threshold_bits(tc)) {
		uint64_t count =
			count_with(tc, &watchers, masked(tc, EVENT_INSTRUCTIONS, BIT(bit)));

		expect_between(tc, "cycles in which so many instructions retired", count,
			       bit ? 0 : instructions / WIDEST_RETIREMENT, most / BIT(bit) + 1);
	}
	/* Each cycle has exactly one cycle event, which pins the comparison down. */
	if (counts_cycles(tc)) {
		expect_every_cycle(tc, &watchers, masked(tc, EVENT_CYCLES, 1));
		expect_hardly_any(tc, &watchers, "cycles with two cycle events",
				  masked(tc, EVENT_CYCLES, 2));
	}
	/* A hypervisor sets a counter that samples up in another way. */
	arm_counter(tc, BIT(30));
	expect_at_most(tc, "cycles in which two instructions retired, with a period set",
		       count_with(tc, &watchers, masked(tc, EVENT_INSTRUCTIONS, 2) | EVTSEL_INT),
		       most / 2 + 1);
	if (counts_cycles(tc))
		expect_every_cycle(tc, &watchers, masked(tc, EVENT_CYCLES, 1) | EVTSEL_INT);
	expect_plain_count(tc, &watchers, masked(tc, EVENT_INSTRUCTIONS, 0));
}

TEST(count, invert,
     .rule = "With invert, a counter adds one in each cycle that its mask leaves out",
     .manual = MANUAL, .covers = "kind:D7", .pmus = "intel,amd,knc", .needs = CAN_STEP,
     .each_counter_of = EACH_GENERAL,
     .after = "count.threshold,register.controls,count.cycles,count.together,control.new_event")
{
	struct watchers watchers;

	start_watchers(tc, &watchers);
	if (counts_cycles(tc)) {
		expect_hardly_any(tc, &watchers, "cycles without a cycle event",
				  masked(tc, EVENT_CYCLES, 1) | EVTSEL_INV);
		expect_every_cycle(tc, &watchers, masked(tc, EVENT_CYCLES, 2) | EVTSEL_INV);
	}
	if (add_watcher(tc, &watchers, GENERAL_COUNTERS, EVENT_INSTRUCTIONS)) {
		for (uint64_t threshold = 1; threshold <= 3; threshold++) {
			uint64_t code = masked(tc, EVENT_INSTRUCTIONS, threshold), below;

			recode_watcher(tc, &watchers, PARTNER, code);
			below = count_with(tc, &watchers, code | EVTSEL_INV);
			expect_near(tc, "cycles under a mask and under its inverse, together",
				    below + watchers.gain[PARTNER], watchers.gain[CLOCK]);
		}
	}
	/* Only the bit itself is taken away. */
	if (counts_cycles(tc)) {
		count_with(tc, &watchers, masked(tc, EVENT_CYCLES, 1) | EVTSEL_INV);
		expect_every_cycle(tc, &watchers, masked(tc, EVENT_CYCLES, 1));
	}
}

TEST(count, edge, .rule = "With edge, a counter adds one each time that its condition becomes true",
     .manual = MANUAL, .covers = "kind:D7", .pmus = "intel,amd,knc", .needs = CAN_STEP,
     .each_counter_of = EACH_GENERAL,
     .after = "count.threshold,count.invert,register.controls,count.cycles,count.together,"
	      "control.new_event")
{
	struct watchers watchers;

	start_watchers(tc, &watchers);
	/* Retirement stops and starts again at each of this loop's cache misses. */
	for (uint64_t invert = 0; invert <= EVTSEL_INV; invert += EVTSEL_INV) {
		detail(tc, "edges of cycles that retire %s", invert ? "nothing" : "something");
		recode_watcher(tc, &watchers, SUBJECT,
			       masked(tc, EVENT_INSTRUCTIONS, 1) | EVTSEL_EDGE | invert);
		watchers_measure(tc, &watchers, &cache_miss_loop, STALLED_LOOPS);
		expect_between(tc, "edges", watchers.gain[SUBJECT], STALLED_LOOPS / 2,
			       MIN(watchers.gain[CLOCK] / 2 + 1,
				   2 * (uint64_t)STALLED_LOOPS * cache_miss_loop.instructions));
	}
	if (counts_cycles(tc)) {
		count_with(tc, &watchers, masked(tc, EVENT_CYCLES, 1));
		expect_hardly_any(tc, &watchers, "edges of a condition that always holds",
				  masked(tc, EVENT_CYCLES, 1) | EVTSEL_EDGE);
		expect_every_cycle(tc, &watchers, masked(tc, EVENT_CYCLES, 1));
	}
}
