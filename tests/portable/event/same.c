/* An event must count alike on each counter that may count it, and on each CPU of one kind. */
#include "tests/portable/event/steps.h"

/*
 * Two counters take this many runs each, in random order. If they are alike, the chance that all
 * runs of one lie below all runs of the other is 2 / C(40, 20), or 1.5e-11, whatever the noise.
 */
#define RUNS 20
/* A noisy count must also be under half of the other, and by at least this many events. */
#define LEAST_GAP 64

#define SLOPE_RUNS 12

static void widen(struct range *range, uint64_t value)
{
	*range = (struct range){ MIN(range->least, value), MAX(range->most, value) };
}

static bool stand_apart(struct range a, struct range b)
{
	if (a.least == a.most && b.least == b.most)
		return a.least != b.least;
	return 2 * a.most + LEAST_GAP < b.least || 2 * b.most + LEAST_GAP < a.least;
}

/* Fills in the counts of both. It stops as soon as they no longer stand apart. */
static bool counters_differ(struct event_case *ec, const unsigned int counter[2],
			    struct range seen[2])
{
	unsigned int left[2] = { RUNS, RUNS };

	seen[0] = seen[1] = (struct range){ UINT64_MAX, 0 };
	while (left[0] || left[1]) {
		unsigned int which = random_below(&ec->tc->random, left[0] + left[1]) >= left[0];

		left[which]--;
		widen(&seen[which], event_count(ec, counter[which], ec->kind->work, 1));
		if (left[0] < RUNS && left[1] < RUNS && !stand_apart(seen[0], seen[1]))
			return false;
	}
	return true;
}

/* The counter with the median count, so that the odd one is blamed. */
static unsigned int usual_counter(uint64_t counters, const uint64_t *count)
{
	unsigned int usual = 0;

	for_each_bit(n, counters) {
		unsigned int below = 0, above = 0;

		for_each_bit(other, counters) {
			below += count[other] < count[n];
			above += count[other] > count[n];
		}
		if (2 * below <= count_bits(counters) && 2 * above < count_bits(counters))
			usual = n;
	}
	return usual;
}

static void compare_counters(struct event_case *ec)
{
	static const char what[] = "the count in each of 20 runs, beside another counter's";
	uint64_t count[COUNTER_LIMIT] = { 0 };
	struct range seen[2];

	if (count_bits(ec->counters) < 2 || !event_workload(ec))
		return;
	for_each_bit(n, ec->counters)
		count[n] = event_warm_count(ec, n, ec->kind->work);

	unsigned int usual = usual_counter(ec->counters, count);

	for_each_bit(n, ec->counters & ~BIT(usual)) {
		if (count[n] == count[usual] ||
		    !counters_differ(ec, (const unsigned int[]){ usual, n }, seen))
			seen[0] = seen[1] = (struct range){ count[n], count[n] };
		ec->tc->counter = n;
		/* A counter that cannot count the event may read anything. */
		if (!ec->event->limits_unknown ||
		    prefer_between(ec->tc, what, seen[1].least, seen[0].least, seen[0].most))
			event_expect(ec, what, seen[1].least, seen[0].least, seen[0].most);
	}
}

EVENT_TEST(same_on_counters,
	   .rule = "A raw event gives the same count on each counter that may count it",
	   .ground = GROUND_MANUAL, .topic = TOPIC_EVENTS, .needs = CAN_COUNT,
	   .after = "event.counts")
{
	event_check_each(tc, compare_counters, "no event that was named moves on two counters");
}

static struct event_slope measure_slope(struct event_case *ec)
{
	struct event_slope slope = { INT64_MAX, INT64_MIN, ec->tc->cpu };
	unsigned int n = lowest_bit(ec->counters);

	event_warm_count(ec, n, ec->kind->work);
	for (unsigned int run = 0; run < SLOPE_RUNS; run++) {
		int64_t added = (int64_t)event_count(ec, n, ec->kind->work, 2);

		added -= (int64_t)event_count(ec, n, ec->kind->work, 1);
		slope.least = MIN(slope.least, added);
		slope.most = MAX(slope.most, added);
	}
	return slope;
}

static bool is_whole_per_loop(struct event_slope slope)
{
	return slope.least > 0 && slope.least % EVENT_LOOPS == 0;
}

/*
 * CPUs cannot take turns within one measurement, and their clocks and memory differ. So only a
 * whole number of events in each iteration of a loop that stays in the cache must be the same.
 */
static bool must_agree(const struct event_case *ec, struct event_slope a, struct event_slope b)
{
	return a.least == a.most && b.least == b.most &&
	       (is_whole_per_loop(a) || is_whole_per_loop(b)) &&
	       !(ec->kind->work->traits & WORK_MISSES_CACHE);
}

static void compare_with_first_cpu(struct event_case *ec)
{
	static const char what[] = "events added by 500 more iterations, beside another CPU's";
	struct event_on_kind *kind = ec->kind;

	if (!event_workload(ec))
		return;

	struct event_slope own = measure_slope(ec);

	if (!kind->has_slope || kind->slope.cpu == own.cpu) {
		kind->slope = own;
		kind->has_slope = true;
		return;
	}

	struct event_slope first = kind->slope;
	uint64_t least = MAX(first.least, 0), most = MAX(first.most, 0);

	if (must_agree(ec, own, first))
		event_expect(ec, what, MAX(own.least, 0), least, least);
	else if (4 * own.most + EVENT_LOOPS < first.least ||
		 4 * first.most + EVENT_LOOPS < own.least)
		prefer_between(ec->tc, what, MAX(own.least, 0), least, most);
}

EVENT_TEST(same_on_cpus,
	   .rule = "A raw event that repeats exactly gives the same count on each CPU of one kind",
	   .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .needs = CAN_COUNT, .min_cpus = 2,
	   .after = "event.counts,event.same_on_counters")
{
	event_check_each(tc, compare_with_first_cpu,
			 "no earlier CPU of this kind has an exact event to compare with");
}
