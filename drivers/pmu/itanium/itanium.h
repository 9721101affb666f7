/*
 * The PMU of Itanium and Itanium 2. The layouts are those of Linux's perfmon and of libpfm;
 * pmutest's manual says what is unconfirmed.
 */
#pragma once

#include "drivers/pmu/pmu.h"

/* An address is a register file and an index in it. */
#define ITANIUM_REG(file, n) REG(SPACE_ITANIUM, (file)*0x100 + (n))
#define PMC(n)		     ITANIUM_REG(0, n)
#define PMD(n)		     ITANIUM_REG(1, n)
#define IBR(n)		     ITANIUM_REG(2, n)
#define DBR(n)		     ITANIUM_REG(3, n)
#define ITANIUM_CPUID(n)     ITANIUM_REG(4, n)
#define ITANIUM_CR(n)	     ITANIUM_REG(5, n)
#define PSR		     ITANIUM_REG(6, 0)

#define PSR_UP BIT(2)  /* user monitors count */
#define PSR_PP BIT(21) /* privileged monitors count */

#define CPUID_VERSION	ITANIUM_CPUID(3)
#define VERSION_FAMILY	BITS(31, 24)
#define FAMILY_ITANIUM	0x07
#define FAMILY_ITANIUM2 0x1f

#define PMV	   ITANIUM_CR(73)
#define PMV_MASKED BIT(16)

#define PMC0_FREEZE BIT(0) /* bit n is the overflow of PMD n */

/* PMC4 to PMC7 */
#define ITANIUM_COUNTERS   BITS(7, 4)
#define PMC_LEVELS	   BITS(3, 0)
#define PMC_KERNEL	   BIT(0)
#define PMC_USER	   BIT(3)
#define PMC_INTERRUPT	   BIT(5) /* and freeze, on overflow */
#define PMC_PRIVILEGED	   BIT(6)
#define PMC_EVENT	   BITS(15, 8)
#define PMC_EVENT_OF_FIRST BITS(14, 8) /* the first Itanium's is narrower */
#define PMC_UNIT_MASK	   BITS(19, 16)
#define PMC_THRESHOLD	   BITS(22, 20)
#define PMC4_POWER	   BIT(23) /* Itanium 2: of the whole PMU */
#define PMC_SET_MASK	   BITS(25, 24)

struct itanium {
	bool is_second; /* Itanium 2 */
	uint64_t throttled;
};

static inline struct itanium *itanium_of(const struct pmu *pmu)
{
	return pmu->state;
}

/* The bits of PMC4 to PMC7 that say what to count. */
uint64_t itanium_event_bits(const struct pmu *pmu);
/* What PMC n holds while it selects nothing. */
uint64_t itanium_idle_control(const struct pmu *pmu, unsigned int n);
/* The event and the levels of a spec, in place. */
uint64_t itanium_encode(const struct pmu *pmu, const struct event_spec *spec);
