/* The registers of scripts for Arm PMUv3. */
#include "drivers/pmu/armv8/armv8.h"
#include "kernel/script/registers.h"

#define MDCR_OF_PMU                                                                         \
	(MDCR_HPMN | MDCR_TPMCR | MDCR_TPM | MDCR_HPME | MDCR_HPMD | MDCR_HCCD | MDCR_HLP | \
	 MDCR_HPMFZO)

/* clang-format off */
#define NAMED(id, ...) { .name = #id, .first = id, __VA_ARGS__ }
/* clang-format on */

/* Line 0 is an SGI, which the interface refuses: so a machine that names no line gives a trap. */
static reg_t enable_of_own_line(struct pmu_io *io)
{
	uint64_t line;

	return LINE_ENABLED(io->read(io, LINE_OF_PMU, &line) == TRAP_NONE ? line : 0);
}

static reg_t stands_for(reg_t reg, uint64_t selected)
{
	unsigned int n = field_get(PMSELR_SEL, selected);

	if (reg == PMXEVTYPER_EL0)
		return PMEVTYPER_EL0(n);
	return reg == PMXEVCNTR_EL0 && n != CYCLE_COUNTER ? PMEVCNTR_EL0(n) : reg;
}

static const struct script_register registers[] = {
	NAMED(PMCR_EL0),
	NAMED(PMCNTENSET_EL0),
	NAMED(PMCNTENCLR_EL0),
	NAMED(PMOVSSET_EL0),
	NAMED(PMOVSCLR_EL0),
	NAMED(PMINTENSET_EL1),
	NAMED(PMINTENCLR_EL1),
	NAMED(PMSWINC_EL0),
	NAMED(PMSELR_EL0),
	NAMED(PMXEVTYPER_EL0),
	NAMED(PMXEVCNTR_EL0),
	NAMED(PMUSERENR_EL0),
	NAMED(PMCCNTR_EL0),
	NAMED(PMCEID0_EL0),
	NAMED(PMCEID1_EL0),
	NAMED(PMMIR_EL1),
	{ "PMEVCNTR%u_EL0", PMEVCNTR_EL0(0), .count = CYCLE_COUNTER },
	{ "PMEVTYPER%u_EL0", PMEVTYPER_EL0(0), .count = CYCLE_COUNTER },
	{ "PMCCFILTR_EL0", PMEVTYPER_EL0(CYCLE_COUNTER), .count = 1 },
	NAMED(MDCR_EL2, .bits = MDCR_OF_PMU),
	NAMED(ID_AA64DFR0_EL1, .read_only = true),
	{ "PMUIRQ_ENABLE", LINE_ENABLED(0), .address = enable_of_own_line },
	{ "PMUIRQ_INTID", LINE_TAKEN, .read_only = true },
	{ "GIC_ISPENDR%u", LINES_PENDING(0), .count = 32, .read_only = true },
	{ 0 },
};

SCRIPT_PMU(.name = "armv8", .registers = { registers }, .gate_space = SPACE_SYSREG,
	   .has_guest_level = true, .increment = PMSWINC_EL0, .selector = PMSELR_EL0,
	   .stands_for = stands_for);
