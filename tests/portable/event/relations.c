/* The relations that an event list states, such as misses being at most references. */
#include "tests/portable/event/steps.h"

#define RUNS 4
/* The terms are counted in separate runs, and a vendor's events seldom add up exactly. */
#define SLACK	     32
#define SLACK_ONE_IN 10

/* Adds the least and the greatest count of a few runs. False if it cannot be counted here. */
static bool add_term(struct test_case *tc, unsigned int index, const struct workload *work,
		     struct range *sum)
{
	struct range seen = { UINT64_MAX, 0 };
	struct event_case ec;
	bool moves;

	if (!event_case_open(&ec, tc, index))
		return false;
	moves = event_workload(&ec);
	for (unsigned int run = 0; moves && run < RUNS; run++) {
		uint64_t count = event_count(&ec, lowest_bit(ec.counters), work, 1);

		seen = (struct range){ MIN(seen.least, count), MAX(seen.most, count) };
	}
	event_case_close(&ec);
	if (moves)
		*sum = (struct range){ sum->least + seen.least, sum->most + seen.most };
	return true;
}

static bool side_moves(struct test_case *tc, const unsigned int *term, unsigned int terms)
{
	for (unsigned int i = 0; i < terms; i++)
		if (event_findings_of(tc)[term[i]].kind[event_kind_of(tc)].work)
			return true;
	return false;
}

/* False if it cannot be tried. A side that never moves may be filtered by a hypervisor. */
static bool try_relation(struct test_case *tc, const struct event_relation *relation,
			 const struct workload *work, bool *holds)
{
	struct range side[2] = { 0 };

	for (unsigned int i = 0; i < relation->terms; i++)
		if (!add_term(tc, relation->term[i], work, &side[i >= relation->left]))
			return false;
	if (!side_moves(tc, relation->term, relation->left) ||
	    !side_moves(tc, relation->term + relation->left, relation->terms - relation->left))
		return false;

	uint64_t slack = SLACK + side[1].most / SLACK_ONE_IN;
	uint64_t least = relation->is_equality ? side[1].least - MIN(side[1].least, slack) : 0;

	tc->counter = NO_COUNTER;
	case_detail(tc, "the left side, over %u iterations of %s", EVENT_LOOPS, work->name);
	*holds = prefer_between(tc, relation->text,
				side[0].most < least ? side[0].most : MAX(side[0].least, least),
				least, side[1].most + slack);
	return true;
}

EVENT_TEST(relations, .rule = "The relations that the event list states hold, to within a tenth",
	   .ground = GROUND_NONE, .topic = TOPIC_EVENTS, .needs = CAN_COUNT,
	   .after = "event.counts")
{
	bool tried = false;

	for (unsigned int i = 0; i < events_under_test.relations; i++) {
		bool holds = true;

		for (const struct workload **work = event_workloads; *work && holds; work++)
			tried |= try_relation(tc, &events_under_test.relation[i], *work, &holds);
	}
	if (!tried)
		case_skip(tc, "the list states no relation between events that move");
}
