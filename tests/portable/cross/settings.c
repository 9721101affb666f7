/* Settings that no other test leaves in place while the CPU is absent from the PMU. */
#include "tests/support/pause.h"
#include "tests/support/reg_descs.h"

/* With its own enable off, a counter takes any event code. */
static void write_pattern(struct test_case *tc, uint64_t pattern)
{
	for_each_reg_desc(desc, tc) {
		uint64_t bits = desc->writable;

		if (desc->role != ROLE_CONTROL || !bits || !reg_desc_is_usable(tc, desc))
			continue;
		reg_desc_blame(tc, desc);
		if (desc->counter != SHARED &&
		    control_field(tc, CONTROL_OWN_ENABLE).reg == desc->reg)
			bits &= ~control_field(tc, CONTROL_OWN_ENABLE).mask;
		pmu_modify(tc->pmu, desc->reg, bits, pattern);
	}
	for_each_bit(n, tc->counters) {
		tc->counter = n;
		switch_control(tc, CONTROL_INTERRUPT, pattern & BIT(n));
	}
}

TEST(cross, settings,
     .rule = "Each control bit keeps its value, set or clear, while the CPU idles and while a "
	     "hypervisor intercepts instructions",
     .ground = GROUND_GROSS, .topic = TOPIC_REGISTERS, .covers = "kind:B1 kind:J7",
     .needs = CAN_COUNT | CAN_STEP,
     .after = "register.independent,state.idle,count.intercepted,pmselr.*,pmuserenr.*")
{
	uint64_t pattern = random_next(&tc->random);
	struct reg_snapshot controls;

	for (unsigned int pass = 0; pass < 2; pass++, pattern = ~pattern) {
		write_pattern(tc, pattern);
		reg_snapshot_take(tc, &controls);
		absence_pass(tc, ABSENT_EXITS, 1);
		absence_pass(tc, ABSENT_IDLE, 1);
		case_detail(tc, "after intercepted instructions and an idle time");
		expect_controls_kept(tc, &controls);
	}
}

TEST(cross, user_read,
     .rule = "User access to a counter stays on, or off, whatever the CPU does meanwhile",
     .ground = GROUND_MANUAL, .topic = TOPIC_PRIVILEGE, .covers = "kind:H3 kind:J7",
     .needs = CAN_COUNT | CAN_STEP | CAN_READ_IN_USER, .after = "privilege.user_read,pmuserenr.*")
{
	struct alias list[ALIAS_LIMIT];
	const struct alias *alias = list;
	unsigned int count;
	uint64_t value;

	tc->counter = random_bit(&tc->random, tc->counters);
	count = counter_aliases(tc, list);
	while (!alias->for_user)
		if (++alias == list + count)
			case_skip(tc, "user code cannot read this counter");
	for (unsigned int step = 2 * (ABSENT_NOT + 1); step < 2 * ABSENCES; step++) {
		bool allowed = step % 2;

		switch_control(tc, CONTROL_USER_READ, allowed);
		absence_pass(tc, step / 2, 1);
		case_detail(tc, "%s, with user access %s, after %s", alias->name,
			    allowed ? "on" : "off", absence_names[step / 2]);
		expect_trap(tc, "a read in user mode",
			    pmu_try_read(tc->pmu, AT_LEVEL(LEVEL_USER, alias->reg), &value),
			    allowed ? TRAP_NONE : TRAP_PROTECTION);
	}
}
