/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: AMD Instruction-Based Sampling and the extended APIC
 * registers that it interrupts through.  See the AMD64 APM, volume 2,
 * "Instruction-Based Sampling" and "Extended Interrupts".
 *
 * Each of the two engines counts up to its maximum, fills in its data
 * registers, sets its valid bit and asks for an interrupt.  It then stands
 * still until software clears the valid bit.  The interrupt takes its time, so
 * it can find the engine disabled and the valid bit already gone.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "internal.h"
#include "hw/i386/apic_internal.h"

#define FETCH_CONTROL       0xc0011030
#define FETCH_LINEAR        0xc0011031
#define FETCH_PHYSICAL      0xc0011032
#define OP_CONTROL          0xc0011033
#define OP_RIP              0xc0011034
#define OP_DATA             0xc0011035
#define OP_DATA2            0xc0011036
#define OP_DATA3            0xc0011037
#define DATA_LINEAR         0xc0011038
#define DATA_PHYSICAL       0xc0011039
#define IBS_CONTROL         0xc001103a
#define BRANCH_TARGET       0xc001103b

/*
 * CPUID 8000_001B EAX: the flags are valid, fetch and op sampling, a writable
 * op count, counting of ops, branch targets, 27-bit counts, RIP-invalid bit.
 */
#define IBS_FEATURES        0xff

#define IBS_CONTROL_LVT_VALID BIT(8)

/* Maximum counts, and the visible fetch count, leave out the low four bits. */
#define COUNT_SHIFT         4
#define OP_RANDOM_BITS      7

FIELD(FETCH, MAX, 0, 16)
FIELD(FETCH, COUNT, 16, 16)
FIELD(FETCH, LATENCY, 32, 16)
FIELD(FETCH, ENABLE, 48, 1)
FIELD(FETCH, VALID, 49, 1)
FIELD(FETCH, COMPLETE, 50, 1)
FIELD(FETCH, PHYSICAL_VALID, 52, 1)
FIELD(FETCH, RESULT, 50, 7)
FIELD(FETCH, RANDOM, 57, 1)
#define FETCH_IMPLEMENTED   (R_FETCH_MAX_MASK | MAKE_64BIT_MASK(32, 26))
#define FETCH_CYCLES        4

FIELD(OP, MAX, 0, 16)
FIELD(OP, ENABLE, 17, 1)
FIELD(OP, VALID, 18, 1)
FIELD(OP, COUNT_OPS, 19, 1)
FIELD(OP, MAX_HIGH, 20, 7)
FIELD(OP, COUNT, 32, 27)
#define OP_IMPLEMENTED      (R_OP_MAX_MASK | MAKE_64BIT_MASK(17, 10))

FIELD(DATA, COMPLETE_TO_RETIRE, 0, 16)
FIELD(DATA, TAG_TO_RETIRE, 16, 16)
FIELD(DATA, RETURN, 34, 1)
FIELD(DATA, TAKEN, 35, 1)
FIELD(DATA, MISPREDICTED, 36, 1)
FIELD(DATA, BRANCH, 37, 1)
FIELD(DATA, RIP_INVALID, 38, 1)
#define OP_PIPELINE_CYCLES  8

#define DATA2_FROM_CACHE    2
#define DATA2_FROM_DRAM     3

FIELD(DATA3, LOAD, 0, 1)
FIELD(DATA3, STORE, 1, 1)
FIELD(DATA3, MISS, 7, 1)
FIELD(DATA3, LINEAR_VALID, 17, 1)
FIELD(DATA3, PHYSICAL_VALID, 18, 1)
FIELD(DATA3, MISS_LATENCY, 32, 16)

#define APIC_EXTENDED_FEATURE   0x400
#define APIC_EXTENDED_CONTROL   0x410
#define APIC_EXTENDED_LVT0      0x500
#define LVT_IMPLEMENTED \
    (APIC_LVT_MASKED | APIC_LVT_DELIV_MOD | APIC_VECTOR_MASK)

/* Sampling */

static uint32_t fetch_period(const PMUIbs *ibs)
{
    return FIELD_EX64(ibs->fetch_control, FETCH, MAX) << COUNT_SHIFT;
}

static uint32_t op_period(const PMUIbs *ibs)
{
    return (FIELD_EX64(ibs->op_control, OP, MAX_HIGH) << R_OP_MAX_LENGTH |
            FIELD_EX64(ibs->op_control, OP, MAX)) << COUNT_SHIFT;
}

static bool fetch_is_running(const PMUIbs *ibs)
{
    return (ibs->fetch_control & R_FETCH_ENABLE_MASK) &&
           !(ibs->fetch_control & R_FETCH_VALID_MASK) && fetch_period(ibs);
}

static bool op_is_running(const PMUIbs *ibs)
{
    return (ibs->op_control & R_OP_ENABLE_MASK) &&
           !(ibs->op_control & R_OP_VALID_MASK) && op_period(ibs);
}

bool pmu_ibs_is_running(X86PMU *p)
{
    return fetch_is_running(&p->s.ibs) || op_is_running(&p->s.ibs);
}

static bool find_physical(X86PMU *p, uint64_t linear, uint64_t *physical)
{
    hwaddr page = cpu_get_phys_page_debug(CPU(p->cpu),
                                          linear & TARGET_PAGE_MASK);

    *physical = page == -1 ? 0 : page | (linear & ~TARGET_PAGE_MASK);
    return page != -1;
}

static void sample_fetch(X86PMU *p, const PMURetired *r)
{
    CPUX86State *env = &p->cpu->env;
    PMUIbs *ibs = &p->s.ibs;
    uint64_t control = ibs->fetch_control & ~R_FETCH_RESULT_MASK;

    ibs->fetch_linear = r->rip;
    if (!(env->hflags & HF_CS64_MASK)) {
        ibs->fetch_linear += env->segs[R_CS].base;
    }
    if (find_physical(p, ibs->fetch_linear, &ibs->fetch_physical)) {
        control |= R_FETCH_PHYSICAL_VALID_MASK;
    }
    control = FIELD_DP64(control, FETCH, LATENCY, FETCH_CYCLES);
    ibs->fetch_control = control | R_FETCH_COMPLETE_MASK | R_FETCH_VALID_MASK;
    ibs->fetch_count = fetch_period(ibs);
    pmu_request_interrupt(p, PMU_LINE_IBS_FETCH);
}

static void record_data_access(X86PMU *p, const PMURetired *r)
{
    PMUIbs *ibs = &p->s.ibs;
    uint64_t data3 = R_DATA3_LINEAR_VALID_MASK;

    ibs->op_data2 = 0;
    ibs->op_data3 = 0;
    if (!r->count[PMU_EV_DATA_ACCESSES]) {
        return;                 /* the addresses keep their stale values */
    }
    ibs->data_linear = p->cpu->env.pmu_data_address;
    if (find_physical(p, ibs->data_linear, &ibs->data_physical)) {
        data3 |= R_DATA3_PHYSICAL_VALID_MASK;
    }
    data3 = FIELD_DP64(data3, DATA3, LOAD, r->count[PMU_EV_LOADS]);
    data3 = FIELD_DP64(data3, DATA3, STORE, r->count[PMU_EV_STORES]);
    data3 = FIELD_DP64(data3, DATA3, MISS, r->count[PMU_EV_L1_MISSES]);
    if (r->count[PMU_EV_LOADS] && r->count[PMU_EV_L1_MISSES]) {
        data3 = FIELD_DP64(data3, DATA3, MISS_LATENCY, r->count[PMU_EV_CYCLES]);
        ibs->op_data2 = r->count[PMU_EV_LLC_MISSES] ? DATA2_FROM_DRAM
                                                    : DATA2_FROM_CACHE;
    }
    ibs->op_data3 = data3;
}

static void sample_op(X86PMU *p, const PMURetired *r)
{
    PMUIbs *ibs = &p->s.ibs;
    uint32_t bad_rip = p->cpu->pmu_ibs_bad_rip;
    bool taken = r->count[PMU_EV_TAKEN_BRANCHES];
    uint64_t data = 0;

    data = FIELD_DP64(data, DATA, COMPLETE_TO_RETIRE, 1);
    data = FIELD_DP64(data, DATA, TAG_TO_RETIRE,
                      OP_PIPELINE_CYCLES + r->count[PMU_EV_CYCLES]);
    data = FIELD_DP64(data, DATA, BRANCH, r->count[PMU_EV_BRANCHES]);
    data = FIELD_DP64(data, DATA, TAKEN, taken);
    data = FIELD_DP64(data, DATA, MISPREDICTED, r->count[PMU_EV_BRANCH_MISSES]);
    if (FIELD_EX32(r->insn, PMU_INSN, FLOW) == PMU_FLOW_RETURN) {
        data |= R_DATA_RETURN_MASK;
    }
    ibs->op_rip = r->rip;
    if (bad_rip && pmu_random(p) % bad_rip == 0) {
        data |= R_DATA_RIP_INVALID_MASK;
        ibs->op_rip = pmu_random(p);
    }
    ibs->op_data = data;
    ibs->branch_target = taken ? r->next_rip : 0;
    record_data_access(p, r);

    /* The count starts again with random low bits, to avoid resonance. */
    ibs->op_count = extract32(pmu_random(p), 0, OP_RANDOM_BITS);
    ibs->op_control |= R_OP_VALID_MASK;
    pmu_request_interrupt(p, PMU_LINE_IBS_OP);
}

void pmu_ibs_retire(X86PMU *p, const PMURetired *r)
{
    PMUIbs *ibs = &p->s.ibs;

    if (fetch_is_running(ibs) && r->count[PMU_EV_FETCHES] &&
        ++ibs->fetch_count >= fetch_period(ibs)) {
        sample_fetch(p, r);
        p->ibs_running = pmu_ibs_is_running(p);
    }
    if (op_is_running(ibs)) {
        ibs->op_count += ibs->op_control & R_OP_COUNT_OPS_MASK
                         ? r->count[PMU_EV_INSTRUCTIONS]
                         : r->count[PMU_EV_CYCLES];
        if (ibs->op_count >= op_period(ibs)) {
            sample_op(p, r);
            p->ibs_running = pmu_ibs_is_running(p);
        }
    }
}

/* MSRs */

static uint64_t *data_register(PMUIbs *ibs, uint32_t msr)
{
    switch (msr) {
    case FETCH_LINEAR:
        return &ibs->fetch_linear;
    case FETCH_PHYSICAL:
        return &ibs->fetch_physical;
    case OP_RIP:
        return &ibs->op_rip;
    case OP_DATA:
        return &ibs->op_data;
    case OP_DATA2:
        return &ibs->op_data2;
    case OP_DATA3:
        return &ibs->op_data3;
    case DATA_LINEAR:
        return &ibs->data_linear;
    case DATA_PHYSICAL:
        return &ibs->data_physical;
    case BRANCH_TARGET:
        return &ibs->branch_target;
    default:
        return NULL;
    }
}

PMUAccess pmu_ibs_read(X86PMU *p, uint32_t msr, uint64_t *value)
{
    PMUIbs *ibs = &p->s.ibs;
    uint64_t *reg = data_register(ibs, msr);

    if (!p->profile->ibs) {
        return PMU_ACCESS_UNKNOWN;
    }
    if (reg) {
        *value = *reg;
    } else if (msr == FETCH_CONTROL) {
        *value = FIELD_DP64(ibs->fetch_control, FETCH, COUNT,
                            ibs->fetch_count >> COUNT_SHIFT);
    } else if (msr == OP_CONTROL) {
        *value = FIELD_DP64(ibs->op_control, OP, COUNT, ibs->op_count);
    } else if (msr == IBS_CONTROL) {
        *value = IBS_CONTROL_LVT_VALID | p->profile->ibs_lvt;
    } else {
        return PMU_ACCESS_UNKNOWN;
    }
    return PMU_ACCESS_DONE;
}

PMUAccess pmu_ibs_write(X86PMU *p, uint32_t msr, uint64_t value)
{
    PMUIbs *ibs = &p->s.ibs;
    uint64_t *reg = data_register(ibs, msr);

    if (!p->profile->ibs) {
        return PMU_ACCESS_UNKNOWN;
    }
    if (reg) {
        *reg = value;
    } else if (msr == FETCH_CONTROL) {
        ibs->fetch_control = value & FETCH_IMPLEMENTED;
        ibs->fetch_count = FIELD_EX64(value, FETCH, COUNT) << COUNT_SHIFT;
        if (value & R_FETCH_RANDOM_MASK) {
            ibs->fetch_count |= extract32(pmu_random(p), 0, COUNT_SHIFT);
        }
    } else if (msr == OP_CONTROL) {
        ibs->op_control = value & OP_IMPLEMENTED;
        ibs->op_count = FIELD_EX64(value, OP, COUNT);
    } else if (msr == IBS_CONTROL) {
        return PMU_ACCESS_FAULT;
    } else {
        return PMU_ACCESS_UNKNOWN;
    }
    return PMU_ACCESS_DONE;
}

void pmu_ibs_cpuid(X86PMU *p, uint32_t leaf, uint32_t *eax, uint32_t *ecx)
{
    if (!p->profile->ibs) {
        return;
    }
    if (leaf == 0x80000001) {
        *ecx |= CPUID_EXT3_IBS | CPUID_EXT3_EXTAPIC;
    } else if (leaf == 0x8000001b) {
        *eax = IBS_FEATURES;
    }
}

/* The extended APIC registers */

void pmu_ibs_reset_apic(X86PMU *p)
{
    for (unsigned n = 0; n < PMU_EXTENDED_LVTS; n++) {
        p->s.extended_lvt[n] = APIC_LVT_MASKED;
    }
}

bool x86_pmu_has_extended_apic(CPUX86State *env)
{
    return env->pmu->profile->ibs;
}

static uint32_t *extended_lvt(X86PMU *p, unsigned offset)
{
    unsigned n = (offset - APIC_EXTENDED_LVT0) / 16;

    return n < PMU_EXTENDED_LVTS ? &p->s.extended_lvt[n] : NULL;
}

bool x86_pmu_apic_read(CPUX86State *env, unsigned offset, uint32_t *value)
{
    uint32_t *lvt = extended_lvt(env->pmu, offset);

    if (!x86_pmu_has_extended_apic(env)) {
        return false;
    }
    if (lvt) {
        *value = *lvt;
    } else if (offset == APIC_EXTENDED_FEATURE) {
        *value = PMU_EXTENDED_LVTS << 16;
    } else if (offset == APIC_EXTENDED_CONTROL) {
        *value = 0;
    } else {
        return false;
    }
    return true;
}

bool x86_pmu_apic_write(CPUX86State *env, unsigned offset, uint32_t value)
{
    uint32_t *lvt = extended_lvt(env->pmu, offset);

    if (!x86_pmu_has_extended_apic(env)) {
        return false;
    }
    if (lvt) {
        *lvt = value & LVT_IMPLEMENTED;
    }
    return lvt || offset == APIC_EXTENDED_CONTROL;
}
