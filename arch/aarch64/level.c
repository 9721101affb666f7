#include "arch/aarch64/level.h"

#include "arch/aarch64/local.h"
#include "arch/aarch64/mmu.h"

#define CPACR_FPEN    BITS(21, 20)
#define CPTR_EL2_RES1 0x33ff

#define MMFR1_PAN BITS(23, 20)
#define PAN	  s3_0_c4_c2_3

#define MMFR0_FGT   BITS(59, 56)
#define HFGRTR_EL2  s3_4_c1_c1_4
#define HFGWTR_EL2  s3_4_c1_c1_5
#define HFGITR_EL2  s3_4_c1_c1_6
#define HDFGRTR_EL2 s3_4_c3_c1_4
#define HDFGWTR_EL2 s3_4_c3_c1_5

/* In level_switch.S. */
uint64_t level_enter(uint64_t a, uint64_t b, uint64_t c, const void *code, uint64_t pstate,
		     const void *return_address);

void cpu_adopt(struct cpu_local *local)
{
	local->in_service = NO_LINE;
	/* Every page is open to EL0, so with PSTATE.PAN set the kernel could reach no data. */
	if (field_get(MMFR1_PAN, read_sysreg(id_aa64mmfr1_el1)))
		write_sysreg(PAN, 0);
	write_sysreg(tpidr_el1, local);
	write_sysreg(tpidrro_el0, local->number);
	if (at_el2() && !el2_is_host())
		write_sysreg(cptr_el2, CPTR_EL2_RES1);
	else
		write_sysreg(cpacr_el1, CPACR_FPEN);
	instruction("isb");
}

/* The FEAT_FGT controls are UNKNOWN at reset, and some would trap a lower level's PMU accesses. */
static void clear_fine_grained_traps(void)
{
	if (!field_get(MMFR0_FGT, read_sysreg(id_aa64mmfr0_el1)))
		return;
	write_sysreg(HFGRTR_EL2, 0);
	write_sysreg(HFGWTR_EL2, 0);
	write_sysreg(HFGITR_EL2, 0);
	write_sysreg(HDFGRTR_EL2, 0);
	write_sysreg(HDFGWTR_EL2, 0);
}

static void set_up_guest(void)
{
	clear_fine_grained_traps();
	write_sysreg(vttbr_el2, 0);
	write_sysreg(vpidr_el2, read_sysreg(midr_el1));
	write_sysreg(vmpidr_el2, read_sysreg(mpidr_el1));
	write_guest_sysreg(VBAR, vectors_guest);
	write_guest_sysreg(CPACR, CPACR_FPEN);
	write_guest_sysreg(MAIR, el1_translation.mair);
	write_guest_sysreg(TCR, el1_translation.tcr);
	write_guest_sysreg(TTBR0, el1_translation.ttbr0);
	write_guest_sysreg(SCTLR, el1_translation.sctlr);
	instruction("isb; tlbi vmalle1; dsb nsh");
}

void cpu_set_up_levels(void)
{
	if (at_el2()) {
		write_sysreg(vbar_el2, vectors_el2);
		set_up_guest();
	} else {
		write_sysreg(vbar_el1, vectors_el1);
	}
	instruction("isb");
}

void level_recover(void)
{
	if (!at_el2())
		return;
	write_sysreg(hcr_el2, kernel_translation.hcr);
	instruction("isb");
}

uint64_t level_call(const struct level_call *call)
{
	uint64_t mode = call->level == LEVEL_USER    ? MODE_EL0
			: call->level == LEVEL_GUEST ? MODE_EL1
						     : kernel_mode();
	bool lower = mode != kernel_mode();
	/* A lower level cannot mask IRQs that target EL2, so clear HCR_EL2.IMO during the call. */
	bool reroute = lower && at_el2() && !call->unmasked;

	if (reroute) {
		write_sysreg(hcr_el2, kernel_translation.hcr & ~HCR_IMO);
		instruction("isb");
	}

	uint64_t pstate = mode | (call->unmasked ? PSTATE_DAIF & ~PSTATE_I : PSTATE_DAIF);
	uint64_t result = level_enter(call->argument[0], call->argument[1], call->argument[2],
				      call->code, pstate, lower ? level_leave : level_return);

	if (reroute)
		level_recover();
	return result;
}
