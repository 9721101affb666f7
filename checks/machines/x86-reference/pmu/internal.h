/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: state and interfaces shared by its own files.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef I386_PMU_INTERNAL_H
#define I386_PMU_INTERNAL_H

#include "pmu.h"

#define PMU_MAX_GENERAL 8
#define PMU_MAX_FIXED   4
#define PMU_COUNTERS    (PMU_MAX_GENERAL + PMU_MAX_FIXED)
#define PMU_FIXED(n)    (PMU_MAX_GENERAL + (n))

/* Event select bits that Intel, AMD and Knights Corner have in common. */
FIELD(SELECT, CODE, 0, 16)      /* unit mask and event */
FIELD(SELECT, USR, 16, 1)
FIELD(SELECT, OS, 17, 1)
FIELD(SELECT, EDGE, 18, 1)
FIELD(SELECT, INT, 20, 1)
FIELD(SELECT, ANY, 21, 1)
FIELD(SELECT, EN, 22, 1)
FIELD(SELECT, INV, 23, 1)
FIELD(SELECT, CMASK, 24, 8)

/* Sets of PMUMode. */
#define PMU_MODES_KERNEL 0x15
#define PMU_MODES_USER   0x2a
#define PMU_MODES_HOST   0x0c
#define PMU_MODES_GUEST  0x30
#define PMU_MODES_ALL    0x3f

typedef enum PMUEvent {
    PMU_EV_NOTHING,
    PMU_EV_CYCLES,
    PMU_EV_REF_CYCLES,
    PMU_EV_SLOTS,
    PMU_EV_INSTRUCTIONS,
    PMU_EV_BRANCHES,
    PMU_EV_TAKEN_BRANCHES,
    PMU_EV_CONDITIONAL_BRANCHES,
    PMU_EV_BRANCH_MISSES,
    PMU_EV_FETCHES,
    PMU_EV_LOADS,
    PMU_EV_STORES,
    PMU_EV_DATA_ACCESSES,
    PMU_EV_PURE_LOADS,          /* these three add up to the data accesses */
    PMU_EV_PURE_STORES,
    PMU_EV_UPDATES,
    PMU_EV_PURE_ACCESSES,       /* the first two of them */
    PMU_EV_L1_MISSES,           /* which are also the LLC's references */
    PMU_EV_LLC_MISSES,
    PMU_EV_SMIS,
    PMU_EV_COUNT
} PMUEvent;

/* The interrupt sources.  Each can have one interrupt on its way. */
typedef enum PMULine {
    PMU_LINE_OVERFLOW,
    PMU_LINE_IBS_FETCH,
    PMU_LINE_IBS_OP,
    PMU_LINE_COUNT
} PMULine;

typedef enum PMUAccess {
    PMU_ACCESS_DONE,
    PMU_ACCESS_FAULT,
    PMU_ACCESS_UNKNOWN,
} PMUAccess;

typedef struct X86PMU X86PMU;
typedef struct PMUHabits PMUHabits;

typedef struct PMUVendor {
    const char *cpuid_name;
    bool masks_lvt;             /* delivering a PMI sets LVTPC's mask bit */
    bool resets_enabled;        /* reset sets the general global enables */
    void (*cpuid)(X86PMU *p, uint32_t leaf, uint32_t *eax, uint32_t *ebx,
                  uint32_t *ecx, uint32_t *edx);
    PMUAccess (*read)(X86PMU *p, uint32_t msr, uint64_t *value);
    PMUAccess (*write)(X86PMU *p, uint32_t msr, uint64_t value);
    /* Call pmu_run_counter() for each counter that the registers enable. */
    void (*program)(X86PMU *p);
    /* Optional: a counter has overflowed and asks for an interrupt. */
    void (*on_pmi)(X86PMU *p);
} PMUVendor;

typedef struct PMUProfile {
    const char *name;
    const PMUVendor *vendor;
    unsigned version;           /* the vendor's own numbering */
    unsigned general;
    unsigned fixed;
    unsigned width;
    bool ibs;
    unsigned ibs_lvt;           /* the extended LVT that firmware gave IBS */
    uint32_t min_level;         /* CPUID leaves that must be reachable */
    uint32_t min_xlevel;
} PMUProfile;

typedef struct PMUCounter {
    uint64_t value;
    uint64_t select;
    uint32_t level;             /* events so far in this cycle */
    bool held;                  /* the threshold condition, one cycle ago */
} PMUCounter;

typedef struct PMUIbs {
    uint64_t fetch_control;     /* without the count */
    uint64_t fetch_linear;
    uint64_t fetch_physical;
    uint64_t op_control;        /* without the count */
    uint64_t op_rip;
    uint64_t op_data;
    uint64_t op_data2;
    uint64_t op_data3;
    uint64_t data_linear;
    uint64_t data_physical;
    uint64_t branch_target;
    uint32_t fetch_count;
    uint32_t op_count;
} PMUIbs;

#define PMU_L1_LINES    512
#define PMU_LLC_LINES   16384
#define PMU_PREDICTORS  1024

typedef struct PMUPipeline {
    uint32_t slots;             /* used so far in this cycle */
    uint32_t ref_phase;
    uint64_t last_tsc;          /* 0 after a pause */
    uint64_t fetch_block;
    uint32_t last_miss;
    uint32_t l1[PMU_L1_LINES];
    uint32_t llc[PMU_LLC_LINES];
    uint8_t direction[PMU_PREDICTORS];
    uint32_t target[PMU_PREDICTORS];
} PMUPipeline;

#define PMU_EXTENDED_LVTS 4

/* Everything that a reset clears and that migration carries. */
typedef struct PMUState {
    PMUCounter counter[PMU_COUNTERS];
    uint64_t global_control;
    uint64_t global_status;
    uint64_t fixed_control;
    uint64_t debug_control;
    PMUIbs ibs;
    uint32_t extended_lvt[PMU_EXTENDED_LVTS];

    uint64_t rip;               /* the instruction that is executing */
    uint32_t insn;              /* its PMU_INSN fields, or 0 for none */
    uint64_t data_address;      /* env->pmu_data_address, while migrating */

    uint32_t in_flight;         /* a set of PMULine */
    uint32_t delay[PMU_LINE_COUNT];
    uint64_t random;
    PMUPipeline pipeline;
} PMUState;

/* How a running counter is set up.  Worked out from the registers. */
typedef struct PMUSetup {
    PMUEvent event;
    unsigned threshold;         /* 0 to count events, else count cycles */
    bool invert;
    bool edge;
    bool interrupt;
} PMUSetup;

struct X86PMU {
    PMUHabits *habits;          /* NULL without x-pmu-habits */
    X86CPU *cpu;
    const PMUProfile *profile;
    uint32_t profile_id;
    uint32_t general;
    uint64_t counter_mask;

    uint32_t running[PMU_MODE_COUNT];   /* sets of counters */
    PMUSetup setup[PMU_COUNTERS];
    bool ibs_running;
    bool leave_block;           /* go back to the main loop before going on */

    PMUState s;
};

/* What one instruction did. */
typedef struct PMURetired {
    uint64_t rip;
    uint64_t next_rip;
    uint32_t insn;
    uint32_t count[PMU_EV_COUNT];
} PMURetired;

/* A counter's bit in the global control and status registers. */
static inline uint64_t pmu_global_bit(unsigned counter)
{
    return counter < PMU_MAX_GENERAL ? BIT_ULL(counter)
                                     : BIT_ULL(32 + counter - PMU_MAX_GENERAL);
}

static inline uint64_t pmu_global_bits(X86PMU *p)
{
    return (BIT_ULL(p->general) - 1) | (BIT_ULL(p->profile->fixed) - 1) << 32;
}

/* Is MSR one of the COUNT that start at BASE?  If so, *N says which. */
static inline bool pmu_msr_in(uint32_t msr, uint32_t base, unsigned count,
                              unsigned *n)
{
    *n = msr - base;
    return *n < count;
}

/* core.c */
void pmu_run_counter(X86PMU *p, unsigned counter, PMUEvent event,
                     uint64_t select, unsigned modes);
void pmu_reprogram(X86PMU *p);
void pmu_update_hflags(X86PMU *p);
void pmu_request_interrupt(X86PMU *p, PMULine line);
uint32_t pmu_random(X86PMU *p);

/* pipeline.c */
void pmu_pipeline_run(X86PMU *p, PMURetired *r);

/* ibs.c */
void pmu_ibs_cpuid(X86PMU *p, uint32_t leaf, uint32_t *eax, uint32_t *ecx);
PMUAccess pmu_ibs_read(X86PMU *p, uint32_t msr, uint64_t *value);
PMUAccess pmu_ibs_write(X86PMU *p, uint32_t msr, uint64_t value);
bool pmu_ibs_is_running(X86PMU *p);
void pmu_ibs_retire(X86PMU *p, const PMURetired *r);
void pmu_ibs_reset_apic(X86PMU *p);

/* PMUProfile.version for AMD. */
enum { PMU_AMD_LEGACY, PMU_AMD_CORE, PMU_AMD_V2 };

extern const PMUVendor pmu_intel, pmu_amd, pmu_knc;

#endif
