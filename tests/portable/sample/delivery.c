/* One overflow, and its interrupt. */
#include "arch/timer.h"
#include "kernel/alarm.h"
#include "tests/support/sampling.h"
#include "tests/support/sources.h"
#include "tests/support/steps.h"

#define NEEDS  (CAN_COUNT | CAN_FILTER | CAN_INTERRUPT)
#define PERIOD 500

static void expect_delivery(struct test_case *tc)
{
	struct recording_listener listener = { 0 };

	for (unsigned int pass = 1; pass <= 3; pass++) {
		case_detail(tc, "overflow %u", pass);
		arm_and_record(tc, &listener, IN_USER, PERIOD);
		start_counter(tc);
		work_past(tc, PERIOD);
		expect_recorded_overflows(tc, &listener, pass);
		stop_counter(tc);
		expect_at_least(tc, "events counted when the handler ran (at least the period)",
				listener.counted, PERIOD);
	}
	expect_equal(tc,
		     "unexplained interrupts of the wrong kind (an NMI in place of a "
		     "vector, or the reverse)",
		     tc->interrupts->stats[tc->delivery != DELIVER_NMI].unknown, 0);
}

TEST(sample, interrupt, .rule = "An overflow with its interrupt enabled interrupts, each time",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS,
     .covers = "kind:F1 kind:A2 peer:O6 peer:I2 peer:I6", .needs = NEEDS,
     .after = "overflow.wrap,overflow.flag,sample.after_idle", .each_counter = true)
{
	expect_delivery(tc);
}

TEST(sample, nmi,
     .rule = "An overflow that is routed as an NMI arrives as one, even with interrupts masked",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F1",
     .needs = NEEDS | CAN_NMI, .after = "sample.interrupt,overflow.wrap,overflow.flag",
     .each_counter = true)
{
	expect_delivery(tc);
	irq_mask();
	arm_with_interrupt(tc, IN_USER, PERIOD);
	start_counter(tc);
	work_past(tc, PERIOD);
	wait_for_count(tc, &tc->interrupts->served, 4);
	expect_equal(tc, "NMIs for four overflows, the last with interrupts masked",
		     tc->interrupts->served, 4);
}

TEST(sample, every_event,
     .rule = "Every event that a counter supports can overflow it, and the overflow interrupts",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:A4",
     .needs = NEEDS,
     .after = DELIVERY_TESTS ",count.cycles,count.misses,count.memory,count.branches",
     .each_counter_of = BITS(EVENT_RAW - 1, 1))
{
	uint64_t period = tc->pmu->counter[tc->counter].min_period + 8;
	struct recording_listener listener = { 0 };

	arm_and_record(tc, &listener, IN_USER, period);
	start_counter(tc);
	for (uint64_t loops = 64; !listener.overflows && read_counter(tc) <= period; loops *= 2) {
		if (loops > 100000)
			case_skip(tc, "the workload causes too few %s", event_names[tc->event]);
		do_job(tc, JOB(*workload_causing(tc->event), loops, LEVEL_USER));
	}
	expect_recorded_overflows(tc, &listener, 1);
}

TEST(sample, prompt,
     .rule = "The interrupt follows the wrap without needing a register read or an "
	     "exception to trigger it",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:F5", .needs = NEEDS,
     .after = DELIVERY_TESTS, .each_counter = true)
{
	/* Skid has no bound, so only an interrupt that never comes fails. */
	const uint64_t never = SKID_LIMIT / spin_loop.instructions;
	struct recording_listener listener = { 0 };
	uint64_t started = clock_now(), waited = 0;

	arm_and_record(tc, &listener, IN_KERNEL, SAMPLE_PERIOD);
	start_counter(tc);
	for (uint64_t loops = SHORT_LOOPS; !listener.overflows; loops = MIN(2 * loops, never / 8)) {
		/* With a clock event, a busy host can delay the interrupt by any amount of work. */
		if (waited > never &&
		    (is_retired_event(tc) || clock_now() - started > alarm_watchdog_period() / 4))
			break;
		do_job(tc, KERNEL_JOB(loops));
		waited += loops;
	}
	case_detail(tc, "after a loop of %lu instructions with no access to the PMU",
		    waited * spin_loop.instructions);
	expect_equal(tc, "overflow interrupts", listener.overflows, 1);
}

TEST(sample, held,
     .rule = "An overflow interrupt waits while the CPU has interrupts masked, and then comes once",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F3 peer:O6",
     .needs = NEEDS, .after = DELIVERY_TESTS, .each_counter = true)
{
	struct recording_listener listener = { 0 };

	arm_and_record(tc, &listener, IN_USER, PERIOD);
	irq_mask();
	start_counter(tc);
	work_past(tc, PERIOD);
	wait_out_skid(tc);
	expect_equal(tc, "interrupts while masked", tc->interrupts->taken, 0);
	irq_restore(true);
	expect_recorded_overflows(tc, &listener, 1);
}

TEST(sample, wakes,
     .rule = "An overflow interrupt that is still pending or in its skid wakes a CPU that halts",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F5", .needs = NEEDS,
     .after = DELIVERY_TESTS ",sample.prompt,sample.held")
{
	/* Shorter with the patience, since the watchdog is too where a failure would only follow.
	 */
	uint64_t timeout = alarm_watchdog_period() / 2 / (SECOND / case_patience(tc));

	for_each_bit(n, select_all(tc)) {
		struct recording_listener listener = { 0 };
		uint64_t deadline = clock_now() + timeout;

		use_counter(tc, n);
		irq_mask();
		arm_and_record(tc, &listener, IN_KERNEL | IN_USER, PERIOD);
		alarm_set(ALARM_SLEEP, timeout, NULL);
		/*
		 * Run as few events past the wrap as possible, so that the interrupt is still in
		 * its skid.
		 */
		if (is_retired_event(tc)) {
			gated_job(tc, BIT(n),
				  KERNEL_JOB((PERIOD + count_shortfall(tc)) /
						     events_per_loop(tc, &spin_loop) +
					     1));
		} else {
			start_counter(tc);
			work_past(tc, PERIOD);
		}
		while (!listener.overflows && alarm_is_set(ALARM_SLEEP))
			tc->pmu->io->halt(tc->pmu->io, NULL);
		case_wait_ended(tc, listener.overflows);
		expect_that(tc, "the interrupt ends the halt before a timer does",
			    listener.overflows && clock_now() < deadline);
		stop_counter(tc);
		tc->pmu->counter[n].listener = NULL;
	}
}

/* Wraps the counter, checks that no interrupt comes, and clears the overflow. */
static void expect_silence(struct test_case *tc, const char *what)
{
	uint64_t taken = interrupts_taken(tc);

	work_past(tc, PERIOD);
	wait_out_skid(tc);
	expect_equal(tc, what, interrupts_taken(tc) - taken, 0);
	arm_counter(tc, PERIOD);
	acknowledge_counter(tc);
}

TEST(sample, disabled,
     .rule = "An overflow does not interrupt while the counter's interrupt enable is "
	     "clear, and a change of that bit applies at once on a running counter",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F3 peer:O7 peer:I1",
     .needs = NEEDS | CAN_STEP, .after = DELIVERY_TESTS ",sample.once", .each_counter = true,
     .each_delivery = true)
{
	uint64_t others = select_all(tc) & ~BIT(tc->counter);
	struct recording_listener listener = { 0 };
	unsigned int own = tc->counter;

	/*
	 * The other counters have their interrupts enabled, in case the machine mixes up the enable
	 * bits.
	 */
	for_each_bit(n, others) {
		tc->counter = n;
		switch_control(tc, CONTROL_INTERRUPT, true);
	}
	tc->counter = own;
	select_event(tc, IN_USER);
	tc->pmu->driver->arm(tc->pmu, own, PERIOD);
	start_counter(tc);
	expect_silence(tc, "interrupts from a counter whose interrupt enable was never set");

	record_overflows(tc, &listener);
	switch_control(tc, CONTROL_INTERRUPT, true);
	work_past(tc, PERIOD);
	case_detail(tc, "the interrupt enable was set while the counter was running");
	expect_recorded_overflows(tc, &listener, 1);

	tc->pmu->driver->arm(tc->pmu, own, PERIOD);
	switch_control(tc, CONTROL_INTERRUPT, false);
	case_detail(tc, "the interrupt enable was cleared while the counter was running");
	expect_silence(tc, "interrupts from a counter whose interrupt enable is clear");
}

TEST(sample, masked,
     .rule = "An overflow does not interrupt while it is masked at the interrupt "
	     "controller, and the next one does once it is unmasked",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F3", .needs = NEEDS,
     .after = DELIVERY_TESTS, .each_counter = true)
{
	struct recording_listener listener = { 0 };

	arm_and_record(tc, &listener, IN_USER, PERIOD);
	start_counter(tc);
	pmu_route(tc->pmu, DELIVER_NONE);
	expect_silence(tc, "interrupts while masked");
	pmu_route(tc->pmu, tc->delivery);
	work_past(tc, PERIOD);
	expect_recorded_overflows(tc, &listener, 1);
}

TEST(sample, rewrite,
     .rule = "A running counter interrupts according to the last value written to it, "
	     "whether that is nearer to the wrap or farther from it",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:E4",
     .needs = NEEDS | CAN_STEP, .after = DELIVERY_TESTS ",overflow.rewrite,control.write_running",
     .each_counter_of = BIT(EVENT_INSTRUCTIONS))
{
	struct alias list[ALIAS_LIMIT];
	unsigned int aliases = counter_aliases(tc, list);
	struct recording_listener listener = { 0 };

	for (unsigned int i = 0; i < aliases && list[i].write_bits; i++) {
		arm_and_record(tc, &listener, IN_USER, PERIOD);
		start_counter(tc);
		do_job(tc, USER_JOB(10));
		write_alias(tc, &list[i], -BIT(30));
		work_past(tc, 4 * PERIOD);
		wait_out_skid(tc);
		case_detail(tc, "a farther value written to %s", list[i].name);
		expect_equal(tc, "overflow interrupts", interrupts_taken(tc), i);

		write_alias(tc, &list[i], -(uint64_t)PERIOD);
		work_past(tc, PERIOD);
		case_detail(tc, "a nearer value written to %s", list[i].name);
		expect_recorded_overflows(tc, &listener, i + 1);
		stop_counter(tc);
	}
}

struct writing_listener {
	struct listener base;
	struct pmu *pmu;
	reg_t reg;
	uint64_t value;
};

static bool write_counter(struct listener *base, const struct sample *sample)
{
	struct writing_listener *listener = container_of(base, struct writing_listener, base);

	(void)sample;
	pmu_write(listener->pmu, listener->reg, listener->value);
	return true;
}

TEST(sample, ends,
     .rule = "An acknowledged overflow interrupt is not repeated, even if the handler "
	     "leaves the counter at 0, 1 or -1",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F6",
     .needs = NEEDS | CAN_STEP, .after = "of.filtered," DELIVERY_TESTS, .each_counter = true,
     .each_delivery = true)
{
	const uint64_t values[] = { 0, 1, counter_mask(tc, tc->counter) };
	struct alias list[ALIAS_LIMIT];

	/* The driver knows such a repeat only by a count that is still short of the wrap. */
	if (tc->pmu->sticky & BIT(tc->counter))
		case_skip(tc, "a reload may make this counter interrupt again");
	counter_aliases(tc, list);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		struct writing_listener listener = {
			{ write_counter }, tc->pmu, list[0].reg, values[i]
		};

		/*
		 * The handler must run after the work, or -1 would rightly wrap again. An NMI
		 * cannot be delayed.
		 */
		if (values[i] > 1 && tc->delivery == DELIVER_NMI)
			break;
		irq_mask();
		case_detail(tc, "the handler wrote 0x%lx to the counter", values[i]);
		arm_with_interrupt(tc, IN_USER, PERIOD);
		set_counter_listener(tc, &listener.base);
		start_counter(tc);
		work_past(tc, PERIOD);
		irq_restore(true);
		wait_for_count(tc, &tc->interrupts->served, i + 1);
		if (values[i] <= 1)
			do_job(tc, USER_JOB(SHORT_LOOPS));
		wait_out_skid(tc);
		expect_equal(tc, "interrupts so far", interrupts_taken(tc), i + 1);
		expect_equal(tc, "overflows served so far", tc->interrupts->served, i + 1);
		stop_counter(tc);
		set_counter_listener(tc, NULL);
	}
}
