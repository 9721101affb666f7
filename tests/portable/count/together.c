/* Many counters at once, and many runs. */
#include "tests/support/steps.h"
#include "tests/support/uses.h"

#define REPEATS	       128
#define LONG_RUN_LOOPS 500000
#define READ_GAP       100000 /* instructions; far more than the code between two reads */

/* Rotates the retired events among the counters, so that neighbours differ. */
static bool use_mixed_event(struct test_case *tc, unsigned int n, unsigned int rotation)
{
	uint64_t events = tc->pmu->counter[n].events & RETIRED_EVENTS;

	if (!use_counter(tc, n))
		return false;
	for (unsigned int skipped = events ? (n + rotation) % count_bits(events) : 0; skipped--;)
		events &= events - 1;
	if (events)
		tc->event = lowest_bit(events);
	return true;
}

static void expect_all_right(struct test_case *tc, uint64_t counters, uint64_t loops,
			     unsigned int mix)
{
	struct range adds[COUNTER_LIMIT];

	for_each_bit(n, counters) {
		use_mixed_event(tc, n, mix);
		adds[n] = calibrate_job(tc, JOB(branch_loop, loops, LEVEL_USER));
	}
	gated_job(tc, counters, JOB(branch_loop, loops, LEVEL_USER));
	for_each_bit(n, counters) {
		use_mixed_event(tc, n, mix);
		expect_count(tc, "events counted while the other counters run too",
			     read_counter(tc), adds[n]);
	}
}

TEST(count, together,
     .rule = "Counters that work alone also work together, on different events. Under a "
	     "hypervisor, the host's NMI watchdog or profiler may be using one",
     .ground = GROUND_PEER, .peer = "kvm-unit-tests, x86/pmu.c", .topic = TOPIC_EVENTS,
     .covers = "kind:D4 kind:A2 peer:C16", .needs = CAN_COUNT | CAN_FILTER,
     .after = "count.branches,count.cycles")
{
	uint64_t all = select_all(tc), running = 0;

	for_each_bit(n, all) {
		running |= BIT(n);
		case_detail(tc, "%u counters at once", count_bits(running));
		expect_all_right(tc, running, SHORT_LOOPS, count_bits(running));
		uses_counters_at_once(tc, count_bits(running));
	}
	for (unsigned int pass = 0; pass < 4; pass++) {
		running = (all & random_next(&tc->random)) | BIT(random_bit(&tc->random, all));
		case_detail(tc, "counters 0x%lx at once", running);
		expect_all_right(tc, running, SHORT_LOOPS, pass);
	}
}

TEST(count, long_run, .rule = "No event is lost or added in a run of millions of events",
     .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .covers = "kind:D1 kind:D12 kind:I3 kind:I4",
     .needs = CAN_COUNT | CAN_FILTER, .after = "state.untouched,count.together,count.branches")
{
	expect_all_right(tc, select_all(tc), LONG_RUN_LOOPS, random_below(&tc->random, 3));
}

TEST(count, repeatable, .rule = "The same work gives the same count, run after run",
     .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .covers = "kind:D12",
     .needs = CAN_COUNT | CAN_FILTER, .after = "x86_64:count.firmware_work,count.branches",
     .each_counter_of = RETIRED_EVENTS)
{
	const struct job *job = JOB(branch_loop, 20, LEVEL_USER);
	struct range adds = calibrate_job(tc, job);
	uint64_t usual = least_count(tc, job), differing = 0, most = usual;

	for (unsigned int i = 0; i < REPEATS; i++) {
		uint64_t count = count_job(tc, job);

		case_detail(tc, "run %u of %u", i + 1, REPEATS);
		expect_count(tc, "events of one run", MIN(count, usual), adds);
		differing += count != usual;
		most = MAX(most, count);
	}
	/* A rare excess comes in another run when the case is repeated, so look for longer then. */
	for (unsigned int i = 0; tc->miss.sightings && most == usual && i < 3 * REPEATS; i++) {
		uint64_t count = count_job(tc, job);

		most = MAX(most, count);
	}
	case_detail(tc, "the highest of at least %u runs", REPEATS);
	expect_count(tc, "events of one run", most, adds);
	note_sum(tc, "runs", REPEATS);
	note_sum(tc, "runs that differed", differing);
	note_measurement(tc, "greatest difference", most - usual, "events");
}

/* Firmware may run between two reads, but not between the same two in every repeat. */
static void expect_no_jump(struct test_case *tc, const char *what, uint64_t increase)
{
	if (increase > READ_GAP && case_miss_recurs(tc, 0))
		expect_at_most(tc, what, increase, READ_GAP);
	prefer_between(tc, what, increase, 0, READ_GAP);
}

TEST(count, monotonic,
     .rule = "A running counter's value never steps backward, also across bit 32 and "
	     "across its wrap, at any of its addresses",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS, .covers = "kind:D13 peer:E1",
     .needs = CAN_COUNT | CAN_STEP, .after = "overflow.carry,overflow.wrap,register.aliases",
     .each_counter = true)
{
	static const char increase[] = "the increase between two reads, modulo the counter's width";
	const uint64_t edges[] = { BIT(16), BIT(31), BIT(32), 0 },
		       mask = counter_mask(tc, tc->counter);
	struct alias list[ALIAS_LIMIT];
	unsigned int aliases = counter_aliases(tc, list);
	/* Time may jump by any amount. So may instructions, a little, if firmware interrupts. */
	uint64_t step_limit = is_retired_event(tc) ? MIN(BIT(30), mask / 2) : mask / 2;

	select_event(tc, IN_KERNEL);
	for (size_t edge = 0; edge < ARRAY_SIZE(edges); edge++) {
		uint64_t last = write_value(tc, edges[edge] - 200);

		start_counter(tc);
		for (unsigned int i = 0; i < 64; i++) {
			uint64_t now = read_alias(tc, &list[i % aliases]);

			case_detail(tc, "%s read 0x%lx after 0x%lx", list[i % aliases].name, now,
				    last);
			expect_at_most(tc, increase, (now - last) & mask, step_limit);
			if (is_retired_event(tc))
				expect_no_jump(tc, increase, (now - last) & mask);
			last = now;
		}
		stop_counter(tc);
	}
}
