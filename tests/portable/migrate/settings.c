/*
 * Settings across a restore. They are judged by their effect, since a read may return a saved copy.
 */
#include "tests/portable/migrate/scenario.h"
#include "tests/support/reg_descs.h"
#include "tests/support/steps.h"

/* Long enough that the test's own kernel code is negligible. */
#define LONG_LOOPS 100000

enum setting { USER_ONLY, KERNEL_ONLY, OWN_ENABLE_OFF, GLOBAL_ENABLE_OFF, SETTING_COUNT };

#define MASTER_OFF_VARIANT SETTING_COUNT

struct notes {
	struct reg_snapshot registers;
	enum event_id event[COUNTER_LIMIT];
	struct range job[COUNTER_LIMIT];
	enum trap user_read[COUNTER_LIMIT];
	uint64_t disabled;
};

static enum setting setting_of(unsigned int n, unsigned int variant)
{
	return (n + variant) % SETTING_COUNT;
}

static bool is_setting(const struct test_case *tc, const struct reg_desc *desc)
{
	return reg_desc_is_usable(tc, desc) && desc->writable && desc->role != ROLE_COUNT &&
	       desc->role != ROLE_STATUS;
}

static enum trap try_user_read(struct test_case *tc)
{
	struct alias aliases[ALIAS_LIMIT];
	unsigned int count = counter_aliases(tc, aliases);
	uint64_t value;

	for (unsigned int i = 0; i < count; i++)
		if (aliases[i].for_user)
			return pmu_try_read(tc->pmu, AT_LEVEL(LEVEL_USER, aliases[i].reg), &value);
	return TRAP_NONE;
}

static bool turn_off(struct test_case *tc, enum control control)
{
	if (!has_control(tc, control))
		return false;
	switch_control(tc, control, false);
	return true;
}

static void apply_settings(struct test_case *tc, struct notes *notes, unsigned int variant)
{
	notes->disabled = 0;
	for_each_counter(tc, n) {
		tc->event = notes->event[n];
		select_event(tc, setting_of(n, variant) == KERNEL_ONLY ? IN_KERNEL : IN_USER);
		if (has_control(tc, CONTROL_USER_READ))
			switch_control(tc, CONTROL_USER_READ, variant % 2);
	}
	for_each_counter(tc, n)
		start_counter(tc);
	for_each_counter(tc, n) {
		enum setting setting = setting_of(n, variant);

		if ((variant == MASTER_OFF_VARIANT && turn_off(tc, CONTROL_MASTER_ENABLE)) ||
		    (setting == OWN_ENABLE_OFF && turn_off(tc, CONTROL_OWN_ENABLE)) ||
		    (setting == GLOBAL_ENABLE_OFF && turn_off(tc, CONTROL_GLOBAL_ENABLE)))
			notes->disabled |= BIT(n);
	}
}

static void leave_settings(struct test_case *tc, unsigned int variant)
{
	struct notes *notes = migrate_notes(tc);
	struct pmu *pmu = tc->pmu;

	for_each_counter(tc, n) {
		uint64_t exact = pmu->counter[n].events & RETIRED_EVENTS;

		if (exact)
			tc->event = random_bit(&tc->random, exact);
		notes->event[n] = tc->event;
		notes->job[n] = calibrate_job(tc, USER_JOB(LONG_LOOPS));
	}

	/*
	 * Apply the settings twice, and read them the first time, so that no read follows the last
	 * write.
	 */
	apply_settings(tc, notes, variant);
	for (unsigned int i = 0; i < pmu->register_count; i++)
		if (is_setting(tc, &pmu->desc[i]))
			notes->registers.value[i] = pmu_read(pmu, pmu->desc[i].reg);
	for_each_counter(tc, n)
		notes->user_read[n] = try_user_read(tc);
	for_each_counter(tc, n)
		stop_counter(tc);
	apply_settings(tc, notes, variant);
}

/* The test's own kernel code is counted too, so only long loops give a clear answer. */
static void check_kernel_only(struct test_case *tc, const struct notes *notes)
{
	uint64_t start = read_counter(tc);

	do_job(tc, USER_JOB(LONG_LOOPS));

	uint64_t middle = read_counter(tc);

	do_job(tc, KERNEL_JOB(LONG_LOOPS));
	expect_at_least(tc, "kernel-mode events on a kernel-only counter",
			read_counter(tc) - middle,
			MAX(events_per_loop(tc, &spin_loop) * LONG_LOOPS, 1));
	if (is_retired_event(tc))
		expect_at_most(tc, "events on a kernel-only counter during a user-mode loop",
			       middle - start, notes->job[tc->counter].least / 2);
}

static void check_effects(struct test_case *tc, const struct notes *notes, unsigned int variant)
{
	uint64_t kernel_only = 0;

	do_job(tc, KERNEL_JOB(LONG_LOOPS));
	do_job(tc, USER_JOB(LONG_LOOPS));
	for_each_counter(tc, n) {
		tc->event = notes->event[n];
		if (setting_of(n, variant) == KERNEL_ONLY)
			kernel_only |= BIT(n);
		else if (notes->disabled & BIT(n))
			expect_equal(tc, "events on a disabled counter", read_counter(tc), 0);
		else
			expect_count(tc, "events on a user-only counter", read_counter(tc),
				     notes->job[n]);
	}
	for_each_bit(n, kernel_only & ~notes->disabled) {
		tc->counter = n;
		tc->event = notes->event[n];
		check_kernel_only(tc, notes);
	}
}

static void check_settings(struct test_case *tc, unsigned int variant)
{
	const struct notes *notes = migrate_notes(tc);
	struct pmu *pmu = tc->pmu;

	check_effects(tc, notes, variant);
	for_each_counter(tc, n)
		expect_trap(tc,
			    "the result of a user-mode read of the counter, against that "
			    "before the save",
			    try_user_read(tc), notes->user_read[n]);

	tc->counter = NO_COUNTER;
	tc->event = EVENT_COUNT;
	for (unsigned int i = 0; i < pmu->register_count; i++) {
		const struct reg_desc *desc = &pmu->desc[i];

		if (!is_setting(tc, desc))
			continue;
		case_detail(tc, "%s; register address 0x%lx", migrate_restore_name(tc),
			    desc->reg & REG_INDEX);
		expect_bits(tc, reg_desc_label(desc), pmu_read(pmu, desc->reg) & desc->writable,
			    notes->registers.value[i] & desc->writable);
	}
}

TEST(migrate, settings,
     .rule = "Events, filters, enables and user access keep their effect after a restore",
     .ground = GROUND_GROSS, .topic = TOPIC_CONTROL, .covers = "kind:J5",
     .needs = CAN_COUNT | CAN_FILTER | CAN_STEP,
     .after = "count.user_filter,count.branches,migrate.counts_on", .scope = SCOPE_TOGETHER,
     .wanted = migrate_restore_wanted)
{
	migrate_run_scenario(
		tc, &(const struct migrate_scenario){ .prepare = leave_settings,
						      .check = check_settings,
						      .variants = MASTER_OFF_VARIANT + 1,
						      .notes_size = sizeof(struct notes) });
}
