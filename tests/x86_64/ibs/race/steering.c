/*
 * On hardware or the model: chooses periods so that samples and their NMIs fall inside the driver's
 * stop. An attempt is one start, a fixed workload and one stop.
 */
#include "tests/x86_64/ibs/race/protocols.h"

#define ATTEMPTS      160
#define RACY_ATTEMPTS 800
#define SEARCH_LIMIT  BIT(19) /* periods up to here are tried */
#define WIDEST_AIM    2048

/*
 * When the sample was served, in the order of growing periods: before the stop, inside it, not at
 * all but with a late NMI, or not at all.
 */
enum landing { LANDED_BEFORE, LANDED_INSIDE, LANDED_LATE, LANDED_NEVER, LANDINGS };

struct steering {
	struct test_case *tc;
	const struct ibs_protocol *protocol;
	struct ibs_sampler sampler;
	uint64_t loops; /* of work between start and stop */
	/*
	 * The edges of the window. edge[0] is the shortest period whose NMI comes after the stop
	 * has begun; edge[1] is the shortest that gives no NMI.
	 */
	uint64_t edge[2];
	volatile bool stopping;
	volatile enum landing served;

	unsigned int attempts, landings[LANDINGS];
	uint64_t violations;
};

static void note_landing(struct ibs_sampler *sampler, const struct sample *sample)
{
	struct steering *steering = sampler->context;

	(void)sample;
	if (!sampler->samples)
		steering->served = steering->stopping ? LANDED_INSIDE : LANDED_BEFORE;
}

static uint64_t find_violations(const struct steering *steering, uint64_t unknown)
{
	const struct ibs_unit *unit = steering->sampler.unit;

	return (unknown ? BIT(VIOLATION_UNKNOWN_NMI) : 0) |
	       (steering->sampler.samples > 1 ? BIT(VIOLATION_DOUBLED) : 0) |
	       (ibs_read_control(unit) & unit->enable ? BIT(VIOLATION_LEFT_RUNNING) : 0) |
	       (unit->stops > 1 ? BIT(VIOLATION_STOPPED_TWICE) : 0);
}

/* After its first sample the unit is throttled or gets the longest period, so it samples once. */
static enum landing run_attempt(struct steering *steering, uint64_t period, uint64_t fine_loops)
{
	struct test_case *tc = steering->tc;
	struct ibs_sampler *sampler = &steering->sampler;
	uint64_t taken = tc->interrupts->taken, unknown = unknown_interrupts(tc);
	uint64_t unspent = tc->interrupts->credits[1];

	/* Attempts make no check that would renew the watchdog, and each waits out the skid. */
	if (steering->attempts % 16 == 0)
		case_extend(tc, 0);
	/* Keep a credit for two attempts only. An older one could hide an unexplained NMI. */
	pmu_irq_expire_credits();
	if (unspent && steering->protocol == &ibs_race_free_protocol)
		pmu_irq_add_credit(tc->pmu);
	ibs_use_protocol(tc->pmu, steering->protocol);
	sampler->period = period;
	sampler->limit = ++steering->attempts % 3 ? UINT64_MAX : 1;
	ibs_sampler_attach(sampler);
	sampler->period = 0;
	steering->served = LANDED_NEVER;
	steering->stopping = false;

	ibs_driver_start(sampler->unit);
	do_job(tc, JOB(hop_loop, steering->loops, LEVEL_KERNEL));
	do_job(tc, JOB(memory_loop, fine_loops, LEVEL_KERNEL));
	steering->stopping = true;
	ibs_driver_stop(sampler->unit);

	wait_out_skid(tc);
	steering->violations |= find_violations(steering, unknown_interrupts(tc) - unknown);
	/* With erratum 420 any stop may raise an NMI, so only the count shows an erased sample. */
	if (steering->served == LANDED_NEVER &&
	    (has_erratum(tc->pmu, ERRATUM_IBS_420) ? sampler->unit->left <= 0
						   : tc->interrupts->taken != taken))
		return LANDED_LATE;
	return steering->served;
}

static bool is_past_edge(unsigned int edge, enum landing landing)
{
	return edge ? landing == LANDED_NEVER : landing != LANDED_BEFORE;
}

static uint64_t legal_period(const struct steering *steering, int64_t period)
{
	int64_t least = (int64_t)steering->tc->pmu->counter[steering->sampler.unit->id].min_period;

	return MIN(MAX(period, least), (int64_t)SEARCH_LIMIT) / IBS_PERIOD_STEP * IBS_PERIOD_STEP;
}

static uint64_t find_edge(struct steering *steering, unsigned int edge)
{
	uint64_t low = legal_period(steering, 0), high = SEARCH_LIMIT;

	/* Double first: one noisy result at a far midpoint would mislead a plain bisection. */
	while (2 * low < high &&
	       !is_past_edge(edge, run_attempt(steering, 2 * low, IBS_PERIOD_STEP / 2)))
		low *= 2;
	high = MIN(2 * low, high);
	while (high - low > IBS_PERIOD_STEP) {
		uint64_t middle = legal_period(steering, (int64_t)(low + high) / 2);

		if (is_past_edge(edge, run_attempt(steering, middle, IBS_PERIOD_STEP / 2)))
			high = middle;
		else
			low = middle;
	}
	return high;
}

/*
 * Picks a period a random distance inside one edge of the window. Periods are multiples of 16, so a
 * random number of iterations of a 7-instruction loop covers the values between. The result moves
 * the edge, which follows any drift.
 */
static void aim_attempt(struct steering *steering, unsigned int edge)
{
	struct random *random = &steering->tc->random;
	uint64_t *at = &steering->edge[edge];
	uint64_t width = steering->edge[1] - MIN(steering->edge[0], steering->edge[1]);
	uint64_t widest = MIN(WIDEST_AIM, width + 1);
	uint64_t reach = random_below(random, 4) ? widest : widest / 4 + 1;
	int64_t inward = (int64_t)random_below(random, reach);
	uint64_t period = legal_period(steering, (int64_t)*at + (edge ? -inward - 1 : inward));
	enum landing landing =
		run_attempt(steering, period, 1 + random_below(random, IBS_PERIOD_STEP));

	steering->landings[landing]++;
	if (is_past_edge(edge, landing) != (period >= *at))
		*at = legal_period(steering, (int64_t)*at + (edge ? -1 : 1) * IBS_PERIOD_STEP);
	else if (random_below(random, 4) == 0)
		*at = legal_period(steering, (int64_t)*at + (edge ? 1 : -1) * IBS_PERIOD_STEP);
}

/* Stops at the first violation. The edges are found once, and kept for later calls. */
static void steer(struct steering *steering, struct ibs_unit *unit, unsigned int attempts)
{
	struct test_case *tc = steering->tc;

	steering->sampler = (struct ibs_sampler){ .unit = unit,
						  .on_sample = note_landing,
						  .context = steering };
	steering->loops = 4 + edge_longest_skid(tc) / hop_loop.instructions;
	steering->violations = 0;
	for (unsigned int edge = 0; edge < 2; edge++)
		if (!steering->edge[edge])
			steering->edge[edge] = find_edge(steering, edge);
	for (unsigned int n = 0; n < attempts && !steering->violations; n++) {
		/* The narrowest races need a late NMI, so go on only if one has been seen. */
		if (n == ATTEMPTS && !steering->landings[LANDED_LATE])
			break;
		aim_attempt(steering, n % 2);
	}
	ibs_use_protocol(tc->pmu, &ibs_race_free_protocol);
	wait_out_skid(tc);
	tc->pmu->counter[unit->id].listener = NULL;
}

static unsigned int window_hits(const struct steering *steering)
{
	return steering->landings[LANDED_INSIDE] + steering->landings[LANDED_LATE];
}

TEST(race, stop_window, ON_EACH_UNIT, .topic = TOPIC_CONTROL,
     .after = "race.stays_silent,race.throttle,race.foreign_nmi,sample.every_sample_interrupts",
     .ground = GROUND_GROSS,
     .rule = "An IBS sample that falls inside the driver's stop is delivered at most "
	     "once, causes no unexplained NMI and leaves the unit disabled",
     .covers = "kind:K1 kind:K2")
{
	static const char *const titles[IBS_UNITS][2] = {
		{ "fetch samples served inside the stop", "fetch samples wiped, with a late NMI" },
		{ "op samples served inside the stop", "op samples wiped, with a late NMI" },
	};
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	unsigned int hits = 0;

	ibs_measure_latency(tc, unit);
	for_each_mode(tc, unit) {
		struct steering steering = { .tc = tc, .protocol = &ibs_race_free_protocol };

		steer(&steering, unit, ATTEMPTS);
		if (steering.violations)
			case_detail(tc, "%s: %s in attempt %u", ibs_mode_name(unit),
				    ibs_violation_names[lowest_bit(steering.violations)],
				    steering.attempts);
		expect_that(tc,
			    "each stop leaves the IBS unit disabled, with no doubled sample and no "
			    "unexplained NMI",
			    !steering.violations);
		note_sum(tc, titles[unit->id][0], steering.landings[LANDED_INSIDE]);
		note_sum(tc, titles[unit->id][1], steering.landings[LANDED_LATE]);
		hits += window_hits(&steering);
	}
	if (!hits)
		case_skip(tc, "inconclusive: no sample fell inside the driver's stop sequence");
}

/* A racy protocol that survives is no failure: hitting its race depends on the machine's timing. */
TEST(race, racy_protocols, ON_IBS, .provokes_unknown_nmi = true, .after = "race.stop_window",
     .ground = GROUND_GROSS,
     .rule = "The IBS driver stops correctly at the periods that are used to provoke "
	     "the races of protocols A, B, C and M",
     .scope = SCOPE_ONE_CPU, .topic = TOPIC_CONTROL, .covers = "kind:K1")
{
	static const struct ibs_protocol *const racy[] = { &ibs_protocol_a, &ibs_protocol_b,
							   &ibs_protocol_c, &ibs_protocol_m };
	struct steering steering = { .tc = tc };
	unsigned int caught = 0;

	if (!tc->counters)
		case_skip(tc, "both IBS units failed an earlier test");
	tc->counter = tc->counters & BIT(IBS_OP) ? IBS_OP : IBS_FETCH;
	ibs_measure_latency(tc, ibs_unit_under_test(tc));
	for (size_t i = 0; i < ARRAY_SIZE(racy); i++) {
		steering.protocol = racy[i];
		steer(&steering, ibs_unit_under_test(tc), RACY_ATTEMPTS);
		if (steering.violations)
			note_fact(tc, "protocol %s was caught: %s", racy[i]->name,
				  ibs_violation_names[lowest_bit(steering.violations)]);
		else
			note_fact(tc, "protocol %s survived", racy[i]->name);
		caught += steering.violations != 0;
	}
	if (!caught && !window_hits(&steering))
		case_skip(tc, "inconclusive: no sample fell inside the driver's stop sequence");

	steering.protocol = &ibs_race_free_protocol;
	steer(&steering, ibs_unit_under_test(tc), ATTEMPTS / 8);
	expect_that(tc, "the driver's own stop has no race at the same periods",
		    !steering.violations);
}
