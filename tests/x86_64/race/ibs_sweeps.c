/* On the IBS model: every interleaving of a sample and its NMI with start, stop and restart. */
#include "tests/x86_64/race/ibs_scenario.h"

/* These judge the driver's code, which is the same on every CPU. */
#define ON_IBS_MODEL                                                                           \
	.pmus = "model.ibs", .needs = CAN_NMI, .scope = SCOPE_ONE_CPU, .topic = TOPIC_CONTROL, \
	.covers = "kind:K1 kind:K2", .after = "race.stop_window"

#define SCENARIO(body, pattern, first, second, throttles) \
	((struct scenario){ body, pattern, { first, second }, throttles })

/* `grain` is for sweep=full. */
static void expect_no_violation(struct search *search, struct scenario scenario, enum grain grain)
{
	search->grain = sweep_is_full() ? grain : GRAIN_COARSE;
	if (scenario_search(search, &scenario, UINT64_MAX)) {
		const char *violation = violation_names[lowest_bit(search->violations)];

		detail(search->tc, "%s, at boundaries %u and %u", violation,
		       (unsigned int)search->x, (unsigned int)search->y);
		scenario_tell(search, &scenario, violation);
		expect_that(search->tc, "no interleaving goes wrong", false);
	}
}

/* Takes the scene through start, stop and restart. */
static void sweep_bodies(struct search *search, struct scenario scenario, enum grain grain)
{
	for (scenario.body = BODY_START; scenario.body <= BODY_RESTART; scenario.body++)
		expect_no_violation(search, scenario, grain);
}

/* A sweep that never wiped a sample never reached the race. */
static void sum_up(struct search *search)
{
	fact(search->tc, "%u interleavings: %u samples wiped by a stop, %u late NMIs claimed",
	     (unsigned int)search->trials, (unsigned int)search->lost, (unsigned int)search->late);
	expect_at_least(search->tc, "samples that a stop wiped", search->lost, 1);
	expect_at_least(search->tc, "NMIs that came late", search->late, 1);
}

TEST(race, sweep_one_unit, ON_IBS_MODEL,
     .rule = "Start, stop and restart hold for a sample at each boundary, at each NMI latency")
{
	struct search search;

	search_open(&search, tc, &ibs_sound_protocol);
	for (enum source unit = FROM_FETCH; unit <= FROM_OP; unit++) {
		sweep_bodies(&search, SCENARIO(0, PATTERN_ALONE, unit, FROM_NOWHERE, false),
			     GRAIN_FINE);
		sweep_bodies(&search, SCENARIO(0, PATTERN_ALONE, unit, FROM_NOWHERE, true),
			     unit == FROM_OP ? GRAIN_FINE : GRAIN_FINE_Y);
		expect_no_violation(&search,
				    SCENARIO(BODY_TWO_STOPS, PATTERN_BOTH_LATE, unit, unit, false),
				    GRAIN_COARSE);
	}
	sum_up(&search);
}

TEST(race, sweep_both_units, ON_IBS_MODEL,
     .rule = "They hold when both units sample at once, whether the two NMIs merge or not")
{
	struct search search;

	search_open(&search, tc, &ibs_sound_protocol);
	sweep_bodies(&search, SCENARIO(0, PATTERN_TOGETHER, FROM_FETCH, FROM_OP, false),
		     GRAIN_FINE);
	expect_no_violation(&search,
			    SCENARIO(BODY_STOP, PATTERN_TOGETHER, FROM_FETCH, FROM_OP, true),
			    GRAIN_FINE_Y);
	for (enum pattern pattern = PATTERN_TOGETHER; pattern <= PATTERN_BOTH_LATE; pattern++) {
		expect_no_violation(&search,
				    SCENARIO(BODY_STOP, pattern, FROM_OP, FROM_FETCH, false),
				    GRAIN_COARSE);
		/* In either order, with and without throttling. */
		for (unsigned int way = 0; sweep_is_full() && way < 4; way++)
			sweep_bodies(&search, SCENARIO(0, pattern, way % 2, 1 - way % 2, way / 2),
				     GRAIN_COARSE);
	}
	sum_up(&search);
}

TEST(race, sweep_core_nmi, ON_IBS_MODEL,
     .rule = "They hold when a core counter's NMI comes before or after the sample's own")
{
	struct search search;

	search_open(&search, tc, &ibs_sound_protocol);
	for (enum source unit = sweep_is_full() ? FROM_FETCH : FROM_OP; unit <= FROM_OP; unit++) {
		for (unsigned int throttles = 0; throttles < 2; throttles++) {
			bool finest = unit == FROM_OP && !throttles;

			sweep_bodies(&search,
				     SCENARIO(0, PATTERN_OVERTAKEN, unit, FROM_CORE, throttles),
				     finest ? GRAIN_FINE : GRAIN_FINE_Y);
			expect_no_violation(
				&search,
				SCENARIO(BODY_STOP, PATTERN_TWO_NMIS, unit, FROM_CORE, throttles),
				finest ? GRAIN_FINE : GRAIN_COARSE);
			expect_no_violation(&search,
					    SCENARIO(BODY_RESTART, PATTERN_TWO_NMIS, unit,
						     FROM_CORE, throttles),
					    GRAIN_COARSE);
		}
	}
	sum_up(&search);
}

TEST(race, sweep_foreign_nmi, ON_IBS_MODEL,
     .rule = "A foreign NMI at any boundary is swallowed only by a stop, and at most one by each")
{
	struct search search;

	search_open(&search, tc, &ibs_sound_protocol);
	sweep_bodies(&search, SCENARIO(0, PATTERN_TWO_NMIS, FROM_OP, FROM_ELSEWHERE, false),
		     GRAIN_COARSE);
	sweep_bodies(&search, SCENARIO(0, PATTERN_OVERTAKEN, FROM_OP, FROM_ELSEWHERE, false),
		     GRAIN_FINE_Y);
	fact(tc, "%u foreign NMIs swallowed", (unsigned int)search.swallowed);
	sum_up(&search);
}

struct weakness {
	enum violation violation;
	struct scenario scenario; /* one that the driver's own protocol passes above */
};

#define ALONE(body, throttles)                                            \
	{                                                                 \
		body, PATTERN_ALONE, { FROM_OP, FROM_NOWHERE }, throttles \
	}
#define WITH_CORE(body, pattern, throttles)                      \
	{                                                        \
		body, pattern, { FROM_OP, FROM_CORE }, throttles \
	}

/* The default report has room for the timelines of the first `told`. */
static void expect_violations(struct test_case *tc, const struct ibs_protocol *protocol,
			      const struct weakness *weaknesses, size_t count, size_t told)
{
	struct search search;

	search_open(&search, tc, protocol);
	for (size_t i = 0; i < count; i++) {
		const struct weakness *weakness = &weaknesses[i];
		const char *violation = violation_names[weakness->violation];

		detail(tc, "%s", violation);
		expect_that(
			tc, "the sweep finds the protocol's flaw",
			scenario_search(&search, &weakness->scenario, BIT(weakness->violation)));
		if (i < told || sweep_is_full())
			scenario_tell(&search, &weakness->scenario, violation);
		else
			fact(tc, "also caught: %s", violation);
	}
}

TEST(race, protocol_a, ON_IBS_MODEL,
     .rule = "The sweep catches protocol A, which clears STARTED before it sets STOPPING")
{
	static const struct weakness weaknesses[] = {
		{ VIOLATION_UNKNOWN_NMI, ALONE(BODY_STOP, false) },
		{ VIOLATION_DOUBLED, WITH_CORE(BODY_START, PATTERN_OVERTAKEN, true) },
	};

	expect_violations(tc, &protocol_a, weaknesses, ARRAY_SIZE(weaknesses), 1);
}

TEST(race, protocol_b, ON_IBS_MODEL,
     .rule = "The sweep catches protocol B, whose stop can nest and whose start forgets a late NMI")
{
	static const struct weakness weaknesses[] = {
		{ VIOLATION_STOPPED_TWICE, ALONE(BODY_STOP, true) },
		{ VIOLATION_UNKNOWN_NMI, ALONE(BODY_RESTART, false) },
	};

	expect_violations(tc, &protocol_b, weaknesses, ARRAY_SIZE(weaknesses), 1);
}

/* D has all but the last. */
static const struct weakness weaknesses_of_c[] = {
	{ VIOLATION_LEFT_RUNNING, ALONE(BODY_STOP, false) },
	{ VIOLATION_DOUBLED, WITH_CORE(BODY_STOP, PATTERN_TWO_NMIS, false) },
	{ VIOLATION_UNKNOWN_NMI,
	  { BODY_TWO_STOPS, PATTERN_BOTH_LATE, { FROM_OP, FROM_OP }, false } },
	{ VIOLATION_PHANTOM, WITH_CORE(BODY_RESTART, PATTERN_OVERTAKEN, false) },
};

TEST(race, protocol_c, ON_IBS_MODEL,
     .rule = "The sweep catches protocol C, whose stop writes a stale valid bit back")
{
	expect_violations(tc, &protocol_c, weaknesses_of_c, ARRAY_SIZE(weaknesses_of_c), 1);
}

TEST(race, protocol_d, ON_IBS_MODEL,
     .rule = "The sweep catches protocol D, whose start cures only the phantom sample of C")
{
	const size_t shared = ARRAY_SIZE(weaknesses_of_c) - 1;
	struct search search;

	search_open(&search, tc, &protocol_d);
	for (size_t i = 0; i <= shared; i++) {
		const struct weakness *weakness = &weaknesses_of_c[i];

		detail(tc, "%s", violation_names[weakness->violation]);
		expect_equal(
			tc, "whether the sweep finds the flaw",
			scenario_search(&search, &weakness->scenario, BIT(weakness->violation)),
			i < shared);
	}
}

TEST(race, protocol_m, ON_IBS_MODEL,
     .rule = "The sweep catches protocol M, the stop of C with the handler of A")
{
	static const struct weakness weakness = { VIOLATION_UNKNOWN_NMI, ALONE(BODY_STOP, false) };

	expect_violations(tc, &protocol_m, &weakness, 1, 1);
}
