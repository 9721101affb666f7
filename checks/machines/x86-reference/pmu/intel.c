/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: Intel architectural performance monitoring, versions 1-5.
 * See the Intel SDM, volume 3B, "Performance Monitoring".
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "internal.h"

#define IA32_PMC0                   0x0c1
#define IA32_PERFEVTSEL0            0x186
#define IA32_MISC_ENABLE            0x1a0
#define IA32_DEBUGCTL               0x1d9
#define IA32_FIXED_CTR0             0x309
#define IA32_PERF_CAPABILITIES      0x345
#define IA32_FIXED_CTR_CTRL         0x38d
#define IA32_PERF_GLOBAL_STATUS     0x38e
#define IA32_PERF_GLOBAL_CTRL       0x38f
#define IA32_PERF_GLOBAL_OVF_CTRL   0x390   /* STATUS_RESET from version 4 */
#define IA32_PERF_GLOBAL_STATUS_SET 0x391
#define IA32_PERF_GLOBAL_INUSE      0x392
#define IA32_A_PMC0                 0x4c1

#define MISC_PERFMON_AVAILABLE      BIT_ULL(7)
#define MISC_BTS_UNAVAILABLE        BIT_ULL(11)
#define MISC_PEBS_UNAVAILABLE       BIT_ULL(12)

#define DEBUGCTL_FREEZE_ON_PMI      BIT_ULL(12)
#define DEBUGCTL_VALID              0x7fc3

#define CAPABILITY_FULL_WIDTH       BIT_ULL(13)

#define STATUS_LBR_FROZEN           BIT_ULL(58)
#define STATUS_COUNTERS_FROZEN      BIT_ULL(59)
#define STATUS_UNCORE               BIT_ULL(61)
#define STATUS_DS_BUFFER            BIT_ULL(62)
#define STATUS_CONDITION_CHANGED    BIT_ULL(63)

#define INUSE_PMI                   BIT_ULL(63)

/* One fixed counter's four bits in IA32_FIXED_CTR_CTRL. */
#define FIXED_OS                    1
#define FIXED_USR                   2
#define FIXED_ANY                   4
#define FIXED_PMI                   8

static const PMUEvent fixed_event[PMU_MAX_FIXED] = {
    PMU_EV_INSTRUCTIONS, PMU_EV_CYCLES, PMU_EV_REF_CYCLES, PMU_EV_SLOTS,
};

static unsigned version(X86PMU *p)
{
    return p->profile->version;
}

static bool has_full_width_writes(X86PMU *p)
{
    return version(p) >= 4;
}

/* A few events of the CPU model that each version's profile uses. */
static PMUEvent model_event(X86PMU *p, unsigned code)
{
    static const struct {
        unsigned version, code;
        PMUEvent event;
    } events[] = {
        { 3, 0x01c4, PMU_EV_CONDITIONAL_BRANCHES },     /* Nehalem */
        { 3, 0x010b, PMU_EV_LOADS },
        { 3, 0x020b, PMU_EV_STORES },
        { 4, 0x01c4, PMU_EV_CONDITIONAL_BRANCHES },     /* Skylake */
        { 4, 0x81d0, PMU_EV_LOADS },
        { 4, 0x82d0, PMU_EV_STORES },
        { 4, 0x83d0, PMU_EV_DATA_ACCESSES },
        { 5, 0x11c4, PMU_EV_CONDITIONAL_BRANCHES },     /* Ice Lake */
        { 5, 0x81d0, PMU_EV_LOADS },
        { 5, 0x82d0, PMU_EV_STORES },
        { 5, 0x83d0, PMU_EV_DATA_ACCESSES },
    };

    for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
        if (events[i].version == version(p) && events[i].code == code) {
            return events[i].event;
        }
    }
    return PMU_EV_NOTHING;
}

static PMUEvent general_event(X86PMU *p, uint64_t select)
{
    switch (FIELD_EX64(select, SELECT, CODE)) {
    case 0x003c:
        return PMU_EV_CYCLES;
    case 0x00c0:
        return PMU_EV_INSTRUCTIONS;
    case 0x013c:
        return PMU_EV_REF_CYCLES;
    case 0x4f2e:
        return PMU_EV_L1_MISSES;
    case 0x412e:
        return PMU_EV_LLC_MISSES;
    case 0x00c4:
        return PMU_EV_BRANCHES;
    case 0x00c5:
        return PMU_EV_BRANCH_MISSES;
    case 0x01a4:
        return version(p) >= 5 ? PMU_EV_SLOTS : PMU_EV_NOTHING;
    default:
        return model_event(p, FIELD_EX64(select, SELECT, CODE));
    }
}

static unsigned fixed_field(X86PMU *p, unsigned n)
{
    return extract64(p->s.fixed_control, 4 * n, 4);
}

static void intel_program(X86PMU *p)
{
    uint64_t allowed = version(p) >= 2 ? p->s.global_control : UINT64_MAX;

    if (p->s.global_status & STATUS_COUNTERS_FROZEN) {
        return;
    }
    for (unsigned n = 0; n < p->general; n++) {
        uint64_t select = p->s.counter[n].select;

        if ((select & R_SELECT_EN_MASK) && (allowed & pmu_global_bit(n))) {
            pmu_run_counter(p, n, general_event(p, select), select,
                            PMU_MODES_ALL);
        }
    }
    for (unsigned n = 0; n < p->profile->fixed; n++) {
        unsigned field = fixed_field(p, n);
        uint64_t select = (field & FIXED_OS ? R_SELECT_OS_MASK : 0) |
                          (field & FIXED_USR ? R_SELECT_USR_MASK : 0) |
                          (field & FIXED_PMI ? R_SELECT_INT_MASK : 0);

        if (allowed & pmu_global_bit(PMU_FIXED(n))) {
            pmu_run_counter(p, PMU_FIXED(n), fixed_event[n], select,
                            PMU_MODES_ALL);
        }
    }
}

static void intel_on_pmi(X86PMU *p)
{
    if (!(p->s.debug_control & DEBUGCTL_FREEZE_ON_PMI)) {
        return;
    }
    if (version(p) >= 4) {
        p->s.global_status |= STATUS_COUNTERS_FROZEN;
    } else {
        p->s.global_control = 0;
    }
    pmu_reprogram(p);
}

static uint64_t in_use(X86PMU *p)
{
    uint64_t bits = 0;

    for (unsigned n = 0; n < p->general; n++) {
        uint64_t select = p->s.counter[n].select;

        bits |= select & 0xff ? pmu_global_bit(n) : 0;
        bits |= select & R_SELECT_INT_MASK ? INUSE_PMI : 0;
    }
    for (unsigned n = 0; n < p->profile->fixed; n++) {
        unsigned field = fixed_field(p, n);

        bits |= field & (FIXED_OS | FIXED_USR) ? pmu_global_bit(PMU_FIXED(n))
                                               : 0;
        bits |= field & FIXED_PMI ? INUSE_PMI : 0;
    }
    return bits;
}

/* Does this version have MSR, which is one of those that all counters share? */
static bool has_shared_msr(X86PMU *p, uint32_t msr)
{
    switch (msr) {
    case IA32_DEBUGCTL:
    case IA32_PERF_CAPABILITIES:
    case IA32_FIXED_CTR_CTRL ... IA32_PERF_GLOBAL_OVF_CTRL:
        return version(p) >= 2;
    case IA32_PERF_GLOBAL_STATUS_SET:
    case IA32_PERF_GLOBAL_INUSE:
        return version(p) >= 4;
    default:
        return false;
    }
}

static uint64_t read_shared(X86PMU *p, uint32_t msr)
{
    switch (msr) {
    case IA32_DEBUGCTL:
        return p->s.debug_control;
    case IA32_PERF_CAPABILITIES:
        return has_full_width_writes(p) ? CAPABILITY_FULL_WIDTH : 0;
    case IA32_FIXED_CTR_CTRL:
        return p->s.fixed_control;
    case IA32_PERF_GLOBAL_STATUS:
        return p->s.global_status;
    case IA32_PERF_GLOBAL_CTRL:
        return p->s.global_control;
    case IA32_PERF_GLOBAL_INUSE:
        return in_use(p);
    default:
        return 0;
    }
}

static PMUAccess intel_read(X86PMU *p, uint32_t msr, uint64_t *value)
{
    unsigned n;

    if (pmu_msr_in(msr, IA32_PMC0, p->general, &n) ||
        (has_full_width_writes(p) &&
         pmu_msr_in(msr, IA32_A_PMC0, p->general, &n))) {
        *value = p->s.counter[n].value;
    } else if (pmu_msr_in(msr, IA32_PERFEVTSEL0, p->general, &n)) {
        *value = p->s.counter[n].select;
    } else if (pmu_msr_in(msr, IA32_FIXED_CTR0, p->profile->fixed, &n)) {
        *value = p->s.counter[PMU_FIXED(n)].value;
    } else if (has_shared_msr(p, msr)) {
        *value = read_shared(p, msr);
    } else if (msr == IA32_MISC_ENABLE) {
        *value = p->cpu->env.msr_ia32_misc_enable | MISC_PERFMON_AVAILABLE |
                 MISC_BTS_UNAVAILABLE | MISC_PEBS_UNAVAILABLE;
    } else {
        return PMU_ACCESS_UNKNOWN;
    }
    return PMU_ACCESS_DONE;
}

static uint64_t valid_select_bits(X86PMU *p)
{
    return version(p) >= 3 ? UINT32_MAX : UINT32_MAX & ~R_SELECT_ANY_MASK;
}

static uint64_t valid_fixed_control_bits(X86PMU *p)
{
    uint64_t field = version(p) >= 3 ? 0xf : 0xf & ~FIXED_ANY;

    return field * 0x1111 & (BIT_ULL(4 * p->profile->fixed) - 1);
}

static uint64_t valid_status_bits(X86PMU *p)
{
    return pmu_global_bits(p) | STATUS_DS_BUFFER | STATUS_CONDITION_CHANGED |
           (version(p) >= 3 ? STATUS_UNCORE : 0) |
           (version(p) >= 4 ? STATUS_LBR_FROZEN | STATUS_COUNTERS_FROZEN : 0);
}

static PMUAccess store(uint64_t *reg, uint64_t value, uint64_t valid)
{
    if (value & ~valid) {
        return PMU_ACCESS_FAULT;
    }
    *reg = value;
    return PMU_ACCESS_DONE;
}

static PMUAccess write_shared(X86PMU *p, uint32_t msr, uint64_t value)
{
    switch (msr) {
    case IA32_DEBUGCTL:
        return store(&p->s.debug_control, value, DEBUGCTL_VALID);
    case IA32_FIXED_CTR_CTRL:
        return store(&p->s.fixed_control, value, valid_fixed_control_bits(p));
    case IA32_PERF_GLOBAL_CTRL:
        return store(&p->s.global_control, value, pmu_global_bits(p));
    case IA32_PERF_GLOBAL_OVF_CTRL:
        if (value & ~valid_status_bits(p)) {
            return PMU_ACCESS_FAULT;
        }
        p->s.global_status &= ~value;
        return PMU_ACCESS_DONE;
    case IA32_PERF_GLOBAL_STATUS_SET:
        if (value & (~valid_status_bits(p) | STATUS_CONDITION_CHANGED)) {
            return PMU_ACCESS_FAULT;
        }
        p->s.global_status |= value;
        return PMU_ACCESS_DONE;
    default:
        return PMU_ACCESS_FAULT;        /* the rest are read-only */
    }
}

static PMUAccess intel_write(X86PMU *p, uint32_t msr, uint64_t value)
{
    unsigned n;

    if (pmu_msr_in(msr, IA32_PMC0, p->general, &n)) {
        /* EDX is ignored, and EAX is sign-extended. */
        p->s.counter[n].value = (int64_t)(int32_t)value & p->counter_mask;
        return PMU_ACCESS_DONE;
    }
    if (has_full_width_writes(p) &&
        pmu_msr_in(msr, IA32_A_PMC0, p->general, &n)) {
        return store(&p->s.counter[n].value, value, p->counter_mask);
    }
    if (pmu_msr_in(msr, IA32_PERFEVTSEL0, p->general, &n)) {
        return store(&p->s.counter[n].select, value, valid_select_bits(p));
    }
    if (pmu_msr_in(msr, IA32_FIXED_CTR0, p->profile->fixed, &n)) {
        return store(&p->s.counter[PMU_FIXED(n)].value, value, p->counter_mask);
    }
    if (has_shared_msr(p, msr)) {
        return write_shared(p, msr, value);
    }
    return PMU_ACCESS_UNKNOWN;
}

static void intel_cpuid(X86PMU *p, uint32_t leaf, uint32_t *eax, uint32_t *ebx,
                        uint32_t *ecx, uint32_t *edx)
{
    unsigned width = p->profile->width;
    unsigned fixed = p->profile->fixed;
    unsigned events = version(p) >= 5 ? 8 : 7;

    if (leaf == 1 && version(p) >= 2) {
        *ecx |= CPUID_EXT_PDCM;
    } else if (leaf == 0xa) {
        *eax = version(p) | p->general << 8 | width << 16 | events << 24;
        *ebx = 0;                       /* no event is missing */
        *ecx = 0;
        *edx = fixed ? fixed | width << 5 : 0;
        if (version(p) >= 5) {
            *ecx = BIT(fixed) - 1;
            *edx |= BIT(15);            /* AnyThread is deprecated */
        }
    }
}

const PMUVendor pmu_intel = {
    .cpuid_name = CPUID_VENDOR_INTEL,
    .masks_lvt = true,
    .resets_enabled = true,
    .cpuid = intel_cpuid,
    .read = intel_read,
    .write = intel_write,
    .program = intel_program,
    .on_pmi = intel_on_pmi,
};
