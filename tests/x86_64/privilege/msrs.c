/* CR4.PCE opens RDPMC to ring 3, and nothing else. */
#include "tests/support/x86_64/steps.h"

TEST(privilege, user_msrs,
     .rule = "In ring 3, every access to a PMU's MSR raises #GP and changes nothing, whatever "
	     "CR4.PCE says",
     .manual = "Intel SDM vol. 2, RDMSR and WRMSR; AMD APM vol. 3, RDMSR and WRMSR",
     .covers = "kind:H3", .pmus = "intel,amd", .needs = CAN_STEP | CAN_READ_IN_USER,
     .after = "privilege.user_read,register.independent")
{
	struct register_dump before;

	fill_each_counter(tc);
	pmu_dump(tc->pmu, tc->counters, &before);
	for (unsigned int open = 0; open < 2; open++) {
		reg_field_switch(tc->pmu, (struct reg_field){ .reg = CR4, .mask = CR4_PCE }, open);
		for (unsigned int line = 0; line < before.count; line++) {
			reg_t reg = before.line[line].desc->reg;

			if (field_get(REG_SPACE, reg) != SPACE_MSR)
				continue;
			detail(tc, "MSR 0x%x, with CR4.PCE %u", (unsigned int)reg, open);
			expect_trap(tc, "RDMSR in ring 3", try_read(tc, AT_LEVEL(LEVEL_USER, reg)),
				    TRAP_PROTECTION);
			expect_trap(tc, "WRMSR in ring 3",
				    pmu_try_write(tc->pmu, AT_LEVEL(LEVEL_USER, reg), 0),
				    TRAP_PROTECTION);
		}
	}
	expect_as_dumped(tc, &before);
}
