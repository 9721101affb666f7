/* AMD APM vol. 2, "Performance Monitoring Counters", and vol. 3, "CPUID". */
#pragma once

#include "drivers/pmu/x86_64/counters.h"

#define AMD_FEATURES	      CPUID_ECX(0x80000001)
#define AMD_FEATURES_CORE_EXT BIT(23)
#define AMD_PERFMON	      CPUID_EAX(0x80000022)
#define AMD_PERFMON_V2	      BIT(0)
#define AMD_PERFMON_LBR_V2    BIT(1)
#define AMD_PERFMON_FREEZE    BIT(2)
#define AMD_PERFMON_SHAPE     CPUID_EBX(0x80000022)
#define AMD_PERFMON_COUNTERS  BITS(3, 0)

#define FIRST_ZEN 0x17 /* family */

#define AMD_LEGACY_COUNTERS 4
#define AMD_CORE_COUNTERS   6
#define AMD_WIDTH	    48

#define PERF_LEGACY_CTL(n)	    MSR(0xc0010000 + (n))
#define PERF_LEGACY_CTR(n)	    MSR(0xc0010004 + (n))
#define PERF_CTL(n)		    MSR(0xc0010200 + 2 * (n))
#define EVTSEL_EVENT_HIGH	    BITS(35, 32)
#define EVTSEL_GUEST_ONLY	    BIT(40)
#define EVTSEL_HOST_ONLY	    BIT(41)
#define PERF_CTR(n)		    MSR(0xc0010201 + 2 * (n))
#define PERF_CNTR_GLOBAL_STATUS	    MSR(0xc0000300)
#define AMD_STATUS_FREEZE_BITS	    BITS(59, 58) /* of the counters, and of the LBR */
#define PERF_CNTR_GLOBAL_CTL	    MSR(0xc0000301)
#define PERF_CNTR_GLOBAL_STATUS_CLR MSR(0xc0000302)
#define PERF_CNTR_GLOBAL_STATUS_SET MSR(0xc0000303)

#define EFER	  MSR(0xc0000080)
#define EFER_SVME BIT(12) /* HostOnly and GuestOnly depend on it */

struct amd_pmu {
	struct x86_pmu x86;
	bool extended; /* the core extension's addresses */
};

static inline struct amd_pmu *amd_of(struct pmu *pmu)
{
	return pmu->state;
}
