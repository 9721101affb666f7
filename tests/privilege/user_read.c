#include "tests/support/steps.h"

TEST(privilege, user_read,
     .rule = "User code can read a counter exactly while it is allowed to, and gets the kernel's "
	     "value",
     .topic = TOPIC_PRIVILEGE, .covers = "kind:H3",
     .needs = CAN_COUNT | CAN_STEP | CAN_READ_IN_USER, .after = "register.aliases",
     .each_counter = true)
{
	struct regs *regs = run->pmu->regs;
	struct alias list[ALIAS_LIMIT];
	unsigned int count = aliases_of(run, list);

	for (unsigned int step = 0; step < 5; step++) {
		uint64_t value = write_value(run, random_next(&run->random) >> 2), seen;
		bool allowed = step % 2;

		if (step)
			turn(run, CONTROL_USER_READ, allowed);
		for (const struct alias *alias = list; alias < list + count; alias++) {
			enum trap trap = regs->read(regs, AT_LEVEL(LEVEL_USER, alias->reg), &seen);

			detail(run, "%s, with user access %s after %u changes", alias->name,
			       allowed ? "on" : "off", step);
			expect_trap(run, "a read in user mode", trap,
				    allowed && alias->for_user ? TRAP_NONE : TRAP_PROTECTION);
			if (trap == TRAP_NONE)
				expect_bits(run, "the value read in user mode",
					    alias->has_junk_above ? seen & counter_mask(run) : seen,
					    value);
		}
	}
}
