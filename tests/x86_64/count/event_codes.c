/* Events whose codes lie close together, and those that the portable list lacks. */
#include "tests/support/x86_64/counter_group.h"

static void start_general(struct test_case *tc, struct counter_group *group)
{
	*group = (struct counter_group){ 0 };
	if (!counter_group_add(tc, group, BIT(tc->counter), tc->event))
		case_skip(tc, "the counter does not take the event");
}

static uint64_t count_code(struct test_case *tc, struct counter_group *group, uint64_t code,
			   const struct workload *work, uint64_t loops)
{
	case_detail(tc, "event select bits 0x%lx, on %s", code, work->name);
	counter_group_set_code(tc, group, 0, code);
	counter_group_measure(tc, group, work, loops);
	return group->delta[0];
}

/* Whether the code gives the exact count of tc->event, on two loops with different counts. */
static bool counts_as(struct test_case *tc, struct counter_group *group, uint64_t code)
{
	const struct workload *works[] = { &spin_loop, &branch_loop };

	for (size_t n = 0; n < ARRAY_SIZE(works); n++) {
		struct range truth = job_events(tc, JOB(*works[n], SHORT_LOOPS, LEVEL_USER));
		uint64_t count = count_code(tc, group, code, works[n], SHORT_LOOPS);

		if (count < truth.least || count > truth.most + count_noise(tc, truth.most))
			return false;
	}
	return true;
}

TEST(count, high_code_bits, .ground = GROUND_MANUAL,
     .rule = "Bits 35:32 of an event select are part of the event's code", .topic = TOPIC_EVENTS,
     .covers = "kind:D3 peer:R27", .pmus = "amd", .needs = CAN_STEP,
     .each_counter_of = BIT(EVENT_BRANCHES), .after = "register.controls,control.new_event")
{
	unsigned int family = x86_of(tc->pmu)->model.family;
	/* Only the merge event uses the other high bits, so a core need not decode them. */
	uint64_t in_use = family >= FIRST_ZEN ? BITS(33, 32) : BIT(32);
	uint64_t code = tc->pmu->code[tc->event];
	struct counter_group group;

	if (family < 0x10)
		case_skip(tc, "event codes have 8 bits before family 10h");
	start_general(tc, &group);
	for_each_bit(bit, EVTSEL_EVENT_HIGH) {
		bool same;

		counter_group_set_code(tc, &group, 0, code);
		same = counts_as(tc, &group, code | BIT(bit));
		if (in_use & BIT(bit))
			expect_that(tc,
				    "the branch event's code with a bit of 35:32 added does "
				    "not count branches",
				    !same);
		else if (same)
			note_fact(tc, "bit %u of the event select is not decoded", bit);
	}
}

/* Intel SDM vol. 3B, "Pre-defined Architectural Performance Events", by their bits in CPUID. */
static const struct {
	const char *name;
	uint16_t code;
	const struct workload *causes; /* NULL: the portable tests count it, or no loop must */
} architectural[] = {
	{ "core cycles", EVENT_CODE(0x3c, 0x00), NULL },
	{ "instructions", EVENT_CODE(0xc0, 0x00), NULL },
	{ "reference cycles", EVENT_CODE(0x3c, 0x01), NULL },
	{ "cache references", EVENT_CODE(0x2e, 0x4f), NULL },
	{ "cache misses", EVENT_CODE(0x2e, 0x41), NULL },
	{ "branches", EVENT_CODE(0xc4, 0x00), NULL },
	{ "branch misses", EVENT_CODE(0xc5, 0x00), NULL },
	{ "top-down slots", EVENT_CODE(0xa4, 0x01), &spin_loop },
	{ "back-end bound slots", EVENT_CODE(0xa4, 0x02), &cache_miss_loop },
	{ "badly speculated slots", EVENT_CODE(0x73, 0x00), &mispredict_loop },
	{ "front-end bound slots", EVENT_CODE(0x9c, 0x01), &mispredict_loop },
	{ "retiring slots", EVENT_CODE(0xc2, 0x02), &spin_loop },
	{ "LBR inserts", EVENT_CODE(0xe4, 0x01), NULL },
};

static uint64_t listed_events(const struct test_case *tc)
{
	return intel_listed_events(tc->pmu) & low_bits(ARRAY_SIZE(architectural));
}

TEST(count, unlisted_events, .ground = GROUND_MANUAL,
     .rule = "Any architectural event can be selected without an exception, whether or "
	     "not CPUID lists it",
     .topic = TOPIC_EVENTS, .covers = "peer:C24 peer:C12", .pmus = "intel", .needs = CAN_STEP,
     .each_counter_of = EACH_GENERAL, .after = "register.controls")
{
	uint64_t listed = listed_events(tc);
	reg_t select = x86_counter_registers(tc).select;
	struct counter_group group;

	start_general(tc, &group);
	for (size_t n = 0; n < ARRAY_SIZE(architectural); n++) {
		if (count_code(tc, &group, architectural[n].code, &spin_loop, SHORT_LOOPS / 10) &&
		    !(listed & BIT(n)))
			note_fact(
				tc,
				"some architectural events count although CPUID does not list them");
		expect_writable(tc, select, pmu_read(tc->pmu, select));
	}
}

TEST(count, top_down, .ground = GROUND_PEER, .peer = "KVM selftests, pmu_counters_test.c",
     .rule = "Each top-down event that CPUID lists counts during a workload that must cause it",
     .topic = TOPIC_EVENTS, .covers = "kind:A4 peer:C10 peer:C11", .pmus = "intel",
     .needs = CAN_STEP, .each_counter_of = EACH_GENERAL,
     .after = "count.unlisted_events,count.cycles,control.new_event")
{
	struct counter_group group;
	bool tested = false;

	start_general(tc, &group);
	for_each_bit(n, listed_events(tc)) {
		const struct workload *work = architectural[n].causes;
		uint64_t count;

		if (!work)
			continue;
		count = count_code(tc, &group, architectural[n].code, work, SHORT_LOOPS);
		/* Fusion lets two instructions share a slot. */
		expect_at_least(tc, architectural[n].name, count,
				work == &spin_loop ? SHORT_LOOPS * work->instructions / 2 : 1);
		note_measurement(tc, architectural[n].name, count / SHORT_LOOPS,
				 "for each iteration");
		tested = true;
	}
	if (!tested)
		case_skip(tc, "CPUID lists no top-down event");
}

/* Before Skylake, and on the small cores of that time, the two unit masks cannot be combined. */
static bool unit_masks_add_up(const struct test_case *tc)
{
	static const struct model_range from_skylake[] = {
		{ 6, 0x4e, 0x4e },
		{ 6, 0x55, 0x55 },
		{ 6, 0x5e, 0x5e },
		{ 6, 0x66, 0xff },
	};

	return !x86_is_intel(tc) ||
	       cpu_model_in(from_skylake, ARRAY_SIZE(from_skylake), x86_of(tc->pmu)->model);
}

TEST(count, unit_masks, .ground = GROUND_MANUAL,
     .rule = "The unit mask selects loads or stores, and both masks together count their sum",
     .topic = TOPIC_EVENTS, .covers = "kind:D3 peer:C27", .pmus = "intel,amd", .needs = CAN_STEP,
     .each_counter_of = BIT(EVENT_LOADS),
     .after = "count.memory,count.no_event,count.together,control.new_event")
{
	const uint64_t *code = tc->pmu->code;
	struct counter_group group;
	bool with_both;

	start_general(tc, &group);
	if (!counter_group_add(tc, &group, GENERAL_COUNTERS, EVENT_STORES))
		case_skip(tc, "no second counter counts stores");
	with_both = unit_masks_add_up(tc) &&
		    counter_group_add(tc, &group, GENERAL_COUNTERS, EVENT_LOADS);
	if (with_both)
		counter_group_set_code(tc, &group, 2, code[EVENT_LOADS] | code[EVENT_STORES]);
	counter_group_measure(tc, &group, &memory_loop, SHORT_LOOPS);
	/*
	 * AMD counts loads and stores when they are dispatched, so speculative ones add to the
	 * counts.
	 */
	expect_at_least(tc, "loads counted in a loop of loads and stores", group.delta[0],
			SHORT_LOOPS * memory_loop.loads);
	expect_at_least(tc, "stores counted in a loop of loads and stores", group.delta[1],
			SHORT_LOOPS * memory_loop.stores);
	expect_at_most(tc, "stores, in a loop that has more loads", group.delta[1],
		       group.delta[0] - SHORT_LOOPS / 2);
	if (with_both)
		expect_near(tc, "the count with both unit masks, against loads plus stores",
			    group.delta[2], group.delta[0] + group.delta[1]);

	case_detail(tc, "after swapping the unit masks of two running counters");
	counter_group_set_code(tc, &group, 0, code[EVENT_STORES]);
	counter_group_set_code(tc, &group, 1, code[EVENT_LOADS]);
	counter_group_measure(tc, &group, &memory_loop, SHORT_LOOPS);
	expect_between(tc, "stores counted in a loop of loads and stores", group.delta[0],
		       SHORT_LOOPS * memory_loop.stores,
		       group.delta[1] - MIN(group.delta[1], SHORT_LOOPS / 2));
}
