/* Intel SDM vol. 4, "Architectural MSRs", and vol. 2A, "CPUID". */
#pragma once

#include "drivers/pmu/x86_64/counters.h"

#define FEATURES_PDCM	      BIT(15) /* leaf 1 ECX */
#define FEATURES_PERFMON_LEAF BIT(8)  /* leaf 7.1 EAX */

#define PERFMON_ID	       CPUID_EAX(0xa)
#define PERFMON_ID_VERSION     BITS(7, 0)
#define PERFMON_ID_COUNTERS    BITS(15, 8)
#define PERFMON_ID_WIDTH       BITS(23, 16)
#define PERFMON_ID_EVENTS      BITS(31, 24)
#define PERFMON_MISSING_EVENTS CPUID_EBX(0xa)
#define PERFMON_FIXED_MASK     CPUID_ECX(0xa)
#define PERFMON_FIXED	       CPUID_EDX(0xa)
#define PERFMON_FIXED_COUNTERS BITS(4, 0)
#define PERFMON_FIXED_WIDTH    BITS(12, 5)
#define PERFMON_NO_ANY_THREAD  BIT(15)

#define IA32_PMC(n)		     MSR(0xc1 + (n))
#define IA32_A_PMC(n)		     MSR(0x4c1 + (n))
#define IA32_PERFEVTSEL(n)	     MSR(0x186 + (n))
#define EVTSEL_ANY		     BIT(21)
#define IA32_FIXED_CTR(n)	     MSR(0x309 + (n))
#define IA32_FIXED_CTR_CTRL	     MSR(0x38d)
#define FIXED_CTRL_FIELD(n)	     (UINT64_C(0xf) << (4 * (n)))
#define FIXED_CTRL_OS(n)	     BIT(4 * (n))
#define FIXED_CTRL_USR(n)	     BIT(4 * (n) + 1)
#define FIXED_CTRL_ANY(n)	     BIT(4 * (n) + 2)
#define FIXED_CTRL_PMI(n)	     BIT(4 * (n) + 3)
#define FIXED_CTRL_ADAPTIVE(n)	     BIT(4 * (n) + 32)
#define IA32_PERF_GLOBAL_STATUS	     MSR(0x38e)
#define STATUS_LBR_FRZ		     BIT(58)
#define STATUS_CTR_FRZ		     BIT(59)
#define STATUS_OVF_UNCORE	     BIT(61)
#define STATUS_OVF_BUF		     BIT(62)
#define STATUS_COND_CHGD	     BIT(63)
#define IA32_PERF_GLOBAL_CTRL	     MSR(0x38f)
#define GLOBAL_METRICS		     BIT(48)
#define IA32_PERF_GLOBAL_OVF_CTRL    MSR(0x390)
#define IA32_PERF_GLOBAL_STATUS_SET  MSR(0x391)
#define IA32_PERF_GLOBAL_INUSE	     MSR(0x392)
#define IA32_PERF_CAPABILITIES	     MSR(0x345)
#define CAPABILITIES_LBR_FORMAT	     BITS(5, 0)
#define CAPABILITIES_PEBS_FORMAT     BITS(11, 8)
#define ARCHITECTURAL_PEBS	     0xf /* this format has no IA32_PEBS_ENABLE */
#define CAPABILITIES_SMM_FREEZE	     BIT(12)
#define CAPABILITIES_FW_WRITE	     BIT(13)
#define CAPABILITIES_METRICS	     BIT(15)
#define IA32_MISC_ENABLE	     MSR(0x1a0)
#define MISC_ENABLE_PERFMON	     BIT(7)
#define MISC_ENABLE_PEBS_UNAVAILABLE BIT(12)
#define IA32_DEBUGCTL		     MSR(0x1d9)
#define DEBUGCTL_LBR		     BIT(0)
#define DEBUGCTL_FREEZE_LBRS	     BIT(11)
#define DEBUGCTL_FREEZE_PERFMON	     BIT(12)
#define DEBUGCTL_FREEZE_WHILE_SMM    BIT(14)
#define IA32_LBR_CTL		     MSR(0x14ce)
#define IA32_PEBS_ENABLE	     MSR(0x3f1)
#define MSR_SMI_COUNT		     MSR(0x34)
/* From version 6 */
#define IA32_PMC_GP_CTR(n)   MSR(0x1900 + 4 * (n))
#define IA32_PMC_GP_CFG_A(n) MSR(0x1901 + 4 * (n))
#define IA32_PMC_FX_CTR(n)   MSR(0x1980 + 4 * (n))

#define RDPMC_FIXED BIT(30)

/* Fixed counter n is counter FIRST_FIXED + n, as in the global registers. */
#define FIRST_FIXED	 32
#define FIXED_REFERENCE	 (FIRST_FIXED + 2)
#define GENERAL_COUNTERS BITS(31, 0)
#define FIXED_COUNTERS	 BITS(47, 32)

struct intel_pmu {
	struct x86_pmu x86;
	unsigned int version;
	uint64_t capabilities; /* IA32_PERF_CAPABILITIES; 0 without PDCM */
	uint64_t hidden;       /* counters that this model has, and that CPUID does not list */
	bool bare_debug_store; /* a hypervisor advertises PEBS, and gives neither format nor MSR */
	bool has_debugctl;     /* no CPUID bit covers IA32_DEBUGCTL, and a hypervisor may lack it */
};

static inline struct intel_pmu *intel_of(struct pmu *pmu)
{
	return pmu->state;
}

/* The valid sub-leaves of CPUID leaf 0x23, a bit for each; 0 without that leaf. */
static inline uint64_t intel_perfmon_subleaves(struct pmu *pmu)
{
	return x86_cpuid(pmu, CPUID(7, 1, 0)) & FEATURES_PERFMON_LEAF
		       ? x86_cpuid(pmu, CPUID_EAX(0x23))
		       : 0;
}

/* This core's architectural events, a bit for each in the order of CPUID leaf 0xA. */
uint64_t intel_listed_events(struct pmu *pmu);
/* Fills in the events of every counter that is present. */
void intel_offer_events(struct pmu *pmu);
