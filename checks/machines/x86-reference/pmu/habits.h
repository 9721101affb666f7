/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: habits of healthy parts, which x-pmu-habits switches on.
 *
 * X86PMU.habits is NULL unless one is on.  Call these functions only when it
 * is set.  README.md gives the source of each habit.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef I386_PMU_HABITS_H
#define I386_PMU_HABITS_H

#include "habits_cpu.h"
#include "internal.h"

/* Migration carries a set of these, so add new ones last. */
typedef enum PMUHabit {
    HABIT_RETURN_RING,
    HABIT_INTERRUPT_BRANCH,
    HABIT_FUSION,
    HABIT_SMI,
    HABIT_LATE_OVERFLOW,
    HABIT_CRYSTAL,
    HABIT_STICKY_REFERENCE,
    HABIT_FAR_OVERCOUNT,
    HABIT_HIDDEN_COUNTERS,
    HABIT_LEAF_23,
    HABIT_FIRMWARE_COUNTERS,
    HABIT_CONDITION_CHANGED,
    HABIT_LATE_SWITCH,
    HABIT_LONG_SKID,
    HABIT_LOCK_OVERCOUNT,
    HABIT_VMRUN_BRANCH,
    HABIT_FREEZE_BITS,
    HABIT_KEPT_BITS,
    HABIT_UNCORE_RDPMC,
    HABIT_IBS_ABORTS,
    HABIT_IBS_TAG_DELAY,
    HABIT_IBS_WRONG_PATH,
    HABIT_IBS_FETCH_EDGE,
    HABIT_IBS_L3_FILTER,
    HABIT_BARE_DEBUG_STORE,
    HABIT_COUNT
} PMUHabit;

#define HABIT_KNOWN_CODE 4096

/* Everything that a reset clears and that migration carries. */
typedef struct PMUHabitState {
    uint64_t random;
    uint64_t next_rip;          /* where the last instruction led; 0: unknown */
    uint64_t kept[PMU_MAX_GENERAL];     /* select bits that do nothing */
    uint32_t until_smi;
    uint32_t crystal_phase;
    uint32_t owed_overflows;    /* counters that stand at 0, without a flag */
    uint32_t replayed;          /* instructions still to be counted twice */
    bool fusible;               /* the last instruction can take in a branch */
    bool reference_wrapped;
    bool reference_echo;

    uint32_t tag_age;           /* instructions since an op was tagged, + 1 */
    uint32_t tag_overshoot;
    bool fetch_filter;
    bool op_filter;
} PMUHabitState;

struct PMUHabits {
    uint32_t on;                /* a set of PMUHabit */
    PMUHabitState s;
    /* From a WRMSR's write to its retirement: the counters that ran before. */
    bool switching;
    uint32_t were_running;
    /* Which instructions are locked, by address.  Only a cache. */
    uint64_t known_rip[HABIT_KNOWN_CODE];
    bool known_locked[HABIT_KNOWN_CODE];
};

static inline bool pmu_has_habit(X86PMU *p, PMUHabit habit)
{
    return p->habits && (p->habits->on & BIT(habit));
}

/* habits.c */
uint32_t pmu_habits_random(X86PMU *p, uint32_t below);

/* habits_count.c */
uint32_t pmu_habits_issue(X86PMU *p, uint32_t insn);
/* Returns those of RUNNING that are still to count R. */
uint32_t pmu_habits_retire(X86PMU *p, PMURetired *r, uint32_t running);
uint32_t pmu_habits_skid(X86PMU *p, PMULine line);
void pmu_habits_pass_time(X86PMU *p, uint32_t instructions);

/* habits_registers.c */
void pmu_habits_reset_registers(X86PMU *p);
PMUAccess pmu_habits_read(X86PMU *p, uint32_t msr, uint64_t *value);
PMUAccess pmu_habits_write(X86PMU *p, uint32_t msr, uint64_t value);
bool pmu_habits_has_uncore(X86PMU *p, uint32_t rdpmc_index);

/* habits_ibs.c */
void pmu_habits_ibs_retire(X86PMU *p, PMURetired *r);
PMUAccess pmu_habits_ibs_read(X86PMU *p, uint32_t msr, uint64_t *value);
PMUAccess pmu_habits_ibs_write(X86PMU *p, uint32_t msr, uint64_t value);

#define HABIT_COUNTERS_FROZEN   BIT_ULL(59)     /* in both vendors' status */
#define HABIT_FREEZE_IN_SMM     BIT_ULL(14)     /* in IA32_DEBUGCTL */

#endif
