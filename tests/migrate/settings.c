/* Settings across a restore: by their effect, since a read-back may come from a mere copy. */
#include "tests/migrate/trial.h"
#include "tests/support/steps.h"

/* So long that the kernel's own steps around it are small beside it. */
#define LONG_LOOPS 100000

enum setting { USER_ONLY, KERNEL_ONLY, OWN_ENABLE_OFF, GLOBAL_ENABLE_OFF, SETTING_COUNT };

#define MASTER_OFF_ROUND SETTING_COUNT

struct notes {
	uint64_t registers[REGISTER_LIMIT];
	enum event_id event[COUNTER_LIMIT];
	struct span job[COUNTER_LIMIT];
	enum trap user_read[COUNTER_LIMIT];
	uint64_t disabled;
};

static enum setting setting_of(unsigned int n, unsigned int round)
{
	return (n + round) % SETTING_COUNT;
}

static bool is_setting(const struct pmu_register *described)
{
	return described->writable && described->role != ROLE_COUNT &&
	       described->role != ROLE_STATUS;
}

static enum trap try_user_read(struct run *run)
{
	struct alias aliases[ALIAS_LIMIT];
	unsigned int count = aliases_of(run, aliases);
	uint64_t value;

	for (unsigned int i = 0; i < count; i++)
		if (aliases[i].for_user)
			return run->pmu->regs->read(run->pmu->regs,
						    AT_LEVEL(LEVEL_USER, aliases[i].reg), &value);
	return TRAP_NONE;
}

static bool turn_off(struct run *run, enum control control)
{
	if (!has_control(run, control))
		return false;
	turn(run, control, false);
	return true;
}

static void apply_settings(struct run *run, struct notes *notes, unsigned int round)
{
	notes->disabled = 0;
	for_each_counter(run, n) {
		run->event = notes->event[n];
		select_event(run, setting_of(n, round) == KERNEL_ONLY ? IN_KERNEL : IN_USER);
		if (has_control(run, CONTROL_USER_READ))
			turn(run, CONTROL_USER_READ, round % 2);
	}
	for_each_counter(run, n)
		start_counter(run);
	for_each_counter(run, n) {
		enum setting setting = setting_of(n, round);

		if ((round == MASTER_OFF_ROUND && turn_off(run, CONTROL_MASTER_ENABLE)) ||
		    (setting == OWN_ENABLE_OFF && turn_off(run, CONTROL_OWN_ENABLE)) ||
		    (setting == GLOBAL_ENABLE_OFF && turn_off(run, CONTROL_GLOBAL_ENABLE)))
			notes->disabled |= BIT(n);
	}
}

static void leave_settings(struct run *run, unsigned int round)
{
	struct notes *notes = trial_notes(run);
	struct pmu *pmu = run->pmu;

	for_each_counter(run, n) {
		uint64_t exact = pmu->counter[n].events & RETIRED_EVENTS;

		if (exact)
			run->event = random_bit(&run->random, exact);
		notes->event[n] = run->event;
		notes->job[n] = calibrate_job(run, USER_JOB(LONG_LOOPS));
	}

	/* A rehearsal gives what to expect, so that no read follows the last write. */
	apply_settings(run, notes, round);
	for (unsigned int i = 0; i < pmu->register_count; i++)
		if (is_setting(&pmu->described[i]))
			notes->registers[i] = pmu_get(pmu, pmu->described[i].reg);
	for_each_counter(run, n)
		notes->user_read[n] = try_user_read(run);
	for_each_counter(run, n)
		stop_counter(run);
	apply_settings(run, notes, round);
}

/* The kernel's own work is counted too, so only the two long jobs can tell. */
static void check_kernel_only(struct run *run, const struct notes *notes)
{
	uint64_t start = read_counter(run);

	do_job(run, USER_JOB(LONG_LOOPS));

	uint64_t middle = read_counter(run);

	do_job(run, KERNEL_JOB(LONG_LOOPS));
	expect_at_least(run, "kernel-mode events on a kernel-only counter",
			read_counter(run) - middle,
			MAX(events_per_loop(run, &spin_loop) * LONG_LOOPS, 1));
	if (is_retired_event(run))
		expect_at_most(run, "events around a user-mode job on a kernel-only counter",
			       middle - start, notes->job[run->counter].least / 2);
}

static void check_effects(struct run *run, const struct notes *notes, unsigned int round)
{
	uint64_t kernel_only = 0;

	do_job(run, KERNEL_JOB(LONG_LOOPS));
	do_job(run, USER_JOB(LONG_LOOPS));
	for_each_counter(run, n) {
		run->event = notes->event[n];
		if (setting_of(n, round) == KERNEL_ONLY)
			kernel_only |= BIT(n);
		else if (notes->disabled & BIT(n))
			expect_equal(run, "events on a disabled counter", read_counter(run), 0);
		else
			expect_count(run, "events on a user-only counter", read_counter(run),
				     notes->job[n]);
	}
	for_each_bit(n, kernel_only & ~notes->disabled) {
		run->counter = n;
		run->event = notes->event[n];
		check_kernel_only(run, notes);
	}
}

static void check_settings(struct run *run, unsigned int round)
{
	const struct notes *notes = trial_notes(run);
	struct pmu *pmu = run->pmu;

	check_effects(run, notes, round);
	for_each_counter(run, n)
		expect_trap(run, "a user-mode read, as before the save", try_user_read(run),
			    notes->user_read[n]);

	run->counter = NO_COUNTER;
	run->event = EVENT_COUNT;
	for (unsigned int i = 0; i < pmu->register_count; i++) {
		const struct pmu_register *described = &pmu->described[i];

		if (!is_setting(described))
			continue;
		detail(run, "%s; the register at %#llx", restore_step(run),
		       (unsigned long long)(described->reg & REG_INDEX));
		expect_bits(run, "a control register",
			    pmu_get(pmu, described->reg) & described->writable,
			    notes->registers[i] & described->writable);
	}
}

TEST(migrate, settings,
     .rule = "Events, filters, enables and user access keep their effect after a restore",
     .topic = TOPIC_CONTROL, .covers = "kind:J5", .needs = CAN_COUNT | CAN_FILTER | CAN_STEP,
     .after = "count.user_filter,count.branches,migrate.counts_on", .scope = SCOPE_TOGETHER,
     .wanted = restore_wanted)
{
	across_restores(run, &(const struct trial){ .prepare = leave_settings,
						    .check = check_settings,
						    .rounds = MASTER_OFF_ROUND + 1,
						    .notes_size = sizeof(struct notes) });
}
