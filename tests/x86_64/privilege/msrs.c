/* CR4.PCE allows RDPMC in ring 3, but not RDMSR or WRMSR. */
#include "tests/support/reg_descs.h"
#include "tests/support/x86_64/steps.h"

TEST(privilege, user_msrs, .ground = GROUND_MANUAL,
     .rule = "In ring 3, every access to a PMU's MSR raises #GP and changes nothing, whatever "
	     "CR4.PCE says",
     .manual = "Intel SDM vol. 2, RDMSR and WRMSR; AMD APM vol. 3, RDMSR and WRMSR",
     .covers = "kind:H3", .pmus = "intel,amd", .needs = CAN_STEP | CAN_READ_IN_USER,
     .after = "register.independent")
{
	struct reg_snapshot before;

	x86_write_markers(tc);
	reg_snapshot_take(tc, &before);
	for (unsigned int pce = 0; pce < 2; pce++) {
		pmu_write(tc->pmu, CR4, (pmu_read(tc->pmu, CR4) & ~CR4_PCE) | (pce ? CR4_PCE : 0));
		for_each_reg_desc(desc, tc) {
			reg_t reg = desc->reg;

			if (field_get(REG_SPACE, reg) != SPACE_MSR || !reg_desc_is_usable(tc, desc))
				continue;
			case_detail(tc, "MSR 0x%x, with CR4.PCE=%u", (unsigned int)reg, pce);
			expect_trap(tc, "RDMSR in ring 3",
				    x86_read_trap(tc, AT_LEVEL(LEVEL_USER, reg)), TRAP_PROTECTION);
			expect_trap(tc, "WRMSR in ring 3",
				    pmu_try_write(tc->pmu, AT_LEVEL(LEVEL_USER, reg), 0),
				    TRAP_PROTECTION);
		}
	}
	expect_registers_kept(tc, &before);
}
