/* Any event, held to the rules of one counter that need no knowledge of the event. */
#include "tests/portable/event/steps.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define NONE_TAKEN "no counter takes any of the events"
#define NONE_MOVES "no event that was named counts enough in any workload"

/* Some events need a period of 128. */
#define LEAST_PERIOD 256
#define FILTER_TRIES 8

static void check_code(struct event_case *ec)
{
	struct test_case *tc = ec->tc;
	uint64_t code = ec->event->code;

	for_each_bit(n, ec->counters & pmu_counters_of(tc->pmu, EVENT_RAW)) {
		event_select(ec, n, IN_USER, false);

		struct reg_field field = control_field(tc, CONTROL_EVENT);
		uint64_t held = pmu_read(tc->pmu, field.reg) & (field.mask | code);

		if (held == code || (tc->pmu->caps & CAN_HOLD_ANY_CODE) || event_workload(ec)) {
			tc->counter = n;
			event_expect(ec, "the event's code, as its select register reads back",
				     held, code, code);
		}
	}
}

EVENT_TEST(read_back, .rule = "An event's code reads back from the select register",
	   .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS, .needs = CAN_COUNT | CAN_STEP)
{
	if (tc->pmu->driver->space == SPACE_SBI)
		case_skip(tc, "only firmware sees the select register");
	event_check_each(tc, check_code, NONE_TAKEN);
}

static void check_counts(struct event_case *ec)
{
	struct test_case *tc = ec->tc;

	event_survey(ec);

	const struct workload *work = ec->kind->work ? ec->kind->work : &spin_loop;

	for_each_bit(n, ec->counters) {
		uint64_t warm = event_warm_count(ec, n, work), stopped = read_counter(tc);

		do_job(tc, JOB(*work, EVENT_LOOPS, LEVEL_USER));
		event_expect(ec, "the count after work while the counter was stopped",
			     read_counter(tc), stopped, stopped);
		if (warm < EVENT_LOOPS)
			continue;
		gated_job(tc, BIT(n), JOB(*work, 2 * EVENT_LOOPS, LEVEL_USER));
		event_expect(ec, "the count after more work", read_counter(tc), stopped + 1,
			     UINT64_MAX);
	}
}

EVENT_TEST(counts,
	   .rule = "A raw event that counts at all counts on with more work, and stands still when "
		   "stopped",
	   .ground = GROUND_GROSS, .topic = TOPIC_EVENTS, .needs = CAN_COUNT,
	   .after = "event.read_back")
{
	event_check_each(tc, check_counts, NONE_TAKEN);
}

/* What four times EVENT_LOOPS more iterations add. Entering and leaving the level cancel out. */
static uint64_t added_by_work(struct event_case *ec, unsigned int n, unsigned int levels,
			      enum level level)
{
	const struct workload *work = ec->kind->work;
	uint64_t few, many;

	event_select(ec, n, levels, false);
	few = count_job(ec->tc, JOB(*work, EVENT_LOOPS, level));
	many = count_job(ec->tc, JOB(*work, 5 * EVENT_LOOPS, level));
	return many > few ? many - few : 0;
}

/* An event may be charged to a level some time after its cause, so a few leak on any CPU. */
static void check_filtered_out(struct event_case *ec, unsigned int n, enum level level,
			       const char *what)
{
	unsigned int others = (IN_USER | IN_KERNEL) & ~BIT(level);
	uint64_t counted, leaked;
	unsigned int tries = 0;

	do {
		counted = added_by_work(ec, n, BIT(level), level);
		leaked = added_by_work(ec, n, others, level);
		if (counted < 4 * EVENT_SUBSTANTIAL)
			return;
	} while (leaked > counted / 2 && ++tries < FILTER_TRIES);
	event_expect(ec, what, leaked, 0, counted / 2);
}

static void check_filters(struct event_case *ec)
{
	for_each_bit(n, event_workload(ec) ? ec->counters : 0) {
		check_filtered_out(ec, n, LEVEL_USER,
				   "events of user-mode work, on a counter that filters it out");
		check_filtered_out(ec, n, LEVEL_KERNEL,
				   "events of kernel work, on a counter that filters it out");
	}
}

EVENT_TEST(filters, .rule = "A raw event does not count at a privilege level that is filtered out",
	   .ground = GROUND_MANUAL, .topic = TOPIC_PRIVILEGE, .needs = CAN_COUNT | CAN_FILTER,
	   .after = "event.counts,count.user_filter")
{
	event_check_each(tc, check_filters, NONE_MOVES);
}

static bool check_flag(struct event_case *ec, unsigned int n, uint64_t period,
		       const struct job *job)
{
	struct test_case *tc = ec->tc;
	bool held = true;

	event_select(ec, n, IN_USER, false);
	arm_counter(tc, period);
	acknowledge_counter(tc);
	start_counter(tc);
	do_job(tc, job);
	if (read_counter(tc) > period) {
		/* A hypervisor learns of the wrap only after the skid. */
		if (!(overflow_flags(tc) & BIT(n)))
			wait_out_skid(tc);
		held = event_expect(ec, "the overflow flag after the counter has wrapped",
				    overflow_flags(tc) >> n & 1, 1, 1);
	}
	stop_counter(tc);
	acknowledge_counter(tc);
	return held;
}

static bool check_interrupt(struct event_case *ec, unsigned int n, uint64_t period,
			    const struct job *job)
{
	struct test_case *tc = ec->tc;
	struct recording_listener listener = { 0 };
	bool held = true;

	event_select(ec, n, IN_USER, true);
	arm_counter(tc, period);
	record_overflows(tc, &listener);
	start_counter(tc);
	do_job(tc, job);
	if (read_counter(tc) > period || listener.overflows) {
		wait_for_count(tc, &listener.overflows, 1);
		held = event_expect(ec, "overflow interrupts after the counter has wrapped",
				    listener.overflows, 1, UINT64_MAX);
		ec->found->sampled |= held;
	}
	stop_counter(tc);
	event_select(ec, n, IN_USER, false);
	acknowledge_counter(tc);
	set_counter_listener(tc, NULL);
	return held;
}

static void check_overflow(struct event_case *ec)
{
	const struct workload *work = event_workload(ec);
	struct pmu *pmu = ec->tc->pmu;

	for_each_bit(n, work ? ec->counters : 0) {
		uint64_t count = event_warm_count(ec, n, work);
		uint64_t period = MAX(MAX(count / 2, LEAST_PERIOD), pmu->counter[n].min_period);

		ec->found->too_rare |= count < EVENT_SUBSTANTIAL;
		if (count < EVENT_SUBSTANTIAL)
			continue;

		const struct job job = { work, DIVIDE_UP(4 * period, count) * EVENT_LOOPS,
					 LEVEL_USER };

		/* Waiting for a lost interrupt takes long, so one counter must do to show it. */
		if (((pmu->caps & CAN_FLAG) && !check_flag(ec, n, period, &job)) ||
		    !check_interrupt(ec, n, period, &job))
			return;
	}
}

EVENT_TEST(samples,
	   .rule = "A counter that wraps on a raw event sets its overflow flag, and interrupts",
	   .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .needs = CAN_COUNT | CAN_INTERRUPT,
	   .after = "event.counts,sample.interrupt")
{
	event_check_each(tc, check_overflow, NONE_MOVES);
}
