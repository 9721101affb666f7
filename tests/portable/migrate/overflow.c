/* Overflows that are armed, or already pending, at the save. */
#include "tests/portable/migrate/trial.h"
#include "tests/support/sampling.h"

struct watcher {
	struct listener listener;
	volatile uint64_t overflows;
};

static struct watcher *watcher_of(struct test_case *tc)
{
	return (struct watcher *)trial_notes(tc) + tc->counter;
}

static bool note_overflow(struct listener *listener, const struct sample *sample)
{
	(void)sample;
	container_of(listener, struct watcher, listener)->overflows++;
	return false;
}

static void arm_all(struct test_case *tc, unsigned int round)
{
	(void)round;
	for_each_counter(tc, n) {
		struct watcher *watcher = watcher_of(tc);

		*watcher = (struct watcher){ .listener.overflow = note_overflow };
		arm_once(tc, IN_USER, SAMPLE_PERIOD);
		tc->pmu->counter[n].listener = &watcher->listener;
	}
	for_each_counter(tc, n)
		start_counter(tc);
}

/* With no register access. Any steady event comes at least once in a few loops. */
static void pass_the_period(struct test_case *tc)
{
	do_job(tc, USER_JOB(8 * SAMPLE_PERIOD));
}

static void overflow_all(struct test_case *tc)
{
	pass_the_period(tc);
	settle(tc);
}

static void expect_one_overflow_each(struct test_case *tc, unsigned int round)
{
	(void)round;
	for_each_counter(tc, n)
		expect_that(tc, "the counter's overflow interrupt comes",
			    wait_for(tc, &watcher_of(tc)->overflows, 1));
	settle(tc);
	for_each_counter(tc, n)
		expect_equal(tc, "overflows served", watcher_of(tc)->overflows, 1);
	expect_equal(tc, "interrupts that no overflow explains", unknown_interrupts(tc), 0);
}

static void overflow_and_check(struct test_case *tc, unsigned int round)
{
	for_each_counter(tc, n)
		expect_equal(tc, "overflows before any work", watcher_of(tc)->overflows, 0);
	pass_the_period(tc);
	expect_one_overflow_each(tc, round);
}

#define NOTES_SIZE sizeof(struct watcher[COUNTER_LIMIT])

static const struct trial armed_at_the_save = {
	.prepare = arm_all, .check = overflow_and_check, .rounds = 1, .notes_size = NOTES_SIZE
};

TEST(migrate, samples_on,
     .rule = "An armed counter overflows and interrupts after a restore, before any access to it",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:J3", .after = "sample.interrupt",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT, .scope = SCOPE_TOGETHER,
     .wanted = restore_wanted)
{
	across_restores(tc, &armed_at_the_save);
}

TEST(migrate, samples_on_by_nmi,
     .rule = "An overflow that is routed as an NMI still comes as one after a restore",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:J3 kind:J5", .after = "migrate.samples_on",
     .needs = CAN_COUNT | CAN_FILTER | CAN_NMI, .scope = SCOPE_TOGETHER, .wanted = restore_wanted)
{
	across_restores(tc, &armed_at_the_save);
}

TEST(migrate, pending_overflow,
     .rule = "An overflow whose interrupt is held off at the save is served once after the restore",
     .topic = TOPIC_OVERFLOW, .covers = "kind:J6", .after = "sample.interrupt",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT, .scope = SCOPE_TOGETHER,
     .wanted = restore_wanted)
{
	across_restores(tc, &(const struct trial){ .prepare = arm_all,
						   .last_step = overflow_all,
						   .check = expect_one_overflow_each,
						   .rounds = 1,
						   .notes_size = NOTES_SIZE });
}
