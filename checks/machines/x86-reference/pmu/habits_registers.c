/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: habits that change CPUID and the counters' registers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "habits.h"

#define IA32_PMC0               0x0c1
#define IA32_MISC_ENABLE        0x1a0
#define IA32_FIXED_CTR0         0x309
#define IA32_FIXED_CTR2         0x30b
#define IA32_PERF_CAPABILITIES  0x345
#define IA32_PERF_GLOBAL_CTRL   0x38f
#define IA32_PEBS_ENABLE        0x3f1
#define IA32_A_PMC0             0x4c1
#define MISC_STORE_UNAVAILABLE  (BIT_ULL(11) | BIT_ULL(12))     /* BTS, PEBS */
#define CAPABILITY_SMM_FREEZE   BIT_ULL(12)
#define CONDITION_CHANGED       BIT_ULL(63)

#define AMD_STATUS_SET          0xc0000303
#define AMD_LEGACY_SELECT0      0xc0010000
#define AMD_CORE_PAIR0          0xc0010200
#define AMD_FREEZE_BITS         (BIT_ULL(58) | HABIT_COUNTERS_FROZEN)
#define AMD_KEPT_BITS           (BIT_ULL(19) | BIT_ULL(42))
#define AMD_PRECISE_RETIRE      BIT_ULL(43)     /* on counter 2 alone */
#define AMD_LAST_UNCORE_INDEX   15

/* What the big and the small cores of a hybrid part have in common. */
#define COMMON_GENERAL          6
#define COMMON_FIXED            3
#define COMMON_EVENTS           7

/* The sources give no amounts, so these are choices. */
#define ECHO_ONE_IN             4
#define ACCESS_TIME             100     /* in instructions */

void pmu_habits_reset_registers(X86PMU *p)
{
    if (pmu_has_habit(p, HABIT_FIRMWARE_COUNTERS)) {
        p->s.fixed_control = 0x330;
        p->s.global_control |= pmu_global_bit(PMU_FIXED(1)) |
                               pmu_global_bit(PMU_FIXED(2));
    }
    if (pmu_has_habit(p, HABIT_CONDITION_CHANGED)) {
        p->s.global_status |= CONDITION_CHANGED;
    }
}

static bool is_amd_select(X86PMU *p, uint32_t msr, unsigned *n)
{
    if (pmu_msr_in(msr, AMD_CORE_PAIR0, 2 * p->general, n)) {
        *n /= 2;
        return msr % 2 == 0;
    }
    return pmu_msr_in(msr, AMD_LEGACY_SELECT0, 4, n);
}

static bool is_intel_counter(X86PMU *p, uint32_t msr, unsigned *n)
{
    if (pmu_msr_in(msr, IA32_FIXED_CTR0, p->profile->fixed, n)) {
        *n = PMU_FIXED(*n);
        return true;
    }
    return pmu_msr_in(msr, IA32_PMC0, p->general, n) ||
           pmu_msr_in(msr, IA32_A_PMC0, p->general, n);
}

static bool is_missing(X86PMU *p, uint32_t msr)
{
    return msr == IA32_PEBS_ENABLE && pmu_has_habit(p, HABIT_BARE_DEBUG_STORE);
}

PMUAccess pmu_habits_read(X86PMU *p, uint32_t msr, uint64_t *value)
{
    PMUAccess result = pmu_habits_ibs_read(p, msr, value);
    unsigned n;

    if (result != PMU_ACCESS_DONE) {
        return is_missing(p, msr) ? PMU_ACCESS_FAULT : result;
    }
    if (is_amd_select(p, msr, &n)) {
        *value |= p->habits->s.kept[n];
    } else if (msr == IA32_PERF_CAPABILITIES && pmu_has_habit(p, HABIT_SMI)) {
        *value |= CAPABILITY_SMM_FREEZE;
    } else if (msr == IA32_MISC_ENABLE &&
               pmu_has_habit(p, HABIT_BARE_DEBUG_STORE)) {
        *value &= ~MISC_STORE_UNAVAILABLE;
    }
    return result;
}

PMUAccess pmu_habits_write(X86PMU *p, uint32_t msr, uint64_t value)
{
    PMUHabitState *s = &p->habits->s;
    PMUAccess result = pmu_habits_ibs_write(p, msr, value);
    unsigned n;

    if (result != PMU_ACCESS_DONE) {
        return is_missing(p, msr) ? PMU_ACCESS_FAULT : result;
    }
    if (!(p->cpu->env.hflags & HF_PMU_MASK)) {
        s->next_rip = 0;        /* nobody saw how the CPU got here */
    }
    p->habits->switching = pmu_has_habit(p, HABIT_LATE_SWITCH);
    p->habits->were_running = p->running[x86_pmu_mode(p->cpu->env.hflags)];
    if (is_intel_counter(p, msr, &n)) {
        s->owed_overflows &= ~BIT(n);
    }
    if (msr == IA32_PERF_GLOBAL_CTRL &&
        pmu_has_habit(p, HABIT_CONDITION_CHANGED)) {
        p->s.global_status &= ~CONDITION_CHANGED;
    }
    if (msr == IA32_FIXED_CTR2) {
        s->reference_echo = pmu_has_habit(p, HABIT_STICKY_REFERENCE) &&
                            s->reference_wrapped &&
                            !pmu_habits_random(p, ECHO_ONE_IN);
        s->reference_wrapped = false;
    }
    if (pmu_has_habit(p, HABIT_KEPT_BITS) && is_amd_select(p, msr, &n)) {
        s->kept[n] =
            value & (AMD_KEPT_BITS | (n == 2 ? AMD_PRECISE_RETIRE : 0));
    }
    if (pmu_has_habit(p, HABIT_FREEZE_BITS) && msr == AMD_STATUS_SET) {
        p->s.global_status |= value & AMD_FREEZE_BITS;
    }
    pmu_habits_pass_time(p, ACCESS_TIME);
    return result;
}

bool pmu_habits_has_uncore(X86PMU *p, uint32_t rdpmc_index)
{
    return pmu_has_habit(p, HABIT_UNCORE_RDPMC) &&
           rdpmc_index <= AMD_LAST_UNCORE_INDEX;
}

static void show_common_part(X86PMU *p, uint32_t *eax, uint32_t *ecx,
                             uint32_t *edx)
{
    if (pmu_has_habit(p, HABIT_HIDDEN_COUNTERS)) {
        *eax = deposit32(*eax, 8, 8, MIN(p->general, COMMON_GENERAL));
    }
    *eax = deposit32(*eax, 24, 8, COMMON_EVENTS);
    *ecx = BIT(COMMON_FIXED) - 1;
    *edx = deposit32(*edx, 0, 5, COMMON_FIXED);
}

static void show_leaf_23(X86PMU *p, uint32_t subleaf, uint32_t *eax,
                         uint32_t *ebx)
{
    if (subleaf == 0) {
        *eax = BIT(0) | BIT(1) | BIT(3);        /* the sub-leaves that exist */
    } else if (subleaf == 1) {
        *eax = BIT(p->general) - 1;
        *ebx = BIT(p->profile->fixed) - 1;
    } else if (subleaf == 3) {
        *eax = 0xff;                            /* the events that exist */
    }
}

void x86_pmu_habits_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf,
                          uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
                          uint32_t *edx)
{
    X86PMU *p = env->pmu;
    bool extended = pmu_has_habit(p, HABIT_LEAF_23);

    if (leaf == 1 && pmu_has_habit(p, HABIT_BARE_DEBUG_STORE)) {
        *ecx |= CPUID_EXT_DTES64;
        *edx |= CPUID_DTS;
    } else if (leaf == 7 && subleaf == 0 && extended) {
        *eax = MAX(*eax, 1);
    } else if (leaf == 7 && subleaf == 1 && extended) {
        *eax |= BIT(8);
    } else if (leaf == 0xa &&
               (extended || pmu_has_habit(p, HABIT_HIDDEN_COUNTERS))) {
        show_common_part(p, eax, ecx, edx);
    } else if (leaf == 0x23 && extended) {
        show_leaf_23(p, subleaf, eax, ebx);
    } else if (leaf == 0x80000001 && pmu_has_habit(p, HABIT_UNCORE_RDPMC)) {
        *ecx |= BIT(24) | BIT(28);      /* fabric and cache counters */
    } else if (leaf == 0x8000001b && pmu_has_habit(p, HABIT_IBS_L3_FILTER)) {
        *eax |= BIT(9) | BIT(11);       /* MSR C001_103C; the filter */
    } else if (leaf == 0x80000022 && pmu_has_habit(p, HABIT_FREEZE_BITS)) {
        *eax |= BIT(2);
    }
}
