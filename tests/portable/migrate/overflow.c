/* Overflows that are armed, or already pending, at the save. */
#include "tests/portable/migrate/scenario.h"
#include "tests/support/sampling.h"

struct counting_listener {
	struct listener base;
	volatile uint64_t overflows;
};

static struct counting_listener *listener_of(struct test_case *tc)
{
	return (struct counting_listener *)migrate_notes(tc) + tc->counter;
}

static bool note_overflow(struct listener *base, const struct sample *sample)
{
	(void)sample;
	container_of(base, struct counting_listener, base)->overflows++;
	return false;
}

static void arm_all(struct test_case *tc, unsigned int variant)
{
	(void)variant;
	for_each_counter(tc, n) {
		struct counting_listener *listener = listener_of(tc);

		*listener = (struct counting_listener){ .base.overflow = note_overflow };
		arm_with_interrupt(tc, IN_USER, SAMPLE_PERIOD);
		tc->pmu->counter[n].listener = &listener->base;
	}
	for_each_counter(tc, n)
		start_counter(tc);
}

/* Touches no PMU register. Every steady event occurs at least once in 8 iterations. */
static void pass_the_period(struct test_case *tc)
{
	do_job(tc, USER_JOB(8 * SAMPLE_PERIOD));
}

static void overflow_all(struct test_case *tc)
{
	pass_the_period(tc);
	wait_out_skid(tc);
}

static void expect_one_overflow_each(struct test_case *tc, unsigned int variant)
{
	(void)variant;
	for_each_counter(tc, n)
		expect_that(tc, "the counter's overflow interrupt comes",
			    wait_for_count(tc, &listener_of(tc)->overflows, 1));
	wait_out_skid(tc);
	for_each_counter(tc, n)
		expect_equal(tc, "overflow interrupts for this counter", listener_of(tc)->overflows,
			     1);
	expect_equal(tc, "PMU interrupts that found no counter overflowed", unknown_interrupts(tc),
		     0);
}

static void overflow_and_check(struct test_case *tc, unsigned int variant)
{
	for_each_counter(tc, n)
		expect_equal(tc, "overflows before any work", listener_of(tc)->overflows, 0);
	pass_the_period(tc);
	expect_one_overflow_each(tc, variant);
}

#define NOTES_SIZE sizeof(struct counting_listener[COUNTER_LIMIT])

static const struct migrate_scenario armed_at_the_save = {
	.prepare = arm_all, .check = overflow_and_check, .variants = 1, .notes_size = NOTES_SIZE
};

TEST(migrate, samples_on,
     .rule = "A counter that was preset to overflow does so and interrupts after a "
	     "restore, before any access to the PMU",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:J3",
     .after = "sample.interrupt", .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .scope = SCOPE_TOGETHER, .wanted = migrate_restore_wanted)
{
	migrate_run_scenario(tc, &armed_at_the_save);
}

TEST(migrate, samples_on_by_nmi,
     .rule = "An overflow that is routed as an NMI still comes as one after a restore",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS, .covers = "kind:J3 kind:J5",
     .after = "migrate.samples_on", .needs = CAN_COUNT | CAN_FILTER | CAN_NMI,
     .scope = SCOPE_TOGETHER, .wanted = migrate_restore_wanted)
{
	migrate_run_scenario(tc, &armed_at_the_save);
}

TEST(migrate, pending_overflow,
     .rule = "An overflow interrupt that is pending behind the CPU's interrupt mask at the "
	     "save is delivered once after the restore",
     .ground = GROUND_GROSS, .topic = TOPIC_OVERFLOW, .covers = "kind:J6",
     .after = "sample.interrupt", .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .scope = SCOPE_TOGETHER, .wanted = migrate_restore_wanted)
{
	migrate_run_scenario(tc,
			     &(const struct migrate_scenario){ .prepare = arm_all,
							       .last_step = overflow_all,
							       .check = expect_one_overflow_each,
							       .variants = 1,
							       .notes_size = NOTES_SIZE });
}
