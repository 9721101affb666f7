/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: AMD's core counters, from K8 to PerfMonV2.
 * See the AMD64 APM, volume 2, "Performance Monitoring Counters".
 *
 * Unlike Intel's, these registers drop reserved bits without a fault.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "internal.h"

#define GLOBAL_STATUS       0xc0000300
#define GLOBAL_CONTROL      0xc0000301
#define GLOBAL_STATUS_CLEAR 0xc0000302
#define GLOBAL_STATUS_SET   0xc0000303
#define LEGACY_SELECT0      0xc0010000
#define LEGACY_COUNTER0     0xc0010004
#define LEGACY_COUNTERS     4
#define CORE_PAIR0          0xc0010200  /* select, counter, select, ... */

FIELD(SELECT, EVENT_HIGH, 32, 4)
FIELD(SELECT, GUEST_ONLY, 40, 1)
FIELD(SELECT, HOST_ONLY, 41, 1)

static bool has_core_msrs(X86PMU *p)
{
    return p->profile->version >= PMU_AMD_CORE;
}

static bool has_global_msrs(X86PMU *p)
{
    return p->profile->version >= PMU_AMD_V2;
}

/* Event 0x29's unit mask: 1 is loads, 2 is stores, 4 is ops that do both. */
static const PMUEvent dispatch_event[8] = {
    PMU_EV_NOTHING, PMU_EV_PURE_LOADS, PMU_EV_PURE_STORES, PMU_EV_PURE_ACCESSES,
    PMU_EV_UPDATES, PMU_EV_LOADS, PMU_EV_STORES, PMU_EV_DATA_ACCESSES,
};

/* Most events ignore the unit mask. */
static PMUEvent event(X86PMU *p, uint64_t select)
{
    unsigned unit = extract64(select, 8, 8);

    switch (FIELD_EX64(select, SELECT, EVENT_HIGH) << 8 | (select & 0xff)) {
    case 0x029:
        return has_core_msrs(p) ? dispatch_event[unit & 7] : PMU_EV_NOTHING;
    case 0x02b:
        return has_core_msrs(p) ? PMU_EV_SMIS : PMU_EV_NOTHING;
    case 0x0d1:
        return has_core_msrs(p) ? PMU_EV_CONDITIONAL_BRANCHES : PMU_EV_NOTHING;
    case 0x120:
        return has_global_msrs(p) && (unit & 1) ? PMU_EV_REF_CYCLES
                                                : PMU_EV_NOTHING;
    case 0x076:
        return PMU_EV_CYCLES;
    case 0x0c0:
    case 0x0c1:                         /* ops: one for each instruction */
        return PMU_EV_INSTRUCTIONS;
    case 0x0c2:
        return PMU_EV_BRANCHES;
    case 0x0c3:
        return PMU_EV_BRANCH_MISSES;
    case 0x0c4:
        return PMU_EV_TAKEN_BRANCHES;
    case 0x080:
        return PMU_EV_FETCHES;
    case 0x040:
        return PMU_EV_DATA_ACCESSES;
    case 0x041:
    case 0x060:                         /* L2 requests, Zen */
    case 0x07d:                         /* L2 requests, K8 */
        return PMU_EV_L1_MISSES;
    case 0x064:                         /* L2 misses, Zen */
    case 0x07e:                         /* L2 misses, K8 */
        return PMU_EV_LLC_MISSES;
    default:
        return PMU_EV_NOTHING;
    }
}

static void amd_program(X86PMU *p)
{
    uint64_t allowed = has_global_msrs(p) ? p->s.global_control : UINT64_MAX;

    for (unsigned n = 0; n < p->general; n++) {
        uint64_t select = p->s.counter[n].select;
        unsigned modes =
            (select & R_SELECT_HOST_ONLY_MASK ? PMU_MODES_HOST : 0) |
            (select & R_SELECT_GUEST_ONLY_MASK ? PMU_MODES_GUEST : 0);

        if ((select & R_SELECT_EN_MASK) && (allowed & pmu_global_bit(n))) {
            pmu_run_counter(p, n, event(p, select), select,
                            modes ? modes : PMU_MODES_ALL);
        }
    }
}

static uint64_t valid_select_bits(X86PMU *p)
{
    uint64_t bits = UINT32_MAX & ~R_SELECT_ANY_MASK;

    if (has_core_msrs(p)) {
        bits |= R_SELECT_EVENT_HIGH_MASK | R_SELECT_GUEST_ONLY_MASK |
                R_SELECT_HOST_ONLY_MASK;
    }
    return bits;
}

/* Find a plain read-write register, and the bits that it implements. */
static uint64_t *find_register(X86PMU *p, uint32_t msr, uint64_t *valid)
{
    bool is_counter;
    unsigned n;

    if (has_global_msrs(p) && msr == GLOBAL_CONTROL) {
        *valid = pmu_global_bits(p);
        return &p->s.global_control;
    }
    if (has_core_msrs(p) && pmu_msr_in(msr, CORE_PAIR0, 2 * p->general, &n)) {
        is_counter = n % 2;
        n /= 2;
    } else if (pmu_msr_in(msr, LEGACY_SELECT0, LEGACY_COUNTERS, &n)) {
        is_counter = false;
    } else if (pmu_msr_in(msr, LEGACY_COUNTER0, LEGACY_COUNTERS, &n)) {
        is_counter = true;
    } else {
        return NULL;
    }
    *valid = is_counter ? p->counter_mask : valid_select_bits(p);
    return is_counter ? &p->s.counter[n].value : &p->s.counter[n].select;
}

static bool is_status_msr(X86PMU *p, uint32_t msr)
{
    return has_global_msrs(p) && (msr == GLOBAL_STATUS ||
                                  msr == GLOBAL_STATUS_CLEAR ||
                                  msr == GLOBAL_STATUS_SET);
}

static PMUAccess amd_read(X86PMU *p, uint32_t msr, uint64_t *value)
{
    uint64_t valid;
    uint64_t *reg = find_register(p, msr, &valid);

    if (reg) {
        *value = *reg;
    } else if (is_status_msr(p, msr)) {
        *value = msr == GLOBAL_STATUS ? p->s.global_status : 0;
    } else {
        return pmu_ibs_read(p, msr, value);
    }
    return PMU_ACCESS_DONE;
}

static PMUAccess amd_write(X86PMU *p, uint32_t msr, uint64_t value)
{
    uint64_t valid;
    uint64_t *reg = find_register(p, msr, &valid);

    if (reg) {
        *reg = value & valid;
    } else if (!is_status_msr(p, msr)) {
        return pmu_ibs_write(p, msr, value);
    } else if (msr == GLOBAL_STATUS_CLEAR) {
        p->s.global_status &= ~value;
    } else if (msr == GLOBAL_STATUS_SET) {
        p->s.global_status |= value & pmu_global_bits(p);
    }
    return PMU_ACCESS_DONE;
}

static void amd_cpuid(X86PMU *p, uint32_t leaf, uint32_t *eax, uint32_t *ebx,
                      uint32_t *ecx, uint32_t *edx)
{
    if (leaf == 0x80000001 && has_core_msrs(p)) {
        *ecx |= CPUID_EXT3_PERFCORE;
    } else if (leaf == 0x80000022 && has_global_msrs(p)) {
        *eax = 1;                       /* PerfMonV2 */
        *ebx = p->general;
    }
    pmu_ibs_cpuid(p, leaf, eax, ecx);
}

const PMUVendor pmu_amd = {
    .cpuid_name = CPUID_VENDOR_AMD,
    .resets_enabled = true,
    .cpuid = amd_cpuid,
    .read = amd_read,
    .write = amd_write,
    .program = amd_program,
};
