/* Overflows that are armed, or already pending, at the save. */
#include "tests/migrate/trial.h"
#include "tests/support/sampling.h"

struct watcher {
	struct listener listener;
	volatile uint64_t overflows;
};

static struct watcher *watcher_of(struct run *run)
{
	return (struct watcher *)trial_notes(run) + run->counter;
}

static bool note_overflow(struct listener *listener, const struct sample *sample)
{
	(void)sample;
	container_of(listener, struct watcher, listener)->overflows++;
	return false;
}

static void arm_all(struct run *run, unsigned int round)
{
	(void)round;
	for_each_counter(run, n) {
		struct watcher *watcher = watcher_of(run);

		*watcher = (struct watcher){ .listener.overflow = note_overflow };
		arm_once(run, IN_USER, SAMPLE_PERIOD);
		run->pmu->counter[n].listener = &watcher->listener;
	}
	for_each_counter(run, n)
		start_counter(run);
}

/* With no register access. Any steady event comes at least once in a few loops. */
static void pass_the_period(struct run *run)
{
	do_job(run, USER_JOB(8 * SAMPLE_PERIOD));
}

static void overflow_all(struct run *run)
{
	pass_the_period(run);
	settle(run);
}

static void expect_one_overflow_each(struct run *run, unsigned int round)
{
	(void)round;
	for_each_counter(run, n)
		expect_that(run, "the counter's overflow interrupt comes",
			    wait_for(run, &watcher_of(run)->overflows, 1));
	settle(run);
	for_each_counter(run, n)
		expect_equal(run, "overflows served", watcher_of(run)->overflows, 1);
	expect_equal(run, "interrupts that no overflow explains", unknown_interrupts(run), 0);
}

static void overflow_and_check(struct run *run, unsigned int round)
{
	for_each_counter(run, n)
		expect_equal(run, "overflows before any work", watcher_of(run)->overflows, 0);
	pass_the_period(run);
	expect_one_overflow_each(run, round);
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
	across_restores(run, &armed_at_the_save);
}

TEST(migrate, samples_on_by_nmi,
     .rule = "An overflow that is routed as an NMI still comes as one after a restore",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:J3 kind:J5", .after = "migrate.samples_on",
     .needs = CAN_COUNT | CAN_FILTER | CAN_NMI, .scope = SCOPE_TOGETHER, .wanted = restore_wanted)
{
	across_restores(run, &armed_at_the_save);
}

TEST(migrate, pending_overflow,
     .rule = "An overflow whose interrupt is held off at the save is served once after the restore",
     .topic = TOPIC_OVERFLOW, .covers = "kind:J6", .after = "sample.interrupt",
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT, .scope = SCOPE_TOGETHER,
     .wanted = restore_wanted)
{
	across_restores(run, &(const struct trial){ .prepare = arm_all,
						    .last_step = overflow_all,
						    .check = expect_one_overflow_each,
						    .rounds = 1,
						    .notes_size = NOTES_SIZE });
}
