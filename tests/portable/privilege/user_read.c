/* Reading a counter from user mode. */
#include "tests/support/steps.h"

TEST(privilege, user_read,
     .rule = "User code can read a counter exactly while user access is enabled, and reads "
	     "the same value as the kernel",
     .ground = GROUND_MANUAL, .topic = TOPIC_PRIVILEGE, .covers = "kind:H3",
     .needs = CAN_COUNT | CAN_STEP | CAN_READ_IN_USER,
     .after = "x86_64:privilege.user_msrs,pmuserenr.trap_class,register.aliases",
     .each_counter = true)
{
	struct alias list[ALIAS_LIMIT];
	unsigned int count = counter_aliases(tc, list);

	for (unsigned int step = 0; step < 5; step++) {
		uint64_t value = write_value(tc, random_next(&tc->random) >> 2), seen;
		bool allowed = step % 2;

		if (step)
			switch_control(tc, CONTROL_USER_READ, allowed);
		for (const struct alias *alias = list; alias < list + count; alias++) {
			enum trap trap =
				pmu_try_read(tc->pmu, AT_LEVEL(LEVEL_USER, alias->reg), &seen);

			case_detail(tc, "%s, with user access %s, after %u changes of that setting",
				    alias->name, allowed ? "on" : "off", step);
			expect_trap(tc, "a read in user mode", trap,
				    allowed && alias->for_user ? TRAP_NONE : TRAP_PROTECTION);
			if (trap == TRAP_NONE)
				expect_bits(tc, "the value read in user mode",
					    alias->has_junk_above
						    ? seen & counter_mask(tc, tc->counter)
						    : seen,
					    value);
		}
	}
}
