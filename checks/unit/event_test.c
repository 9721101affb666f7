/* Totals and periods over a 12-bit counter whose interrupt can come at any moment. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "drivers/pmu/event.h"
#include "lib/random.h"

#define MASK 0xfffU

static struct pmu pmu;
static struct random generator;
static uint64_t value, happened, latency, due_in;
static bool pending, in_handler, busy_reads;

/* What pmu.c needs of the layers below. */
unsigned int cpu_current(void);
unsigned int cpu_current(void)
{
	return 0;
}

static void count_events(uint64_t events)
{
	while (events--) {
		happened++;
		value = (value + 1) & MASK;
		if (!value) {
			pending = true;
			due_in = random_below(&generator, latency + 1);
		}
		if (pending && !due_in--) {
			pending = false;
			in_handler = true;
			pmu_overflow(&pmu, 0, &(struct sample){ 0 });
			in_handler = false;
		}
	}
}

static bool fake_select(struct pmu *unused, unsigned int n, const struct event_spec *spec)
{
	(void)unused;
	return !n && spec->interrupt;
}

static void fake_arm(struct pmu *unused, unsigned int n, uint64_t period)
{
	(void)unused;
	assert_in_range(period, pmu.counter[n].min_period, MASK / 2);
	value = pmu.counter[n].preset = -period & MASK;
}

/* Outside the handler, events and so overflows can come between the two halves of a read. */
static uint64_t fake_read(struct pmu *unused, unsigned int n)
{
	uint64_t seen = value;

	(void)unused;
	if (busy_reads && !in_handler)
		count_events(random_below(&generator, 40));
	return (seen - pmu.counter[n].preset) & MASK;
}

static const struct pmu_driver driver = { .select = fake_select,
					  .arm = fake_arm,
					  .read = fake_read };

static void open_fresh(struct event *event, uint64_t period, uint64_t longest_latency)
{
	pmu = (struct pmu){ .driver = &driver, .usable = 1 };
	pmu.counter[0] =
		(struct counter){ .min_period = 2, .max_period = MASK / 2, .period_step = 1 };
	happened = pending = busy_reads = 0;
	latency = longest_latency;
	*event = (struct event){ .period = period };
	assert_true(event_open(event, &pmu, 0, (struct event_spec){ 0 }));
}

static void periods_and_remainder_balance(void **state)
{
	(void)state;
	for (unsigned int round = 0; round < 50; round++) {
		uint64_t period = 50 + random_below(&generator, 3 * MASK);
		struct event event;

		open_fresh(&event, period, 40);
		count_events(100000);
		assert_int_equal(event_total(&event), happened);
		assert_int_equal(event.dropped + event.early, 0);
		assert_in_range(event.samples, (happened - 42) / period, happened / period);
	}
}

static void a_late_handler_drops_whole_periods(void **state)
{
	struct event event;

	(void)state;
	open_fresh(&event, 10, 500);
	count_events(100000);
	assert_int_equal(event_total(&event), happened);
	assert_true(event.dropped > 0);
	assert_int_equal(event.samples * 10 + event.dropped + 10 - event.left, event.accumulated);
}

static void an_overflow_in_mid_read_loses_nothing(void **state)
{
	(void)state;
	for (uint64_t period = 0; period < 400; period += 100) {
		struct event event;

		open_fresh(&event, period, 5);
		busy_reads = true;
		for (unsigned int i = 0; i < 20000; i++) {
			uint64_t before = happened, total = event_total(&event);

			assert_in_range(total, before, happened);
		}
		assert_true(event.overflows > 100);
	}
}

static void the_narrowest_counter_is_allocated_first(void **state)
{
	(void)state;
	pmu = (struct pmu){ .usable = BIT(0) | BIT(1) | BIT(31) };
	pmu.counter[0].events = pmu.counter[1].events = STEADY_EVENTS;
	pmu.counter[31].events = BIT(EVENT_CYCLES);
	assert_int_equal(event_allocate(&pmu, EVENT_CYCLES, 0), 31);
	assert_int_equal(event_allocate(&pmu, EVENT_CYCLES, BIT(31)), 0);
	assert_int_equal(event_allocate(&pmu, EVENT_INSTRUCTIONS, BIT(0)), 1);
	assert_int_equal(event_allocate(&pmu, EVENT_INSTRUCTIONS, BIT(0) | BIT(1)), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(periods_and_remainder_balance),
		cmocka_unit_test(a_late_handler_drops_whole_periods),
		cmocka_unit_test(an_overflow_in_mid_read_loses_nothing),
		cmocka_unit_test(the_narrowest_counter_is_allocated_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
