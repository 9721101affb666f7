/* The registers of scripts for the x86 PMUs. */
#include "kernel/script/registers.h"

#include "drivers/pmu/x86_64/amd.h"
#include "drivers/pmu/x86_64/ibs/ibs.h"
#include "drivers/pmu/x86_64/intel/pebs.h"
#include "drivers/pmu/x86_64/lbr.h"
#include "kernel/script/x86_64/facilities.h"

/* clang-format off */
#define NAMED(id, ...) { .name = #id, .first = id, __VA_ARGS__ }
/* clang-format on */

#define LEAVES BIT(40) /* a leaf, with its subleaf in bits 39:32 */

/* The other delivery modes would send an SMI or an INIT, and the other vectors are the kernel's. */
static const char *check_lvt(uint64_t value)
{
	uint64_t route = value & ~LVT_MASKED;

	if (route == VECTOR_PMU || route == VECTOR_PMU_SECOND ||
	    (route & ~LVT_VECTOR) == LVT_MODE_NMI || value == LVT_MASKED)
		return NULL;
	return "LVTPC takes vector 0xe0 or 0xe1, or 0x400 for an NMI, and the mask bit 0x10000";
}

/* The other bits single-step, or store branches in memory. */
static const char *check_debugctl(uint64_t value)
{
	if (value & ~(DEBUGCTL_LBR | DEBUGCTL_FREEZE_LBRS | DEBUGCTL_FREEZE_PERFMON |
		      DEBUGCTL_FREEZE_WHILE_SMM))
		return "only bits 0, 11, 12 and 14 of IA32_DEBUGCTL may be set";
	return NULL;
}

static const char *check_position(uint64_t value)
{
	return value > PEBS_BUFFER_SIZE ? "the PEBS buffer has 16384 bytes" : NULL;
}

#define OF_PEBS(its_role) .role = SCRIPT_##its_role, .needs = NEEDS_PEBS
#define OF_LBR(its_role)  .role = SCRIPT_##its_role, .needs = NEEDS_LBR

static const struct script_register common[] = {
	{ "LVTPC", APIC_LVTPC, .check = check_lvt },
	NAMED(CR4, .bits = CR4_PCE),
	{ "RDPMC(0x%lx)", RDPMC(0), .count = BIT(32), .read_only = true },
	{ "CPUID(0x%lx).EAX", CPUID_EAX(0), .count = LEAVES, .read_only = true },
	{ "CPUID(0x%lx).EBX", CPUID_EBX(0), .count = LEAVES, .read_only = true },
	{ "CPUID(0x%lx).ECX", CPUID_ECX(0), .count = LEAVES, .read_only = true },
	{ "CPUID(0x%lx).EDX", CPUID_EDX(0), .count = LEAVES, .read_only = true },
	{ 0 },
};

/* The first three families end where other MSRs may begin. */
static const struct script_register intel[] = {
	{ "IA32_PMC%u", IA32_PMC(0), .count = 10 },
	{ "IA32_A_PMC%u", IA32_A_PMC(0), .count = 10 },
	{ "IA32_PERFEVTSEL%u", IA32_PERFEVTSEL(0), .count = 10 },
	{ "IA32_FIXED_CTR%u", IA32_FIXED_CTR(0), .count = 8 },
	{ "IA32_PMC_GP%u_CTR", IA32_PMC_GP_CTR(0), .count = 32, .stride = 4 },
	{ "IA32_PMC_GP%u_CFG_A", IA32_PMC_GP_CFG_A(0), .count = 32, .stride = 4 },
	{ "IA32_PMC_FX%u_CTR", IA32_PMC_FX_CTR(0), .count = 8, .stride = 4 },
	NAMED(IA32_FIXED_CTR_CTRL),
	NAMED(IA32_PERF_GLOBAL_STATUS),
	NAMED(IA32_PERF_GLOBAL_CTRL),
	NAMED(IA32_PERF_GLOBAL_OVF_CTRL),
	NAMED(IA32_PERF_GLOBAL_STATUS_SET),
	NAMED(IA32_PERF_GLOBAL_INUSE),
	NAMED(IA32_PERF_CAPABILITIES),
	{ 0 },
};

/* A script for the other vendor reaches the counters and their controls, and none of these. */
static const struct script_register intel_only[] = {
	NAMED(IA32_DEBUGCTL, .check = check_debugctl),
	NAMED(IA32_MISC_ENABLE, .read_only = true),
	NAMED(MSR_SMI_COUNT, .read_only = true),

	NAMED(IA32_PEBS_ENABLE, OF_PEBS(SETTING), .needs_only_if_set = true),
	NAMED(MSR_PEBS_DATA_CFG, OF_PEBS(SETTING)),
	NAMED(DS_PEBS_INDEX, OF_PEBS(INDEX), .check = check_position),
	NAMED(DS_PEBS_MAXIMUM, OF_PEBS(SETTING), .check = check_position),
	NAMED(DS_PEBS_THRESHOLD, OF_PEBS(SETTING), .check = check_position),
	{ "DS_PEBS_RESET%u", DS_PEBS_RESET(0), PEBS_RESET_COUNT, 8, OF_PEBS(SETTING) },
	{ "PEBS_BUFFER(0x%lx)", PEBS_BUFFER(0), PEBS_BUFFER_SIZE, .alignment = 8, .read_only = true,
	  OF_PEBS(RECORD) },

	NAMED(MSR_LBR_SELECT, OF_LBR(SETTING)),
	NAMED(MSR_LASTBRANCH_TOS, OF_LBR(RECORD)),
	{ "MSR_LASTBRANCH_%u_FROM_IP", RING_FROM, RING_DEPTH_LIMIT, OF_LBR(RECORD) },
	{ "MSR_LASTBRANCH_%u_TO_IP", RING_TO, RING_DEPTH_LIMIT, OF_LBR(RECORD) },
	NAMED(IA32_LBR_CTL, OF_LBR(SETTING)),
	NAMED(IA32_LBR_DEPTH, OF_LBR(INDEX)),
	{ "IA32_LBR_%u_FROM_IP", IA32_LBR_FROM, LBR_DEPTH_LIMIT, OF_LBR(RECORD) },
	{ "IA32_LBR_%u_TO_IP", IA32_LBR_TO, LBR_DEPTH_LIMIT, OF_LBR(RECORD) },
	{ 0 },
};

static const struct script_register amd[] = {
	{ "PERF_CTL%u", PERF_CTL(0), .count = 16, .stride = 2 },
	{ "PERF_CTR%u", PERF_CTR(0), .count = 16, .stride = 2 },
	{ "PERF_LEGACY_CTL%u", PERF_LEGACY_CTL(0), .count = AMD_LEGACY_COUNTERS },
	{ "PERF_LEGACY_CTR%u", PERF_LEGACY_CTR(0), .count = AMD_LEGACY_COUNTERS },
	{ "PerfCntrGlobalStatus", PERF_CNTR_GLOBAL_STATUS, .count = 1 },
	{ "PerfCntrGlobalCtl", PERF_CNTR_GLOBAL_CTL, .count = 1 },
	{ "PerfCntrGlobalStatusClr", PERF_CNTR_GLOBAL_STATUS_CLR, .count = 1 },
	{ "PerfCntrGlobalStatusSet", PERF_CNTR_GLOBAL_STATUS_SET, .count = 1 },
	{ 0 },
};

static const struct script_register amd_only[] = {
	NAMED(EFER, .bits = EFER_SVME, .role = SCRIPT_SETTING, .needs = NEEDS_SVM),
	{ "DebugCtl", IA32_DEBUGCTL, .check = check_debugctl, OF_LBR(SETTING) },
	{ "LastBranchFromIP", LAST_BRANCH_FROM_IP, .read_only = true, OF_LBR(RECORD) },
	{ "LastBranchToIP", LAST_BRANCH_TO_IP, .read_only = true, OF_LBR(RECORD) },
	{ 0 },
};

static const struct script_register ibs[] = {
	NAMED(IBS_FETCH_CTL),
	NAMED(IBS_OP_CTL),
	NAMED(IBS_CTL, .read_only = true),
	{ 0 },
};

/* Intel Xeon Phi Coprocessor Performance Monitoring Units. */
static const struct script_register knc[] = {
	{ "IA32_PerfCnt%u", MSR(0x20), .count = 2 },
	{ "IA32_PerfEvtSel%u", MSR(0x28), .count = 2 },
	{ "PERF_SPFLT_CONTROL", MSR(0x2c), .count = 1 },
	{ "IA32_PERF_GLOBAL_STATUS", MSR(0x2d), .count = 1 },
	{ "IA32_PERF_GLOBAL_OVF_CTRL", MSR(0x2e), .count = 1 },
	{ "IA32_PERF_GLOBAL_CTRL", MSR(0x2f), .count = 1 },
	{ 0 },
};

static reg_t legacy_stands_for(reg_t reg, uint64_t selected)
{
	uint64_t n = reg - PERF_LEGACY_CTL(0);

	(void)selected;
	return n < AMD_LEGACY_COUNTERS ? PERF_CTL(n) : reg;
}

#define X86_SCRIPT_PMU(id, ...)                                                   \
	SCRIPT_PMU(.name = #id, .gate_space = SPACE_MSR, .open = facilities_open, \
		   .close = facilities_close, .gate_is_one_register = true,       \
		   .has_forced_emulation = true, __VA_ARGS__)

X86_SCRIPT_PMU(intel, .registers = { intel, common, intel_only, amd }, .foreign = amd,
	       .opened = IA32_DS_AREA);
X86_SCRIPT_PMU(amd, .registers = { amd, common, amd_only, intel }, .foreign = intel,
	       .stands_for = legacy_stands_for);
X86_SCRIPT_PMU(ibs, .registers = { ibs, common });
X86_SCRIPT_PMU(knc, .registers = { knc, common });
