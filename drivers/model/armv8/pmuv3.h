/*
 * A model of an Arm PMUv3 and its interrupt line. It defines the registers itself, so that a wrong
 * constant in the driver cannot agree with it.
 */
#pragma once

#include "arch/pmu_io.h"
#include "drivers/model/counters/counters.h"

#define PMUV3_CYCLES 31 /* the cycle counter's number */

/* The registers of the PMU. PMCCNTR and PMCCFILTR are PMEVCNTR and PMEVTYPER of counter 31. */
enum pmuv3_register {
	PMUV3_NO_REGISTER,
	PMUV3_PMCR,
	PMUV3_PMCNTENSET,
	PMUV3_PMCNTENCLR,
	PMUV3_PMINTENSET,
	PMUV3_PMINTENCLR,
	PMUV3_PMOVSSET,
	PMUV3_PMOVSCLR,
	PMUV3_PMSWINC,
	PMUV3_PMSELR,
	PMUV3_PMCEID0,
	PMUV3_PMCEID1,
	PMUV3_PMUSERENR,
	PMUV3_PMMIR,
	PMUV3_MDCR_EL2,
	PMUV3_PMEVCNTR,
	PMUV3_PMEVTYPER,
};

#define PMUV3_CYCLE_DIVISOR 64	/* with PMCR.D */
#define PMUV3_FIRST_SPI	    100 /* the first that a shape or a fault uses */

/* Arm ARM, "Performance Monitors registers". */
#define PMCR_E	 BIT(0)
#define PMCR_P	 BIT(1)
#define PMCR_C	 BIT(2)
#define PMCR_D	 BIT(3)
#define PMCR_X	 BIT(4)
#define PMCR_DP	 BIT(5)
#define PMCR_LC	 BIT(6)
#define PMCR_LP	 BIT(7)
#define PMCR_FZO BIT(9)
#define PMCR_N	 BITS(15, 11)

#define PMEVTYPER_TC	      BITS(63, 61)
#define PMEVTYPER_COMPARISON  BITS(63, 62) /* the part of TC that chooses it */
#define PMEVTYPER_TH	      BITS(39, 32) /* as wide as PMMIR.THWIDTH says */
#define PMEVTYPER_P	      BIT(31)	   /* do not count EL1 */
#define PMEVTYPER_U	      BIT(30)	   /* do not count EL0 */
#define PMEVTYPER_NSK	      BIT(29)	   /* invert P in the Non-secure state */
#define PMEVTYPER_NSU	      BIT(28)	   /* invert U in the Non-secure state */
#define PMEVTYPER_M	      BIT(26)	   /* invert P for EL3 */
#define PMEVTYPER_NSH	      BIT(27)	   /* count EL2 */
#define PMEVTYPER_EVTCOUNT    BITS(15, 0)
#define PMEVTYPER_EVTCOUNT_P0 BITS(9, 0) /* before PMUv3p1 */

#define PMUSERENR_EN   BIT(0)
#define PMUSERENR_SW   BIT(1)
#define PMUSERENR_CR   BIT(2)
#define PMUSERENR_ER   BIT(3)
#define PMUSERENR_BITS BITS(3, 0)

#define MDCR_HPMN   BITS(4, 0)
#define MDCR_TPMCR  BIT(5)
#define MDCR_TPM    BIT(6)
#define MDCR_HPME   BIT(7)
#define MDCR_HPMD   BIT(17)
#define MDCR_HCCD   BIT(23)
#define MDCR_HLP    BIT(26)
#define MDCR_HPMFZO BIT(29)
#define MDCR_PMEE   BITS(41, 40) /* 3: an overflow raises an exception in place of the line */

#define PMMIR_THWIDTH BITS(23, 20)

/* Common event numbers. */
enum {
	PMUV3_SW_INCR = 0x00,
	PMUV3_L1D_CACHE_REFILL = 0x03,
	PMUV3_L1D_CACHE = 0x04,
	PMUV3_LD_RETIRED = 0x06,
	PMUV3_ST_RETIRED = 0x07,
	PMUV3_INST_RETIRED = 0x08,
	PMUV3_EXC_TAKEN = 0x09,
	PMUV3_BR_IMMED_RETIRED = 0x0d,
	PMUV3_BR_MIS_PRED = 0x10,
	PMUV3_CPU_CYCLES = 0x11,
	PMUV3_MEM_ACCESS = 0x13,
	PMUV3_L1D_CACHE_WB = 0x15,
	PMUV3_CHAIN = 0x1e,
	PMUV3_BR_RETIRED = 0x21,
	PMUV3_STALL_FRONTEND = 0x23,
	PMUV3_STALL_BACKEND = 0x24,
};

/* Values of ID_AA64DFR0_EL1.PMUVer. */
enum pmuv3_version { PMUV3_P0 = 1, PMUV3_P1 = 4, PMUV3_P4, PMUV3_P5, PMUV3_P7, PMUV3_P8, PMUV3_P9 };

enum pmuv3_core {
	PMUV3_PLAIN_CORE,
	PMUV3_CORTEX_A53,
	PMUV3_KRYO_SILVER,
	PMUV3_CORTEX_A520,
	PMUV3_AMPERE_ONE,
};

/* The state of inexact.c. */
struct pmuv3_inexact {
	struct model_counters_impl exact; /* the operations that it wraps */
	int slip[PMUV3_CYCLES + 1];	  /* events still to be added, or if negative, dropped */
	uint64_t started;		  /* counters started since the last instruction */
	uint64_t unshown_cycles;
	enum level level; /* of the last instruction */
	bool isb_is_branch;
};

struct pmuv3_access {
	enum pmuv3_register name;
	unsigned int counter;
	bool selected; /* through PMSELR */
	bool writes;
	enum level level;
};

struct pmuv3;

/* The operations that faults/ may replace. A healthy PMU has the pmuv3_ functions of the same name.
 */
struct pmuv3_impl {
	struct pmuv3_access (*decode)(const struct pmuv3 *pmu, reg_t reg, bool writes);
	uint64_t (*user_bits)(const struct pmuv3 *pmu, const struct pmuv3_access *access);
	bool (*el2_traps)(const struct pmuv3 *pmu, const struct pmuv3_access *access);
	enum model_answer (*permit)(const struct pmuv3 *pmu, const struct pmuv3_access *access);
	void (*reset)(struct pmuv3 *pmu);
	bool (*requests_interrupt)(struct pmuv3 *pmu);
	void (*update_line)(struct pmuv3 *pmu);
	enum model_answer (*line_read)(struct pmuv3 *pmu, reg_t reg, uint64_t *value);
	uint64_t (*event_number)(const struct pmuv3 *pmu, unsigned int n);
	struct model_setting (*setting_of)(const struct pmuv3 *pmu, unsigned int n);
	uint64_t (*counters_to_freeze)(const struct pmuv3 *pmu);
	void (*increment)(struct pmuv3 *pmu, unsigned int n, enum level level);
	void (*carry)(struct pmuv3 *pmu, unsigned int n);
	uint64_t (*visible)(const struct pmuv3 *pmu, const struct pmuv3_access *access);
	uint64_t (*read)(struct pmuv3 *pmu, const struct pmuv3_access *access);
	void (*write)(struct pmuv3 *pmu, const struct pmuv3_access *access, uint64_t value);
	uint64_t (*pmcr_bits)(const struct pmuv3 *pmu);
	void (*zero_counters)(struct pmuv3 *pmu, uint64_t mask);
	void (*apply_pmcr)(struct pmuv3 *pmu, uint64_t changed);
	void (*set_enables)(struct pmuv3 *pmu, uint64_t enables);
};

struct pmuv3 {
	struct model_unit unit;
	struct pmuv3_impl impl;
	struct model_counters counters;

	enum pmuv3_core core;
	enum pmuv3_version version;
	unsigned int event_counters; /* PMCR.N, as EL2 reads it */
	bool has_el2, has_aarch32, has_hpmn0;
	uint64_t events; /* BIT(number) for each common event */

	uint64_t pmcr, mdcr, enables, interrupts, pmuserenr, pmselr;
	uint64_t type[PMUV3_CYCLES + 1];
	uint64_t frozen;       /* the counters that PMCR.FZO and MDCR_EL2.HPMFZO have stopped */
	uint64_t late_carries; /* odd counters whose CHAIN event is still on its way */
	bool even_was_read;    /* since then */
	struct pmuv3_inexact inexact;

	/* Interrupt numbers; 0 for none. */
	unsigned int named_line;   /* the one that firmware reports */
	unsigned int real_line;	   /* the one that the PMU raises */
	unsigned int enabled_line; /* the one that is enabled at the GIC */
	bool line_is_high;
	bool line_is_edge, edge_is_latched;
	unsigned int noticed_irq;
	bool line_has_target;

	const struct workload *faulty_work; /* the one that a fault miscounts, or NULL */
	struct model_unit
		fault_unit; /* attached only by a fault that acts as instructions retire */
};

/* The counters that are reserved for EL2: those from MDCR_EL2.HPMN up. */
static inline uint64_t pmuv3_el2_counters(const struct pmuv3 *pmu)
{
	return pmu->counters.general & ~low_bits(pmu->mdcr & MDCR_HPMN);
}

static inline bool pmuv3_is_el2_counter(const struct pmuv3 *pmu, unsigned int n)
{
	return pmuv3_el2_counters(pmu) & BIT(n);
}

/* The counters whose global enable is set: MDCR_EL2.HPME for those of EL2, else PMCR.E. */
static inline uint64_t pmuv3_globally_enabled(const struct pmuv3 *pmu)
{
	uint64_t el2 = pmuv3_el2_counters(pmu);

	return (pmu->pmcr & PMCR_E ? ~el2 : 0) | (pmu->mdcr & MDCR_HPME ? el2 : 0);
}

static inline bool pmuv3_overflows_at_64(const struct pmuv3 *pmu, unsigned int n)
{
	const struct model_counter *counter = &pmu->counters.counter[n];

	return counter->width > 32 && !counter->setting.overflow_width;
}

/* access.c */

/* Which register an address names. PMXEVCNTR and PMXEVTYPER go through PMSELR. */
struct pmuv3_access pmuv3_decode(const struct pmuv3 *pmu, reg_t reg, bool writes);
/* The bits of PMUSERENR, besides EN, that let EL0 make the access. */
uint64_t pmuv3_user_bits(const struct pmuv3 *pmu, const struct pmuv3_access *access);
/* Whether MDCR_EL2 traps the access. */
bool pmuv3_el2_traps(const struct pmuv3 *pmu, const struct pmuv3_access *access);
/* Whether the access is undefined, traps, or goes ahead. */
enum model_answer pmuv3_permit(const struct pmuv3 *pmu, const struct pmuv3_access *access);
/* Whether PMUSERENR traps the access. */
bool pmuv3_user_traps(const struct pmuv3 *pmu, const struct pmuv3_access *access);

/* identity.c */

/* Sets the state in which the kernel finds the PMU. */
void pmuv3_reset(struct pmuv3 *pmu);
/* Chooses the version, counters and events by the shapes. */
void pmuv3_choose_identity(struct pmuv3 *pmu);
/* Accesses an ID register or CurrentEL. */
enum model_answer pmuv3_identity_access(struct pmuv3 *pmu, reg_t reg, uint64_t *value, bool writes);

/* inexact.c */

/* Call it once the core and version are chosen. */
void pmuv3_choose_inexactness(struct pmuv3 *pmu);
/* The ISB after a register write retires. */
void pmuv3_count_isb(struct pmuv3 *pmu, enum level level);
/* The interrupt handler has cleared the line. */
void pmuv3_disturb_by_interrupt(struct pmuv3 *pmu);
/* These counters are about to freeze. */
void pmuv3_overrun_freeze(struct pmuv3 *pmu, uint64_t freezing);

/* line.c */

/* Whether an enabled counter has both its overflow flag and its interrupt enable. */
bool pmuv3_requests_interrupt(struct pmuv3 *pmu);
/* Call it before each access to an edge-triggered PMU. */
void pmuv3_notice_handler(struct pmuv3 *pmu);
/* Drives the line to the level that the registers now require. */
void pmuv3_update_line(struct pmuv3 *pmu);
/* Reads a register of SPACE_LINE. */
enum model_answer pmuv3_line_read(struct pmuv3 *pmu, reg_t reg, uint64_t *value);
enum model_answer pmuv3_line_write(struct pmuv3 *pmu, reg_t reg, uint64_t value);
/* Chooses the interrupt number by the shapes. */
void pmuv3_choose_line(struct pmuv3 *pmu);

/* counting.c */

/* Whether several CPUs are threads of one core. */
bool pmuv3_has_threads(void);
/* PMEVTYPER<n>.evtCount */
uint64_t pmuv3_event_number(const struct pmuv3 *pmu, unsigned int n);
/* What the registers now tell counter `n` to do. */
struct model_setting pmuv3_setting_of(const struct pmuv3 *pmu, unsigned int n);
/* The counters that PMCR.FZO and MDCR_EL2.HPMFZO now stop. */
uint64_t pmuv3_counters_to_freeze(const struct pmuv3 *pmu);
/* Bit `n` of PMSWINC was written at `level`. */
void pmuv3_increment(struct pmuv3 *pmu, unsigned int n, enum level level);
/* Counter `n` has overflowed. Counts the CHAIN event in counter `n` + 1. */
void pmuv3_carry(struct pmuv3 *pmu, unsigned int n);
/* Lets a late CHAIN event arrive, if this access and its ISB must wait for it. */
void pmuv3_order_carries(struct pmuv3 *pmu, const struct pmuv3_access *access);
/* These pass a change of the registers on to the counters. */
void pmuv3_configure(struct pmuv3 *pmu, uint64_t mask);
void pmuv3_update_master(struct pmuv3 *pmu);
void pmuv3_update_freeze(struct pmuv3 *pmu);
/* Counts one event, whatever the privilege filter says. */
void pmuv3_count_unfiltered(struct pmuv3 *pmu, unsigned int n);

/* registers.c */

/* The counters that the access can reach. */
uint64_t pmuv3_visible(const struct pmuv3 *pmu, const struct pmuv3_access *access);
uint64_t pmuv3_read(struct pmuv3 *pmu, const struct pmuv3_access *access);
void pmuv3_write(struct pmuv3 *pmu, const struct pmuv3_access *access, uint64_t value);
/* The bits of PMCR that keep what is written. */
uint64_t pmuv3_pmcr_bits(const struct pmuv3 *pmu);
/* Carries out PMCR.P and PMCR.C. */
void pmuv3_zero_counters(struct pmuv3 *pmu, uint64_t mask);
/* Updates the counters and the line after a write that changed these bits of PMCR. */
void pmuv3_apply_pmcr(struct pmuv3 *pmu, uint64_t changed);
/* Sets the mask behind PMCNTENSET and PMCNTENCLR. */
void pmuv3_set_enables(struct pmuv3 *pmu, uint64_t enables);
/* Sets the mask behind PMINTENSET and PMINTENCLR. */
void pmuv3_set_interrupts(struct pmuv3 *pmu, uint64_t interrupts);
/* pmuv3_apply_pmcr() without the update of the line. */
void pmuv3_apply_pmcr_to_counters(struct pmuv3 *pmu, uint64_t changed);
/* The implemented bits of PMEVTYPER<n> or PMCCFILTR. */
uint64_t pmuv3_type_bits(const struct pmuv3 *pmu, unsigned int n);
