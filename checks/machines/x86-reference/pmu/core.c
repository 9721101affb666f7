/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: retirement, counting and interrupt delivery.
 *
 * While anything is running, HF_PMU_MASK is set, and code that is translated
 * under that flag calls helper_pmu_step() ahead of every instruction.  The
 * helper retires the instruction before, whose outcome is known by then, and
 * notes the new one.  One that faults or is restarted is forgotten, so each
 * instruction is counted exactly once.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "internal.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic.h"
#include "hw/i386/apic_internal.h"
#include "tcg/helper-tcg.h"
#include "habits.h"

/* A 64-bit linear congruential generator, of which the top half is used. */
uint32_t pmu_random(X86PMU *p)
{
    p->s.random = p->s.random * 6364136223846793005ULL + 1442695040888963407ULL;
    return p->s.random >> 32;
}

/* Programming */

void pmu_run_counter(X86PMU *p, unsigned counter, PMUEvent event,
                     uint64_t select, unsigned modes)
{
    unsigned cmask = FIELD_EX64(select, SELECT, CMASK);
    bool edge = select & R_SELECT_EDGE_MASK;

    p->setup[counter] = (PMUSetup) {
        .event = event,
        .threshold = cmask ? cmask : edge,
        .invert = cmask && (select & R_SELECT_INV_MASK),
        .edge = edge,
        .interrupt = select & R_SELECT_INT_MASK,
    };
    if (!(select & R_SELECT_USR_MASK)) {
        modes &= ~PMU_MODES_USER;
    }
    if (!(select & R_SELECT_OS_MASK)) {
        modes &= ~PMU_MODES_KERNEL;
    }
    for (unsigned mode = 0; mode < PMU_MODE_COUNT; mode++) {
        if (modes & BIT(mode)) {
            p->running[mode] |= BIT(counter);
        }
    }
}

void pmu_reprogram(X86PMU *p)
{
    uint32_t running = 0;

    memset(p->running, 0, sizeof(p->running));
    p->profile->vendor->program(p);
    p->ibs_running = pmu_ibs_is_running(p);

    /* A stopped counter forgets the cycle that it was in the middle of. */
    for (unsigned mode = 0; mode < PMU_MODE_COUNT; mode++) {
        running |= p->running[mode];
    }
    for (unsigned i = 0; i < PMU_COUNTERS; i++) {
        if (!(running & BIT(i))) {
            p->s.counter[i].level = 0;
            p->s.counter[i].held = false;
        }
    }
}

/* Translated code must not carry on past a call to this. */
void pmu_update_hflags(X86PMU *p)
{
    CPUX86State *env = &p->cpu->env;
    bool busy = p->ibs_running || p->s.in_flight;

    for (unsigned mode = 0; mode < PMU_MODE_COUNT; mode++) {
        busy |= p->running[mode] != 0;
    }
    if (busy) {
        env->hflags |= HF_PMU_MASK;
    } else {
        env->hflags &= ~HF_PMU_MASK;
        p->s.insn = 0;
        p->s.pipeline.last_tsc = 0;
    }
    p->leave_block = false;
}

/* Interrupts */

/*
 * Send an interrupt on its way.  Nothing that software writes to the PMU can
 * call it back.  A second request from the same source travels with the first.
 */
void pmu_request_interrupt(X86PMU *p, PMULine line)
{
    uint32_t jitter = p->cpu->pmu_jitter;

    if (p->s.in_flight & BIT(line)) {
        return;
    }
    p->s.in_flight |= BIT(line);
    p->s.delay[line] = p->cpu->pmu_skid;
    if (jitter) {
        p->s.delay[line] += pmu_random(p) % (jitter + 1);
    }
    if (p->habits) {
        p->s.delay[line] += pmu_habits_skid(p, line);
    }
}

static void signal_apic(X86PMU *p, PMULine line)
{
    APICCommonState *apic = APIC_COMMON(p->cpu->apic_state);
    uint32_t *lvt = line == PMU_LINE_OVERFLOW
                    ? &apic->lvt[APIC_LVT_PERFORM]
                    : &p->s.extended_lvt[p->profile->ibs_lvt];
    unsigned mode = (*lvt & APIC_LVT_DELIV_MOD) >> APIC_LVT_DELIV_MOD_SHIFT;

    if ((*lvt & APIC_LVT_MASKED) || !(apic->spurious_vec & APIC_SV_ENABLE)) {
        return;
    }
    if (mode == APIC_DM_FIXED || mode == APIC_DM_NMI || mode == APIC_DM_SMI) {
        apic_deliver_irq(apic->id, 0, mode, *lvt & APIC_VECTOR_MASK,
                         APIC_TRIGGER_EDGE);
    }
    if (p->profile->vendor->masks_lvt) {
        *lvt |= APIC_LVT_MASKED;
    }
}

static void deliver(X86PMU *p, PMULine line)
{
    bool had_lock = qemu_mutex_iothread_locked();

    p->s.in_flight &= ~BIT(line);
    p->leave_block = true;

    /* -icount allows interrupts only at the end of a block, as this will be. */
    CPU(p->cpu)->can_do_io = 1;
    if (!had_lock) {
        qemu_mutex_lock_iothread();
    }
    signal_apic(p, line);
    if (!had_lock) {
        qemu_mutex_unlock_iothread();
    }
}

static void advance_interrupts(X86PMU *p)
{
    for (PMULine line = 0; line < PMU_LINE_COUNT; line++) {
        if ((p->s.in_flight & BIT(line)) && p->s.delay[line]-- == 0) {
            deliver(p, line);
        }
    }
}

/* Counting */

/* Apply CMASK, INV and EDGE to each cycle that this instruction ended. */
static uint32_t count_cycles_over_threshold(PMUCounter *c, const PMUSetup *set,
                                            const PMURetired *r)
{
    uint32_t steady = 0;        /* events in every cycle, even a stalled one */
    uint32_t total = 0;

    switch (set->event) {
    case PMU_EV_CYCLES:
    case PMU_EV_REF_CYCLES:
        steady = 1;
        break;
    case PMU_EV_SLOTS:
        steady = PMU_SLOTS_PER_CYCLE;
        break;
    default:
        c->level += r->count[set->event];
    }
    for (uint32_t i = 0; i < r->count[PMU_EV_CYCLES]; i++) {
        bool holds = (c->level + steady >= set->threshold) != set->invert;

        total += holds && !(set->edge && c->held);
        c->held = holds;
        c->level = 0;
    }
    return total;
}

static void overflow(X86PMU *p, unsigned counter)
{
    p->s.counter[counter].value &= p->counter_mask;
    p->s.global_status |= pmu_global_bit(counter);
    if (p->setup[counter].interrupt) {
        pmu_request_interrupt(p, PMU_LINE_OVERFLOW);
        if (p->profile->vendor->on_pmi) {
            p->profile->vendor->on_pmi(p);
        }
    }
}

static void retire(X86PMU *p, uint64_t next_rip)
{
    PMURetired r = { .rip = p->s.rip, .next_rip = next_rip, .insn = p->s.insn };
    uint32_t running = p->running[FIELD_EX32(r.insn, PMU_INSN, MODE)];

    p->s.insn = 0;
    pmu_pipeline_run(p, &r);
    if (unlikely(p->habits)) {
        running = pmu_habits_retire(p, &r, running);
    }

    for (; running; running &= running - 1) {
        unsigned i = ctz32(running);
        PMUCounter *c = &p->s.counter[i];
        const PMUSetup *set = &p->setup[i];

        c->value += set->threshold ? count_cycles_over_threshold(c, set, &r)
                                   : r.count[set->event];
        if (unlikely(c->value > p->counter_mask)) {
            overflow(p, i);
        }
    }
    if (p->ibs_running) {
        pmu_ibs_retire(p, &r);
    }
    if (unlikely(p->s.in_flight)) {
        advance_interrupts(p);
    }
}

void helper_pmu_step(CPUX86State *env, target_ulong rip, uint32_t insn)
{
    X86PMU *p = env->pmu;

    if (likely(p->s.insn)) {
        retire(p, rip);
    }
    if (unlikely(p->leave_block)) {
        /* Take the interrupt ahead of this instruction. */
        pmu_update_hflags(p);
        cpu_loop_exit_restore(env_cpu(env), GETPC());
    }
    p->s.rip = rip;
    p->s.insn = insn;
    env->pmu_data_address = PMU_NO_ADDRESS;
}

/* The other ways in which an instruction ends */

void x86_pmu_on_unwind(CPUX86State *env)
{
    env->pmu->s.insn = 0;
}

void x86_pmu_on_exception(CPUX86State *env, int vector, bool is_int)
{
    X86PMU *p = env->pmu;

    if (!p->s.insn || (is_int && vector != EXCP_VMEXIT)) {
        return;                 /* INT n retires once its handler starts */
    }
    if (env->eip == p->s.rip && vector != EXCP01_DB) {
        p->s.insn = 0;          /* a fault */
    } else {
        retire(p, env->eip);    /* a trap, or a fault on the next fetch */
    }
}

int x86_pmu_on_interrupt(CPUX86State *env)
{
    CPUState *cs = env_cpu(env);
    int before = cs->interrupt_request;

    if (env->pmu->s.insn) {
        retire(env->pmu, env->eip);
    }
    return cs->interrupt_request & ~before;
}

void x86_pmu_on_halt(CPUX86State *env)
{
    X86PMU *p = env->pmu;

    if (p->s.insn) {
        retire(p, env->eip);
    }
    /* No more instructions will pass, so whatever is on its way arrives now. */
    for (PMULine line = 0; line < PMU_LINE_COUNT; line++) {
        if (p->s.in_flight & BIT(line)) {
            deliver(p, line);
        }
    }
    p->s.pipeline.last_tsc = 0;
}

/* INIT resets the local APIC, and leaves the PMU's MSRs as they are. */
void x86_pmu_on_init(CPUX86State *env)
{
    X86PMU *p = env->pmu;

    p->s.insn = 0;
    p->s.in_flight = 0;
    pmu_ibs_reset_apic(p);
    pmu_update_hflags(p);
}

/* Register access */

/* QEMU lets unknown MSRs pass.  Those of a PMU that is absent must fault. */
static bool is_some_pmu_msr(uint32_t msr)
{
    switch (msr) {
    case 0x20 ... 0x21:                 /* Knights Corner */
    case 0x28 ... 0x29:
    case 0x2d ... 0x2f:
    case 0xc1 ... 0xca:                 /* Intel */
    case 0x186 ... 0x18f:
    case 0x309 ... 0x310:
    case 0x345:
    case 0x38d ... 0x392:
    case 0x4c1 ... 0x4ca:
    case 0xc0000300 ... 0xc0000303:     /* AMD */
    case 0xc0010000 ... 0xc0010007:
    case 0xc0010200 ... 0xc001020f:
    case 0xc0011030 ... 0xc001103d:
        return true;
    default:
        return false;
    }
}

static bool finish_access(CPUX86State *env, uint32_t msr, PMUAccess result,
                          uintptr_t retaddr)
{
    if (result == PMU_ACCESS_FAULT ||
        (result == PMU_ACCESS_UNKNOWN && is_some_pmu_msr(msr))) {
        raise_exception_err_ra(env, EXCP0D_GPF, 0, retaddr);
    }
    return result == PMU_ACCESS_DONE;
}

bool x86_pmu_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *value,
                   uintptr_t retaddr)
{
    X86PMU *p = env->pmu;

    if (p->habits) {
        return finish_access(env, msr, pmu_habits_read(p, msr, value), retaddr);
    }
    return finish_access(env, msr, p->profile->vendor->read(p, msr, value),
                         retaddr);
}

bool x86_pmu_wrmsr(CPUX86State *env, uint32_t msr, uint64_t value,
                   uintptr_t retaddr)
{
    X86PMU *p = env->pmu;

    if (!finish_access(env, msr,
                       p->habits ? pmu_habits_write(p, msr, value)
                                 : p->profile->vendor->write(p, msr, value),
                       retaddr)) {
        return false;
    }
    pmu_reprogram(p);

    /*
     * WRMSR retires after its write has taken effect: the one that starts a
     * counter is counted, and the one that stops it is not.
     */
    if (!p->s.insn) {
        p->s.rip = env->eip;
        p->s.insn = 2 << R_PMU_INSN_LENGTH_SHIFT |
                    x86_pmu_mode(env->hflags) << R_PMU_INSN_MODE_SHIFT |
                    PMU_SLOTS_MICROCODE << R_PMU_INSN_SLOTS_SHIFT;
    }
    retire(p, p->s.rip + FIELD_EX32(p->s.insn, PMU_INSN, LENGTH));
    pmu_update_hflags(p);
    return true;
}

uint64_t x86_pmu_rdpmc(CPUX86State *env, uint32_t index, uintptr_t retaddr)
{
    X86PMU *p = env->pmu;
    uint32_t fixed = index - BIT(30);

    if (index < p->general) {
        return p->s.counter[index].value;
    }
    if (fixed < p->profile->fixed) {
        return p->s.counter[PMU_FIXED(fixed)].value;
    }
    if (p->habits && pmu_habits_has_uncore(p, index)) {
        return 0;
    }
    raise_exception_err_ra(env, EXCP0D_GPF, 0, retaddr);
}

void x86_pmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t *eax,
                   uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
    X86PMU *p = env->pmu;

    if (p->profile->vendor->cpuid) {
        p->profile->vendor->cpuid(p, leaf, eax, ebx, ecx, edx);
    }
}
