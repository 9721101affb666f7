/* Arm PMUv3: its registers, and what it can do beyond the common interface. */
#pragma once

#include "drivers/pmu/pmu.h"

/* clang-format off */
/* Arm Architecture Reference Manual (DDI 0487), "Performance Monitors registers". */
#define PMCR_EL0		SYSREG(3, 3, 9, 12, 0)
#define   PMCR_E		BIT(0)
#define   PMCR_P		BIT(1)
#define   PMCR_C		BIT(2)
#define   PMCR_D		BIT(3)
#define   PMCR_DP		BIT(5)
#define   PMCR_LC		BIT(6)
#define   PMCR_LP		BIT(7)
#define   PMCR_FZO		BIT(9)
#define   PMCR_N		BITS(15, 11)
#define   PMCR_IDCODE		BITS(23, 16)
#define   PMCR_IMP		BITS(31, 24)
#define   PMCR_IDENTITY		BITS(31, 11)
#define PMCNTENSET_EL0		SYSREG(3, 3, 9, 12, 1)
#define PMCNTENCLR_EL0		SYSREG(3, 3, 9, 12, 2)
#define PMOVSCLR_EL0		SYSREG(3, 3, 9, 12, 3)
#define PMSWINC_EL0		SYSREG(3, 3, 9, 12, 4)
#define PMSELR_EL0		SYSREG(3, 3, 9, 12, 5)
#define   PMSELR_SEL		BITS(4, 0)
#define PMCEID0_EL0		SYSREG(3, 3, 9, 12, 6)
#define PMCEID1_EL0		SYSREG(3, 3, 9, 12, 7)
#define PMCCNTR_EL0		SYSREG(3, 3, 9, 13, 0)
#define PMXEVTYPER_EL0		SYSREG(3, 3, 9, 13, 1)
#define PMXEVCNTR_EL0		SYSREG(3, 3, 9, 13, 2)
#define PMUSERENR_EL0		SYSREG(3, 3, 9, 14, 0)
#define   PMUSERENR_EN		BIT(0)
#define   PMUSERENR_SW		BIT(1)
#define   PMUSERENR_CR		BIT(2)
#define   PMUSERENR_ER		BIT(3)
#define   PMUSERENR_ALL		BITS(3, 0)
#define PMINTENSET_EL1		SYSREG(3, 0, 9, 14, 1)
#define PMINTENCLR_EL1		SYSREG(3, 0, 9, 14, 2)
#define PMOVSSET_EL0		SYSREG(3, 3, 9, 14, 3)
#define PMMIR_EL1		SYSREG(3, 0, 9, 14, 6)
#define   PMMIR_THWIDTH		BITS(23, 20)
#define PMEVCNTR_EL0(n)		(SYSREG(3, 3, 14, 8, 0) + (n))
/* Number 31 is PMCCFILTR_EL0, which has the same filter bits. */
#define PMEVTYPER_EL0(n)	(SYSREG(3, 3, 14, 12, 0) + (n))
#define   PMEVTYPER_EVENT	BITS(15, 0)
#define   PMEVTYPER_EVENT_V3	BITS(9, 0)
#define   PMEVTYPER_M		BIT(26)
#define   PMEVTYPER_NSH		BIT(27)
#define   PMEVTYPER_NSU		BIT(28)
#define   PMEVTYPER_NSK		BIT(29)
#define   PMEVTYPER_U		BIT(30)
#define   PMEVTYPER_P		BIT(31)
#define   PMEVTYPER_TH		BITS(43, 32)
#define   PMEVTYPER_TC		BITS(63, 61)

/* The same manual, "Debug registers" and "General system control registers". */
#define MDCR_EL2		SYSREG(3, 4, 1, 1, 1)
#define   MDCR_HPMN		BITS(4, 0)
#define   MDCR_TPMCR		BIT(5)
#define   MDCR_TPM		BIT(6)
#define   MDCR_HPME		BIT(7)
#define   MDCR_HPMD		BIT(17)
#define   MDCR_HCCD		BIT(23)
#define   MDCR_HLP		BIT(26)
#define   MDCR_HPMFZO		BIT(29)
#define   MDCR_PMEE		BITS(41, 40)
#define CURRENT_EL		SYSREG(3, 0, 4, 2, 2)
#define   CURRENT_EL_NUMBER	BITS(3, 2)
#define MIDR_EL1		SYSREG(3, 0, 0, 0, 0)
#define   MIDR_PART		BITS(15, 4)
#define   MIDR_IMPLEMENTER	BITS(31, 24)
#define MPIDR_EL1		SYSREG(3, 0, 0, 0, 5)
#define   MPIDR_THREADS		BIT(24)
#define ID_AA64PFR0_EL1		SYSREG(3, 0, 0, 4, 0)
#define   PFR0_EL0		BITS(3, 0)
#define   PFR0_EL3		BITS(15, 12)
#define   PFR0_SVE		BITS(35, 32)
#define ID_AA64DFR0_EL1		SYSREG(3, 0, 0, 5, 0)
#define   DFR0_PMUVER		BITS(11, 8)
#define   DFR0_PMSVER		BITS(35, 32)
#define   DFR0_MTPMU		BITS(51, 48)
#define   DFR0_BRBE		BITS(55, 52)
#define   DFR0_HPMN0		BITS(63, 60)
/* clang-format on */

#define CYCLE_COUNTER	    31
#define INSTRUCTION_COUNTER 32 /* FEAT_PMUv3_ICNTR. The driver leaves it off */

/* The same manual, "Common event numbers". */
enum armv8_event {
	ARMV8_SW_INCR = 0x00,
	ARMV8_L1D_CACHE_REFILL = 0x03,
	ARMV8_L1D_CACHE = 0x04,
	ARMV8_LD_RETIRED = 0x06,
	ARMV8_ST_RETIRED = 0x07,
	ARMV8_INST_RETIRED = 0x08,
	ARMV8_EXC_TAKEN = 0x09,
	ARMV8_EXC_RETURN = 0x0a,
	ARMV8_PC_WRITE_RETIRED = 0x0c,
	ARMV8_BR_IMMED_RETIRED = 0x0d,
	ARMV8_BR_MIS_PRED = 0x10,
	ARMV8_CPU_CYCLES = 0x11,
	ARMV8_MEM_ACCESS = 0x13,
	ARMV8_INST_SPEC = 0x1b,
	ARMV8_CHAIN = 0x1e,
	ARMV8_BR_RETIRED = 0x21,
	ARMV8_STALL_FRONTEND = 0x23,
	ARMV8_STALL_BACKEND = 0x24,
	ARMV8_OP_RETIRED = 0x3a,
	ARMV8_OP_SPEC = 0x3b,
	ARMV8_COMMON_EVENTS = 0x40, /* in each of the two ranges that PMCEID describes */
	ARMV8_SECOND_RANGE = 0x4000,
};

/*
 * Either of these two faults would fail most tests. If the driver finds one, it points pmu->io at
 * `io`, which works around it. One test uses `direct` instead, and reports the fault.
 */
struct armv8_workarounds {
	struct pmu_io io, *direct;
	bool enables_need_pause;  /* PMCNTENSET and PMCNTENCLR work only while PMCR.E is clear */
	bool counts_need_restart; /* after a write, EL0 counts only once it is enabled again */
};

struct armv8 {
	unsigned int revision;	     /* the n of PMUv3pn; 0 for plain PMUv3 */
	unsigned int event_counters; /* PMCR.N */
	unsigned int line;	     /* 0: none */
	bool line_was_found;	     /* by trying, since firmware names none */
	bool line_is_edge;
	bool at_el2;
	bool has_aarch32;   /* without it PMCR.LC is fixed at 1, and PMCR.D at 0 */
	uint64_t events[2]; /* from PMCEID: 0x0000 and up, 0x4000 and up */
	uint64_t pmcr;	    /* as reset() leaves it */
	struct armv8_workarounds workarounds;
	uint64_t throttled;
	uint64_t stray_flags; /* overflow flags of no counter, as reset() has found them */
	uint64_t line_delay;  /* the most loops that tests have waited for the line to move */
	bool was_reset;
	bool line_may_linger; /* a flag was cleared, and the GIC may see the line fall late */
};

static inline struct armv8 *armv8_of(const struct pmu *pmu)
{
	return pmu->state;
}

static inline reg_t armv8_count_register(unsigned int n)
{
	return n == CYCLE_COUNTER ? PMCCNTR_EL0 : PMEVCNTR_EL0(n);
}

/* The driver's probe() and interrupt(). */
const char *armv8_probe(struct pmu *pmu);
unsigned int armv8_interrupt(struct pmu *pmu, const struct frame *frame);
/* Makes an edge-triggered interrupt pending at the GIC exactly if an overflow is waiting. */
void armv8_resample_edge(struct pmu *pmu);
/* Called by claim(). */
void armv8_find_workarounds(struct pmu *pmu);
void armv8_adopt_moving_line(struct pmu *pmu);
void armv8_withdraw_overcounted(struct pmu *pmu);
/* For pmu->why_not. */
const char *armv8_what_is_missing(const struct pmu *pmu);
/* Enables the counters and their interrupts, but lets them count at no level. */
void armv8_let_flags_interrupt(struct pmu *pmu, uint64_t counters);
/* A line, other than the one in use, that rises and falls with these overflow flags; or 0. */
unsigned int armv8_find_line(struct pmu *pmu, uint64_t counters);
/* INST_RETIRED on counter n for 2 * `loops` iterations, minus that for `loops`. */
uint64_t armv8_instructions_added(struct pmu *pmu, unsigned int n, const struct workload *work,
				  uint64_t loops);
/* Whether PMCEID lists the event. */
bool armv8_has_event(const struct pmu *pmu, unsigned int code);
/* The bits of PMEVTYPER_EL0 that hold the event on this version. */
uint64_t armv8_event_field(const struct pmu *pmu);
/* The filter bits that count at these levels (IN_...) and no others. */
uint64_t armv8_filter(const struct pmu *pmu, unsigned int levels);
/* Whether all of them are usable. If not, start() and stop() ignore the whole mask. */
bool armv8_has_counters(const struct pmu *pmu, uint64_t counters);
/* One raw value for each counter, in rising order. False, with none read, for a refused mask. */
bool armv8_read_counters(struct pmu *pmu, uint64_t counters, uint64_t *values);
/* Lets EL0 read every counter. Those not `in_use` are zeroed first, so that nothing leaks. */
void armv8_allow_user_reads(struct pmu *pmu, uint64_t in_use);
void armv8_deny_user_reads(struct pmu *pmu);
