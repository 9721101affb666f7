/* Events whose codes lie close together, and those that the portable list lacks. */
#include "tests/support/x86_64/side_by_side.h"

static void start_general(struct test_case *tc, struct watchers *watchers)
{
	*watchers = (struct watchers){ 0 };
	if (!add_watcher(tc, watchers, BIT(tc->counter), tc->event))
		skip(tc, "the counter does not take the event");
}

static uint64_t count_code(struct test_case *tc, struct watchers *watchers, uint64_t code,
			   const struct workload *work, uint64_t loops)
{
	detail(tc, "event select bits 0x%lx, on %s", code, work->name);
	recode_watcher(tc, watchers, 0, code);
	watchers_measure(tc, watchers, work, loops);
	return watchers->gain[0];
}

/* Whether the code gives just the retired event's count, on two loops that differ in it. */
static bool counts_as(struct test_case *tc, struct watchers *watchers, uint64_t code)
{
	const struct workload *works[] = { &spin_loop, &branch_loop };

	for (size_t n = 0; n < ARRAY_SIZE(works); n++) {
		uint64_t truth = SHORT_LOOPS * events_per_loop(tc, works[n]);
		uint64_t count = count_code(tc, watchers, code, works[n], SHORT_LOOPS);

		if (count < truth || count > truth + LEVEL_CHANGE_ADDS + count_noise(tc, truth))
			return false;
	}
	return true;
}

TEST(count, high_code_bits, .rule = "Bits 35:32 of an event select are part of the event's code",
     .topic = TOPIC_EVENTS, .covers = "kind:D3 peer:R27", .pmus = "amd", .needs = CAN_STEP,
     .each_counter_of = BIT(EVENT_BRANCHES), .after = "register.controls,control.new_event")
{
	unsigned int family = x86_of(tc->pmu)->model.family;
	/* No core event but the merge event uses the others, so a core need not decode them. */
	uint64_t in_use = family >= FIRST_ZEN ? BITS(33, 32) : BIT(32);
	uint64_t code = tc->pmu->code[tc->event];
	struct watchers watchers;

	if (family < 0x10)
		skip(tc, "event codes have 8 bits before family 10h");
	start_general(tc, &watchers);
	for_each_bit(bit, EVTSEL_EVENT_HIGH) {
		bool same;

		recode_watcher(tc, &watchers, 0, code);
		same = counts_as(tc, &watchers, code | BIT(bit));
		if (in_use & BIT(bit))
			expect_that(tc,
				    "a code with a high bit counts something other than branches",
				    !same);
		else if (same)
			fact(tc, "bit %u of the event select is not decoded", bit);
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
	return ~pmu_read(tc->pmu, PERFMON_MISSING_EVENTS) & low_bits(ARRAY_SIZE(architectural)) &
	       low_bits(field_get(PERFMON_ID_EVENTS, pmu_read(tc->pmu, PERFMON_ID)));
}

TEST(count, unlisted_events,
     .rule = "Any architectural event can be selected without a fault, listed in CPUID or not",
     .topic = TOPIC_EVENTS, .covers = "peer:C24 peer:C12", .pmus = "intel", .needs = CAN_STEP,
     .each_counter_of = EACH_GENERAL, .after = "register.controls")
{
	uint64_t listed = listed_events(tc);
	reg_t select = counter_registers(tc).select;
	struct watchers watchers;

	start_general(tc, &watchers);
	for (size_t n = 0; n < ARRAY_SIZE(architectural); n++) {
		if (count_code(tc, &watchers, architectural[n].code, &spin_loop,
			       SHORT_LOOPS / 10) &&
		    !(listed & BIT(n)))
			fact(tc, "some events that CPUID does not list count all the same");
		expect_writable(tc, select, pmu_read(tc->pmu, select));
	}
}

TEST(count, top_down, .rule = "Each top-down event that CPUID lists counts work that must cause it",
     .topic = TOPIC_EVENTS, .covers = "kind:A4 peer:C10 peer:C11", .pmus = "intel",
     .needs = CAN_STEP, .each_counter_of = EACH_GENERAL,
     .after = "count.unlisted_events,count.cycles,control.new_event")
{
	struct watchers watchers;
	bool tested = false;

	start_general(tc, &watchers);
	for_each_bit(n, listed_events(tc)) {
		const struct workload *work = architectural[n].causes;
		uint64_t count;

		if (!work)
			continue;
		count = count_code(tc, &watchers, architectural[n].code, work, SHORT_LOOPS);
		/* Fusion lets two instructions share a slot. */
		expect_at_least(tc, architectural[n].name, count,
				work == &spin_loop ? SHORT_LOOPS * work->instructions / 2 : 1);
		measurement(tc, architectural[n].name, count / SHORT_LOOPS, "for each loop");
		tested = true;
	}
	if (!tested)
		skip(tc, "CPUID lists no top-down event");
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

	return !is_intel(tc) ||
	       cpu_model_in(from_skylake, ARRAY_SIZE(from_skylake), x86_of(tc->pmu)->model);
}

TEST(count, unit_masks, .rule = "The unit mask tells loads from stores, and can ask for both",
     .topic = TOPIC_EVENTS, .covers = "kind:D3 peer:C27", .pmus = "intel,amd", .needs = CAN_STEP,
     .each_counter_of = BIT(EVENT_LOADS),
     .after = "count.memory,count.no_event,count.together,control.new_event")
{
	const uint64_t *code = tc->pmu->code;
	struct watchers watchers;
	bool with_both;

	start_general(tc, &watchers);
	if (!add_watcher(tc, &watchers, GENERAL_COUNTERS, EVENT_STORES))
		skip(tc, "no second counter counts stores");
	with_both =
		unit_masks_add_up(tc) && add_watcher(tc, &watchers, GENERAL_COUNTERS, EVENT_LOADS);
	if (with_both)
		recode_watcher(tc, &watchers, 2, code[EVENT_LOADS] | code[EVENT_STORES]);
	watchers_measure(tc, &watchers, &memory_loop, SHORT_LOOPS);
	/* AMD counts these at dispatch, so speculation adds to all of them. */
	expect_at_least(tc, "loads", watchers.gain[0], SHORT_LOOPS * memory_loop.loads);
	expect_at_least(tc, "stores", watchers.gain[1], SHORT_LOOPS * memory_loop.stores);
	expect_at_most(tc, "stores, in a loop that has more loads", watchers.gain[1],
		       watchers.gain[0] - SHORT_LOOPS / 2);
	if (with_both)
		expect_near(tc, "loads and stores under both masks", watchers.gain[2],
			    watchers.gain[0] + watchers.gain[1]);

	detail(tc, "the masks of two running counters exchanged");
	recode_watcher(tc, &watchers, 0, code[EVENT_STORES]);
	recode_watcher(tc, &watchers, 1, code[EVENT_LOADS]);
	watchers_measure(tc, &watchers, &memory_loop, SHORT_LOOPS);
	expect_between(tc, "stores", watchers.gain[0], SHORT_LOOPS * memory_loop.stores,
		       watchers.gain[1] - MIN(watchers.gain[1], SHORT_LOOPS / 2));
}
