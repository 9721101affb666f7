/* Counts across a restore. Counters count user mode only, so the wait for the host adds nothing. */
#include "tests/portable/migrate/scenario.h"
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
	struct range job[COUNTER_LIMIT];
};

static enum history history_of(unsigned int n, unsigned int variant)
{
	return (n + variant) % HISTORY_COUNT;
}

/* A value with high bits set, far from a wrap at any width. */
static uint64_t wide_value(struct test_case *tc)
{
	return (random_next(&tc->random) & counter_mask(tc, tc->counter) >> 1 & ~BIT(30)) |
	       BIT(31) | BIT(20);
}

static struct notes *calibrate_all(struct test_case *tc)
{
	struct notes *notes = migrate_notes(tc);

	for_each_counter(tc, n)
		notes->job[n] = calibrate_job(tc, USER_JOB(SHORT_LOOPS));
	return notes;
}

static void leave_values(struct test_case *tc, unsigned int variant)
{
	struct notes *notes = calibrate_all(tc);

	for_each_counter(tc, n) {
		notes->base[n] = write_value(tc, wide_value(tc));
		if (history_of(n, variant) != WRITTEN)
			start_counter(tc);
	}
	do_job(tc, USER_JOB(SHORT_LOOPS));
	for_each_counter(tc, n) {
		if (history_of(n, variant) == COUNTED_AND_STOPPED)
			stop_counter(tc);
		if (history_of(n, variant) == WRITTEN_WHILE_RUNNING)
			notes->base[n] = write_value(tc, wide_value(tc));
	}
}

static void check_values(struct test_case *tc, unsigned int variant)
{
	const struct notes *notes = migrate_notes(tc);

	for_each_counter(tc, n) {
		enum history history = history_of(n, variant);
		uint64_t value = read_value(tc);

		case_detail(tc, "%s; the counter was %s", migrate_restore_name(tc),
			    history_names[history]);
		if (history == WRITTEN || history == WRITTEN_WHILE_RUNNING) {
			expect_bits(tc, "the counter's value", value, notes->base[n]);
			continue;
		}
		expect_between(tc, "the counter's value", value, notes->base[n],
			       notes->base[n] + BIT(30));
		expect_count(tc, "events counted before the save", value - notes->base[n],
			     notes->job[n]);
	}
}

TEST(migrate, values, .rule = "A counter holds the same value after a restore as before the save",
     .ground = GROUND_GROSS, .topic = TOPIC_REGISTERS, .covers = "kind:J4",
     .needs = CAN_COUNT | CAN_FILTER | CAN_STEP, .after = "count.user_filter,register.width",
     .scope = SCOPE_TOGETHER, .wanted = migrate_restore_wanted)
{
	migrate_run_scenario(
		tc, &(const struct migrate_scenario){ .prepare = leave_values,
						      .check = check_values,
						      .variants = HISTORY_COUNT,
						      .notes_size = sizeof(struct notes) });
}

static void leave_running(struct test_case *tc, unsigned int variant)
{
	(void)variant;
	calibrate_all(tc);
	for_each_counter(tc, n)
		start_counter(tc);
}

static void check_running(struct test_case *tc, unsigned int variant)
{
	const struct notes *notes = migrate_notes(tc);

	(void)variant;
	/*
	 * The work comes first, since any PMU access might make the hypervisor rebuild what it
	 * dropped.
	 */
	do_job(tc, USER_JOB(SHORT_LOOPS));
	for_each_counter(tc, n)
		expect_count(tc, "events counted after the restore", read_counter(tc),
			     notes->job[n]);
}

TEST(migrate, counts_on,
     .rule = "A running counter counts on after a restore, before any access to the PMU",
     .ground = GROUND_GROSS, .topic = TOPIC_CONTROL, .covers = "kind:J3",
     .needs = CAN_COUNT | CAN_FILTER, .after = "count.user_filter", .scope = SCOPE_TOGETHER,
     .wanted = migrate_restore_wanted)
{
	migrate_run_scenario(
		tc, &(const struct migrate_scenario){ .prepare = leave_running,
						      .check = check_running,
						      .variants = 1,
						      .notes_size = sizeof(struct notes) });
}
