/* On any IBS: steers the period so that samples and their NMIs land in the stop sequence. */
#include "tests/x86_64/race/ibs_protocols.h"

#define ROUNDS	       160
#define CONTROL_ROUNDS 800
#define SEARCH_LIMIT   BIT(19) /* periods up to here are tried */
#define WIDEST_AIM     2048

/* In the order in which a growing period brings them. */
enum landing { LANDED_BEFORE, LANDED_INSIDE, LANDED_LATE, LANDED_NEVER, LANDINGS };

struct steering {
	struct test_case *tc;
	const struct ibs_protocol *protocol;
	struct sampler sampler;
	uint64_t loops; /* of work between start and stop */
	/* The least periods at which the NMI comes after the stop has begun, and at which none
	 * comes. */
	uint64_t edge[2];
	volatile bool stopping;
	volatile enum landing served;

	unsigned int rounds, landings[LANDINGS];
	uint64_t violations;
};

static void note_landing(struct sampler *sampler, const struct sample *sample)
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
	       (read_control(unit) & unit->enable ? BIT(VIOLATION_LEFT_RUNNING) : 0) |
	       (unit->stops > 1 ? BIT(VIOLATION_STOPPED_TWICE) : 0);
}

/* One start and stop. After its one sample, the unit is throttled or has the longest period. */
static enum landing trial_round(struct steering *steering, uint64_t period, uint64_t fine_loops)
{
	struct test_case *tc = steering->tc;
	struct sampler *sampler = &steering->sampler;
	uint64_t taken = tc->interrupts->taken, unknown = unknown_interrupts(tc);
	uint64_t unspent = tc->interrupts->credits[1];

	/* A credit lasts two rounds: longer, and it could hide an NMI too many. */
	pmu_irq_expire_credits();
	if (unspent && steering->protocol == &ibs_sound_protocol)
		pmu_irq_add_credit(tc->pmu);
	use_protocol(tc->pmu, steering->protocol);
	sampler->period = period;
	sampler->limit = ++steering->rounds % 3 ? UINT64_MAX : 1;
	attach_sampler(sampler);
	sampler->period = 0;
	steering->served = LANDED_NEVER;
	steering->stopping = false;

	start_unit(sampler->unit);
	do_job(tc, JOB(hop_loop, steering->loops, LEVEL_KERNEL));
	do_job(tc, JOB(memory_loop, fine_loops, LEVEL_KERNEL));
	steering->stopping = true;
	stop_unit(sampler->unit);

	settle(tc);
	steering->violations |= find_violations(steering, unknown_interrupts(tc) - unknown);
	/* With erratum 420 any stop may bring an NMI, so only the count tells of a wiped sample. */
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

	/* By doubling first: noise at a far midpoint would send a plain bisection astray. */
	while (2 * low < high &&
	       !is_past_edge(edge, trial_round(steering, 2 * low, IBS_PERIOD_STEP / 2)))
		low *= 2;
	high = MIN(2 * low, high);
	while (high - low > IBS_PERIOD_STEP) {
		uint64_t middle = legal_period(steering, (int64_t)(low + high) / 2);

		*(is_past_edge(edge, trial_round(steering, middle, IBS_PERIOD_STEP / 2)) ? &high
											 : &low) =
			middle;
	}
	return high;
}

/*
 * Aims inward from one edge, by a random distance. The period moves in steps of 16; a
 * loop of 7 instructions reaches those between. An edge follows what each round shows of it.
 */
static void aim_round(struct steering *steering, unsigned int edge)
{
	struct random *random = &steering->tc->random;
	uint64_t *at = &steering->edge[edge];
	uint64_t width = steering->edge[1] - MIN(steering->edge[0], steering->edge[1]);
	uint64_t widest = MIN(WIDEST_AIM, width + 1);
	uint64_t reach = random_below(random, 4) ? widest : widest / 4 + 1;
	int64_t inward = (int64_t)random_below(random, reach);
	uint64_t period = legal_period(steering, (int64_t)*at + (edge ? -inward - 1 : inward));
	enum landing landing =
		trial_round(steering, period, 1 + random_below(random, IBS_PERIOD_STEP));

	steering->landings[landing]++;
	if (is_past_edge(edge, landing) != (period >= *at))
		*at = legal_period(steering, (int64_t)*at + (edge ? -1 : 1) * IBS_PERIOD_STEP);
	else if (random_below(random, 4) == 0)
		*at = legal_period(steering, (int64_t)*at + (edge ? 1 : -1) * IBS_PERIOD_STEP);
}

/* Ends at the first flaw. The edges are found once, and kept for later calls. */
static void steer(struct steering *steering, struct ibs_unit *unit, unsigned int rounds)
{
	struct test_case *tc = steering->tc;

	steering->sampler =
		(struct sampler){ .unit = unit, .on_sample = note_landing, .context = steering };
	steering->loops = 4 + tc->pmu->longest_skid / hop_loop.instructions;
	steering->violations = 0;
	case_extend(tc, 0);
	for (unsigned int edge = 0; edge < 2; edge++)
		if (!steering->edge[edge])
			steering->edge[edge] = find_edge(steering, edge);
	for (unsigned int n = 0; n < rounds && !steering->violations; n++) {
		/* The narrowest races need a late NMI, so more rounds help only if those come. */
		if (n == ROUNDS && !steering->landings[LANDED_LATE])
			break;
		aim_round(steering, n % 2);
	}
	use_protocol(tc->pmu, &ibs_sound_protocol);
	settle(tc);
	tc->pmu->counter[unit->id].listener = NULL;
}

static unsigned int window_hits(const struct steering *steering)
{
	return steering->landings[LANDED_INSIDE] + steering->landings[LANDED_LATE];
}

TEST(race, stop_window, ON_EACH_UNIT, .topic = TOPIC_CONTROL,
     .after = "race.stays_silent,race.throttle,race.foreign_nmi,sample.every_sample_interrupts",
     .rule = "A sample that lands in the stop gives no unknown NMI, comes once, and leaves the unit off",
     .covers = "kind:K1 kind:K2")
{
	static const char *const titles[IBS_UNITS][2] = {
		{ "fetch samples served inside the stop", "fetch samples wiped, with a late NMI" },
		{ "op samples served inside the stop", "op samples wiped, with a late NMI" },
	};
	struct ibs_unit *unit = unit_under_test(tc);
	unsigned int hits = 0;

	learn_latency(tc, unit);
	for_each_mode(tc, unit) {
		struct steering steering = { .tc = tc, .protocol = &ibs_sound_protocol };

		steer(&steering, unit, ROUNDS);
		if (steering.violations)
			detail(tc, "%s: %s in round %u", mode_name(unit),
			       violation_names[lowest_bit(steering.violations)], steering.rounds);
		expect_that(tc, "every stop ends cleanly", !steering.violations);
		note_sum(tc, titles[unit->id][0], steering.landings[LANDED_INSIDE]);
		note_sum(tc, titles[unit->id][1], steering.landings[LANDED_LATE]);
		hits += window_hits(&steering);
	}
	if (!hits)
		skip(tc, "inconclusive: no sample landed in the stop window");
}

/* It is no fault of the machine's if one survives: whether a race is lost is a matter of timing. */
TEST(race, racy_protocols, ON_IBS, .provokes_unknown_nmi = true, .after = "race.stop_window",
     .rule = "The racy protocols get samples in their stop windows, where the driver's own holds",
     .scope = SCOPE_ONE_CPU, .topic = TOPIC_CONTROL, .covers = "kind:K1")
{
	static const struct ibs_protocol *const racy[] = { &protocol_a, &protocol_b, &protocol_c,
							   &protocol_m };
	struct steering steering = { .tc = tc };
	unsigned int caught = 0;

	if (!tc->counters)
		skip(tc, "both units failed an earlier test");
	tc->counter = tc->counters & BIT(IBS_OP) ? IBS_OP : IBS_FETCH;
	learn_latency(tc, unit_under_test(tc));
	for (size_t i = 0; i < ARRAY_SIZE(racy); i++) {
		steering.protocol = racy[i];
		steer(&steering, unit_under_test(tc), CONTROL_ROUNDS);
		if (steering.violations)
			fact(tc, "protocol %s was caught: %s", racy[i]->name,
			     violation_names[lowest_bit(steering.violations)]);
		else
			fact(tc, "protocol %s survived", racy[i]->name);
		caught += steering.violations != 0;
	}
	if (!caught && !window_hits(&steering))
		skip(tc, "inconclusive: no sample landed in the stop window");

	steering.protocol = &ibs_sound_protocol;
	steer(&steering, unit_under_test(tc), ROUNDS / 8);
	expect_that(tc, "the driver's protocol holds at the same periods", !steering.violations);
}
