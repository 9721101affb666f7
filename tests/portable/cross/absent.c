/* Long absences from the PMU, after which a hypervisor has given the counters to someone else. */
#include "tests/support/pause.h"
#include "tests/support/sampling.h"

#define NEEDS  (CAN_COUNT | CAN_STEP | CAN_FILTER | CAN_INTERRUPT)
#define PERIOD 500
/* Twice 2 ms, and a million instructions. */
#define IDLE_TIMES 8
#define BUSY_TIMES 25
/* A host may take the core away at any time, and so make an ordinary overflow fail too. */
#define TRIES 3

static bool interrupt_comes(struct test_case *tc, enum absence absence, bool is_last_try)
{
	struct recording_listener listener = { 0 };
	bool came;

	pmu_route(tc->pmu, tc->delivery);
	arm_and_record(tc, &listener, IN_USER, PERIOD);
	absence_pass(tc, absence, IDLE_TIMES / 2);
	start_counter(tc);
	work_past(tc, PERIOD);
	read_counter(tc);
	came = wait_for_count(tc, &listener.overflows, 1);
	/* Judged here, so that the failure's script ends with the wait. No one counter is at fault.
	 */
	if (is_last_try && !came) {
		tc->counter = NO_COUNTER;
		tc->event = EVENT_COUNT;
		case_detail(tc,
			    "lost %u times in a row; between them, one came without an idle time",
			    TRIES);
	}
	if (came || is_last_try)
		expect_that(tc, "the overflow's interrupt arrives, and is not lost", came);
	stop_counter(tc);
	set_counter_listener(tc, NULL);
	arm_counter(tc, 0);
	acknowledge_counter(tc);
	return came;
}

static bool interrupts_work(struct test_case *tc)
{
	for (unsigned int try = 0; try < TRIES; try++)
		if (interrupt_comes(tc, ABSENT_NOT, false))
			return true;
	return false;
}

/*
 * Such a machine loses an interrupt in any test during which its host runs something else. So this
 * test comes before them all, and fails only where an overflow without the idle time interrupts.
 */
TEST(sample, after_idle,
     .rule = "An overflow interrupts even if the CPU has idled with all counters stopped since the "
	     "interrupt was routed",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:J7",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .after = "overflow.wrap,overflow.flag,isolate.stops")
{
	use_counter(tc, lowest_bit(select_all(tc)));
	for (unsigned int try = 1; !interrupt_comes(tc, ABSENT_IDLE, try == TRIES); try++)
		if (!interrupts_work(tc))
			case_skip(tc, "the counter does not interrupt even without an idle time");
}

struct waiting_counter {
	struct recording_listener listener;
	struct pause pause;
	uint64_t period;
};

/* The master enable would stop the others too. */
static enum stop_way next_way(struct test_case *tc, unsigned int *turn)
{
	enum stop_way way;

	do
		way = (*turn)++ % STOP_WAYS;
	while (way == STOP_BY_MASTER_ENABLE || way == STOP_NOT || !pause_is_possible(tc, way));
	return way;
}

/* Another counter's interrupt ends work_past() early, and an SMI's return may start that one. */
static void work_to_wrap(struct test_case *tc, const struct waiting_counter *counter)
{
	for (unsigned int i = 0; i < COUNTER_LIMIT; i++) {
		work_past(tc, counter->period);
		if (is_retired_event(tc) || read_counter(tc) > counter->period ||
		    counter->listener.overflows)
			return;
	}
}

static void expect_wrap(struct test_case *tc, struct waiting_counter *counter)
{
	expect_equal(tc, "overflow interrupts before the period is over",
		     counter->listener.overflows, 0);
	pause_end(tc, &counter->pause);
	work_to_wrap(tc, counter);
	expect_that(tc, "the overflow's interrupt arrives, and is not lost",
		    wait_for_count(tc, &counter->listener.overflows, 1));
	expect_between(tc, "events counted when the handler ran (at least the period)",
		       counter->listener.counted, counter->period,
		       counter_mask(tc, tc->counter) / 2);
	stop_counter(tc);
	set_counter_listener(tc, NULL);
}

/* Every counter is armed and stopped, each in its own way, except one that may run on. */
static void be_absent(struct test_case *tc, uint64_t all, enum absence absence, bool one_runs)
{
	struct waiting_counter *counters = case_scratch(tc, COUNTER_LIMIT * sizeof(*counters));
	unsigned int turn = random_below(&tc->random, STOP_WAYS);
	uint64_t running = one_runs ? BIT(random_bit(&tc->random, all)) : 0;

	/* The one that runs comes first: a hypervisor may take any stop for the stop of all. */
	for (uint64_t left = all; left; left &= ~BIT(tc->counter)) {
		unsigned int n = lowest_bit(left & running ?: left);

		use_counter(tc, n);
		counters[n].period = PERIOD + n;
		arm_and_record(tc, &counters[n].listener, IN_USER, counters[n].period);
		start_counter(tc);
		counters[n].pause =
			pause_begin(tc, running & BIT(n) ? STOP_NOT : next_way(tc, &turn));
	}
	absence_pass(tc, absence, absence == ABSENT_IDLE ? IDLE_TIMES : BUSY_TIMES);
	for (uint64_t left = all; left; running = 0) {
		use_counter(tc, lowest_bit(running ?: left));
		left &= ~BIT(tc->counter);
		case_detail(tc, "the counter was %s for %s, with no access to the PMU",
			    stop_way_names[counters[tc->counter].pause.way],
			    absence == ABSENT_IDLE ? "milliseconds of idle time"
						   : "a million instructions");
		expect_wrap(tc, &counters[tc->counter]);
	}
}

TEST(cross, long_absence,
     .rule = "A stopped or running counter keeps its period through a long time without a PMU "
	     "access, and then interrupts",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:J7 kind:F1", .needs = NEEDS,
     .after = "cross.interrupts")
{
	uint64_t all = select_all(tc);

	be_absent(tc, all, ABSENT_IDLE, false);
	be_absent(tc, all, ABSENT_IDLE, true);
	be_absent(tc, all, ABSENT_BUSY, true);
}
