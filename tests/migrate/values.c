/* Counts across a restore. Counters count user mode only, so the wait for the host adds nothing. */
#include "tests/migrate/trial.h"
#include "tests/support/steps.h"

/* A hypervisor keeps its own copy of a count, and each of these leaves it stale in another way. */
enum history { WRITTEN, COUNTED_AND_STOPPED, COUNTING, WRITTEN_WHILE_RUNNING, HISTORY_COUNT };

static const char *const history_names[HISTORY_COUNT] = {
	"written and never started",
	"stopped after counting",
	"still counting",
	"written while running",
};

struct notes {
	uint64_t base[COUNTER_LIMIT];
	struct span job[COUNTER_LIMIT];
};

static enum history history_of(unsigned int n, unsigned int round)
{
	return (n + round) % HISTORY_COUNT;
}

/* Wide, and far from a wrap at any width. */
static uint64_t wide_value(struct run *run)
{
	return (random_next(&run->random) & counter_mask(run) >> 1 & ~BIT(30)) | BIT(31) | BIT(20);
}

static struct notes *calibrate_all(struct run *run)
{
	struct notes *notes = trial_notes(run);

	for_each_counter(run, n)
		notes->job[n] = calibrate_job(run, USER_JOB(SHORT_LOOPS));
	return notes;
}

static void leave_values(struct run *run, unsigned int round)
{
	struct notes *notes = calibrate_all(run);

	for_each_counter(run, n) {
		notes->base[n] = write_value(run, wide_value(run));
		if (history_of(n, round) != WRITTEN)
			start_counter(run);
	}
	do_job(run, USER_JOB(SHORT_LOOPS));
	for_each_counter(run, n) {
		if (history_of(n, round) == COUNTED_AND_STOPPED)
			stop_counter(run);
		if (history_of(n, round) == WRITTEN_WHILE_RUNNING)
			notes->base[n] = write_value(run, wide_value(run));
	}
}

static void check_values(struct run *run, unsigned int round)
{
	const struct notes *notes = trial_notes(run);

	for_each_counter(run, n) {
		enum history history = history_of(n, round);
		uint64_t value = read_value(run);

		detail(run, "%s; the counter was %s", restore_step(run), history_names[history]);
		if (history == WRITTEN || history == WRITTEN_WHILE_RUNNING) {
			expect_bits(run, "the counter", value, notes->base[n]);
			continue;
		}
		expect_between(run, "the counter", value, notes->base[n], notes->base[n] + BIT(30));
		expect_count(run, "events counted before the save", value - notes->base[n],
			     notes->job[n]);
	}
}

TEST(migrate, values, .rule = "A counter holds the same value after a restore as before the save",
     .topic = TOPIC_REGISTERS, .covers = "kind:J4", .needs = CAN_COUNT | CAN_FILTER | CAN_STEP,
     .after = "count.user_filter,register.width", .scope = SCOPE_TOGETHER, .wanted = restore_wanted)
{
	across_restores(run, &(const struct trial){ .prepare = leave_values,
						    .check = check_values,
						    .rounds = HISTORY_COUNT,
						    .notes_size = sizeof(struct notes) });
}

static void leave_running(struct run *run, unsigned int round)
{
	(void)round;
	calibrate_all(run);
	for_each_counter(run, n)
		start_counter(run);
}

static void check_running(struct run *run, unsigned int round)
{
	const struct notes *notes = trial_notes(run);

	(void)round;
	/* First of all, since any access might make the hypervisor rebuild what it dropped. */
	do_job(run, USER_JOB(SHORT_LOOPS));
	for_each_counter(run, n)
		expect_count(run, "events counted after the restore", read_counter(run),
			     notes->job[n]);
}

TEST(migrate, counts_on,
     .rule = "A running counter counts on after a restore, before any access to the PMU",
     .topic = TOPIC_CONTROL, .covers = "kind:J3", .needs = CAN_COUNT | CAN_FILTER,
     .after = "count.user_filter", .scope = SCOPE_TOGETHER, .wanted = restore_wanted)
{
	across_restores(run, &(const struct trial){ .prepare = leave_running,
						    .check = check_running,
						    .rounds = 1,
						    .notes_size = sizeof(struct notes) });
}
