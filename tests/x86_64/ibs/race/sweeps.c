/* On the IBS model: every interleaving of a sample and its NMI with start, stop and restart. */
#include "tests/x86_64/ibs/race/scenario.h"

/* These tests check the driver's code, which is the same on every CPU. */
#define ON_IBS_MODEL                                                                           \
	.pmus = "model.ibs", .needs = CAN_NMI, .scope = SCOPE_ONE_CPU, .topic = TOPIC_CONTROL, \
	.covers = "kind:K1 kind:K2", .after = "race.stop_window"

#define SCENARIO(body, pattern, first, second, throttles) \
	((struct scenario){ body, pattern, { first, second }, throttles })

/* `grain` applies with sweep=full; the default is GRAIN_COARSE. */
static void expect_no_violation(struct search *search, struct scenario scenario, enum grain grain)
{
	search->grain = sweep_is_full() ? grain : GRAIN_COARSE;
	if (ibs_search_run(search, &scenario, UINT64_MAX)) {
		const char *violation = ibs_violation_names[lowest_bit(search->violations)];

		case_detail(search->tc,
			    "%s, with the sample and NMI injected at steps %u and %u of the driver",
			    violation, (unsigned int)search->x, (unsigned int)search->y);
		ibs_search_log_trial(search, &scenario, violation);
		expect_that(search->tc,
			    "the IBS driver handles every interleaving of sample and NMI correctly",
			    false);
	}
}

/* Runs the scenario in the driver's start, in its stop, and in a stop followed by a start. */
static void sweep_bodies(struct search *search, struct scenario scenario, enum grain grain)
{
	for (scenario.body = BODY_START; scenario.body <= BODY_RESTART; scenario.body++)
		expect_no_violation(search, scenario, grain);
}

/* A sweep in which no stop erased a sample has not reached the race, and proves nothing. */
static void report_sweep(struct search *search)
{
	note_fact(search->tc, "%u interleavings: %u samples wiped by a stop, %u late NMIs claimed",
		  (unsigned int)search->trials, (unsigned int)search->lost,
		  (unsigned int)search->late);
	expect_at_least(search->tc, "interleavings in which the stop erased a sample", search->lost,
			1);
	expect_at_least(search->tc, "NMIs that arrived after their sample was gone", search->late,
			1);
}

TEST(race, sweep_one_unit, ON_IBS_MODEL, .ground = GROUND_GROSS,
     .rule = "The IBS driver starts, stops and restarts correctly wherever a sample and "
	     "its NMI fall in that code")
{
	struct search search;

	ibs_search_open(&search, tc, &ibs_race_free_protocol);
	for (enum source unit = FROM_FETCH; unit <= FROM_OP; unit++) {
		sweep_bodies(&search, SCENARIO(0, PATTERN_ALONE, unit, FROM_NOWHERE, false),
			     GRAIN_FINE);
		sweep_bodies(&search, SCENARIO(0, PATTERN_ALONE, unit, FROM_NOWHERE, true),
			     unit == FROM_OP ? GRAIN_FINE : GRAIN_FINE_Y);
		expect_no_violation(&search,
				    SCENARIO(BODY_TWO_STOPS, PATTERN_BOTH_LATE, unit, unit, false),
				    GRAIN_COARSE);
	}
	report_sweep(&search);
}

TEST(race, sweep_both_units, ON_IBS_MODEL, .ground = GROUND_GROSS,
     .rule = "The IBS driver starts and stops correctly when both units sample at once, "
	     "whether or not the two NMIs merge")
{
	struct search search;

	ibs_search_open(&search, tc, &ibs_race_free_protocol);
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
	report_sweep(&search);
}

TEST(race, sweep_core_nmi, ON_IBS_MODEL, .ground = GROUND_GROSS,
     .rule = "The IBS driver starts and stops correctly when a core counter's NMI "
	     "arrives before or after the sample's NMI")
{
	struct search search;

	ibs_search_open(&search, tc, &ibs_race_free_protocol);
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
	report_sweep(&search);
}

TEST(race, sweep_foreign_nmi, ON_IBS_MODEL, .ground = GROUND_GROSS,
     .rule = "The IBS driver claims at most one NMI from another source for each stop, "
	     "wherever that NMI arrives")
{
	struct search search;

	ibs_search_open(&search, tc, &ibs_race_free_protocol);
	sweep_bodies(&search, SCENARIO(0, PATTERN_TWO_NMIS, FROM_OP, FROM_ELSEWHERE, false),
		     GRAIN_COARSE);
	sweep_bodies(&search, SCENARIO(0, PATTERN_OVERTAKEN, FROM_OP, FROM_ELSEWHERE, false),
		     GRAIN_FINE_Y);
	note_fact(tc, "%u NMIs from another source were claimed as late IBS NMIs",
		  (unsigned int)search.swallowed);
	report_sweep(&search);
}

struct known_race {
	enum violation violation;
	struct scenario scenario; /* the sweeps above run it on the driver's own protocol */
};

#define ALONE(body, throttles)                                            \
	{                                                                 \
		body, PATTERN_ALONE, { FROM_OP, FROM_NOWHERE }, throttles \
	}
#define WITH_CORE(body, pattern, throttles)                      \
	{                                                        \
		body, pattern, { FROM_OP, FROM_CORE }, throttles \
	}

/* To keep the report short, only the first `timelines` get a timeline unless sweep=full is given.
 */
static void expect_violations(struct test_case *tc, const struct ibs_protocol *protocol,
			      const struct known_race *races, size_t count, size_t timelines)
{
	struct search search;

	ibs_search_open(&search, tc, protocol);
	for (size_t i = 0; i < count; i++) {
		const struct known_race *race = &races[i];
		const char *violation = ibs_violation_names[race->violation];

		case_detail(tc, "%s", violation);
		expect_that(tc, "the sweep detects this known race of the protocol",
			    ibs_search_run(&search, &race->scenario, BIT(race->violation)));
		if (i < timelines || sweep_is_full())
			ibs_search_log_trial(&search, &race->scenario, violation);
		else
			note_fact(tc, "also caught: %s", violation);
	}
}

TEST(race, protocol_a, ON_IBS_MODEL, .ground = GROUND_GROSS,
     .rule = "The sweep detects the races of IBS protocol A, whose stop clears STARTED "
	     "before it sets STOPPING")
{
	static const struct known_race races[] = {
		{ VIOLATION_UNKNOWN_NMI, ALONE(BODY_STOP, false) },
		{ VIOLATION_DOUBLED, WITH_CORE(BODY_START, PATTERN_OVERTAKEN, true) },
	};

	expect_violations(tc, &ibs_protocol_a, races, ARRAY_SIZE(races), 1);
}

TEST(race, protocol_b, ON_IBS_MODEL, .ground = GROUND_GROSS,
     .rule = "The sweep detects the races of IBS protocol B, whose stop can nest and "
	     "whose start forgets a pending NMI")
{
	static const struct known_race races[] = {
		{ VIOLATION_STOPPED_TWICE, ALONE(BODY_STOP, true) },
		{ VIOLATION_UNKNOWN_NMI, ALONE(BODY_RESTART, false) },
	};

	expect_violations(tc, &ibs_protocol_b, races, ARRAY_SIZE(races), 1);
}

/* Protocol D has all of these but the last. */
static const struct known_race races_of_c[] = {
	{ VIOLATION_LEFT_RUNNING, ALONE(BODY_STOP, false) },
	{ VIOLATION_DOUBLED, WITH_CORE(BODY_STOP, PATTERN_TWO_NMIS, false) },
	{ VIOLATION_UNKNOWN_NMI,
	  { BODY_TWO_STOPS, PATTERN_BOTH_LATE, { FROM_OP, FROM_OP }, false } },
	{ VIOLATION_PHANTOM, WITH_CORE(BODY_RESTART, PATTERN_OVERTAKEN, false) },
};

TEST(race, protocol_c, ON_IBS_MODEL, .ground = GROUND_GROSS,
     .rule = "The sweep detects the races of IBS protocol C, whose stop writes a stale "
	     "valid bit back")
{
	expect_violations(tc, &ibs_protocol_c, races_of_c, ARRAY_SIZE(races_of_c), 1);
}

TEST(race, protocol_d, ON_IBS_MODEL, .ground = GROUND_GROSS,
     .rule = "The sweep shows that IBS protocol D has the races of C, except for the "
	     "phantom sample")
{
	const size_t shared = ARRAY_SIZE(races_of_c) - 1;
	struct search search;

	ibs_search_open(&search, tc, &ibs_protocol_d);
	for (size_t i = 0; i <= shared; i++) {
		const struct known_race *race = &races_of_c[i];

		case_detail(tc, "%s", ibs_violation_names[race->violation]);
		expect_equal(tc, "whether the sweep detects this race (1 is yes)",
			     ibs_search_run(&search, &race->scenario, BIT(race->violation)),
			     i < shared);
	}
}

TEST(race, protocol_m, ON_IBS_MODEL, .ground = GROUND_GROSS,
     .rule = "The sweep detects the race of IBS protocol M, which pairs the stop of C "
	     "with the handler of A")
{
	static const struct known_race race = { VIOLATION_UNKNOWN_NMI, ALONE(BODY_STOP, false) };

	expect_violations(tc, &ibs_protocol_m, &race, 1, 1);
}
