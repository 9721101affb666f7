/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: Knights Corner, the first Xeon Phi.
 *
 * Two 40-bit counters with Pentium event codes, P6 event selects, and global
 * registers that work like the architectural ones but live at other addresses.
 * CPUID does not describe any of it: software goes by family 0xb.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "internal.h"

#define COUNTER0        0x20
#define SELECT0         0x28
#define GLOBAL_STATUS   0x2d
#define GLOBAL_ACK      0x2e
#define GLOBAL_CONTROL  0x2f

static PMUEvent event(uint64_t select)
{
    switch (FIELD_EX64(select, SELECT, CODE)) {
    case 0x0000:
        return PMU_EV_LOADS;
    case 0x0001:
        return PMU_EV_STORES;
    case 0x000c:
        return PMU_EV_FETCHES;
    case 0x0012:
        return PMU_EV_BRANCHES;
    case 0x0016:
        return PMU_EV_INSTRUCTIONS;
    case 0x0028:
        return PMU_EV_DATA_ACCESSES;
    case 0x0029:
        return PMU_EV_L1_MISSES;
    case 0x002a:
        return PMU_EV_CYCLES;
    case 0x002b:
        return PMU_EV_BRANCH_MISSES;
    default:
        return PMU_EV_NOTHING;
    }
}

static void knc_program(X86PMU *p)
{
    for (unsigned n = 0; n < p->general; n++) {
        uint64_t select = p->s.counter[n].select;

        if ((select & R_SELECT_EN_MASK) &&
            (p->s.global_control & pmu_global_bit(n))) {
            pmu_run_counter(p, n, event(select), select, PMU_MODES_ALL);
        }
    }
}

static PMUAccess knc_read(X86PMU *p, uint32_t msr, uint64_t *value)
{
    unsigned n;

    if (pmu_msr_in(msr, COUNTER0, p->general, &n)) {
        *value = p->s.counter[n].value;
    } else if (pmu_msr_in(msr, SELECT0, p->general, &n)) {
        *value = p->s.counter[n].select;
    } else if (msr == GLOBAL_STATUS) {
        *value = p->s.global_status;
    } else if (msr == GLOBAL_ACK) {
        *value = 0;
    } else if (msr == GLOBAL_CONTROL) {
        *value = p->s.global_control;
    } else {
        return PMU_ACCESS_UNKNOWN;
    }
    return PMU_ACCESS_DONE;
}

static PMUAccess knc_write(X86PMU *p, uint32_t msr, uint64_t value)
{
    unsigned n;

    if (pmu_msr_in(msr, COUNTER0, p->general, &n)) {
        p->s.counter[n].value = value & p->counter_mask;
    } else if (pmu_msr_in(msr, SELECT0, p->general, &n)) {
        p->s.counter[n].select = (uint32_t)value;
    } else if (msr == GLOBAL_STATUS) {
        return PMU_ACCESS_FAULT;
    } else if (msr == GLOBAL_ACK) {
        p->s.global_status &= ~value;
    } else if (msr == GLOBAL_CONTROL) {
        p->s.global_control = value & pmu_global_bits(p);
    } else {
        return PMU_ACCESS_UNKNOWN;
    }
    return PMU_ACCESS_DONE;
}

/* LVTPC stays unmasked: Linux's handler for this part never unmasks it. */
const PMUVendor pmu_knc = {
    .cpuid_name = CPUID_VENDOR_INTEL,
    .read = knc_read,
    .write = knc_write,
    .program = knc_program,
};
