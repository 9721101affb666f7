/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: habits that change what is counted, and when.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "habits.h"

#define FIXED_REFERENCE     PMU_FIXED(2)

/* One tick of a 24 MHz crystal, beside a 3.6 GHz TSC and a 4.8 GHz core. */
#define CRYSTAL_TICK        150

/* The sources give no amounts, so these are choices. */
#define SMI_EVERY           8000000     /* instructions, at most */
#define SMI_INSTRUCTIONS    20000
#define SMI_BRANCHES        4000
#define SMI_CYCLES          200000
#define REPLAY_ONE_IN       8
#define REPLAY_LENGTH       16
#define LONG_SKID_ONE_IN    256
#define USUAL_SKID          200
#define LONGEST_SKID        40000       /* 10,000 rounds of a short loop */

/* The instruction's first byte after REX and size prefixes, or -1. */
static int opcode_at(X86PMU *p, uint64_t rip)
{
    uint8_t byte;

    while (!cpu_memory_rw_debug(CPU(p->cpu), rip++, &byte, 1, false)) {
        if ((byte & 0xf0) != 0x40 && byte != 0x66) {
            return byte;
        }
    }
    return -1;
}

static bool is_locked(X86PMU *p, uint64_t rip)
{
    PMUHabits *h = p->habits;
    unsigned entry = rip % HABIT_KNOWN_CODE;

    if (h->known_rip[entry] != rip) {
        h->known_rip[entry] = rip;
        h->known_locked[entry] = opcode_at(p, rip) == 0xf0;
    }
    return h->known_locked[entry];
}

static void raise_overflow(X86PMU *p, unsigned counter)
{
    p->s.global_status |= pmu_global_bit(counter);
    if (p->setup[counter].interrupt) {
        pmu_request_interrupt(p, PMU_LINE_OVERFLOW);
        if (p->profile->vendor->on_pmi) {
            p->profile->vendor->on_pmi(p);
        }
    }
}

static void add_events(X86PMU *p, unsigned counter, uint32_t events)
{
    PMUHabitState *s = &p->habits->s;
    PMUCounter *c = &p->s.counter[counter];
    bool wraps = c->value + events > p->counter_mask;

    if (!events) {
        return;
    }
    c->value = (c->value + events) & p->counter_mask;
    if (wraps && !c->value && pmu_has_habit(p, HABIT_LATE_OVERFLOW)) {
        s->owed_overflows |= BIT(counter);
    } else if (wraps || (s->owed_overflows & BIT(counter))) {
        s->owed_overflows &= ~BIT(counter);
        s->reference_wrapped |= counter == FIXED_REFERENCE;
        raise_overflow(p, counter);
    }
    if (counter == FIXED_REFERENCE && s->reference_echo) {
        s->reference_echo = false;
        raise_overflow(p, counter);
    }
}

/* Counts those of RUNNING that have no threshold, and returns the others. */
static uint32_t count_plainly(X86PMU *p, uint32_t running, uint32_t *count)
{
    PMUHabitState *s = &p->habits->s;
    uint32_t general = count[PMU_EV_REF_CYCLES], fixed = general;

    if (pmu_has_habit(p, HABIT_CRYSTAL)) {
        s->crystal_phase += count[PMU_EV_REF_CYCLES];
        general = s->crystal_phase / CRYSTAL_TICK;
        fixed = general * CRYSTAL_TICK;
        s->crystal_phase %= CRYSTAL_TICK;
    }
    for (uint32_t left = running; left; left &= left - 1) {
        unsigned i = ctz32(left);
        PMUEvent event = p->setup[i].event;

        if (!p->setup[i].threshold) {
            running &= ~BIT(i);
            add_events(p, i, event != PMU_EV_REF_CYCLES ? count[event] :
                             i == FIXED_REFERENCE ? fixed : general);
        }
    }
    return running;
}

static void take_smi(X86PMU *p)
{
    CPUX86State *env = &p->cpu->env;
    PMUMode mode = x86_pmu_mode(env->hflags);
    uint32_t handler[PMU_EV_COUNT] = {
        [PMU_EV_INSTRUCTIONS] = SMI_INSTRUCTIONS,
        [PMU_EV_BRANCHES] = SMI_BRANCHES,
        [PMU_EV_CONDITIONAL_BRANCHES] = SMI_BRANCHES / 2,
        [PMU_EV_CYCLES] = SMI_CYCLES,
        [PMU_EV_REF_CYCLES] = SMI_CYCLES * 3 / 4,
        [PMU_EV_SLOTS] = SMI_CYCLES * PMU_SLOTS_PER_CYCLE,
        [PMU_EV_SMIS] = 1,
    };
    uint32_t resume[PMU_EV_COUNT] = {
        [PMU_EV_INSTRUCTIONS] = 1,
        [PMU_EV_BRANCHES] = 1,
    };

    env->msr_smi_count++;
    if (p->s.debug_control & HABIT_FREEZE_IN_SMM) {
        p->s.global_control = pmu_global_bits(p);
        pmu_reprogram(p);
        return;
    }
    /* The handler runs in ring 0, and RSM ends in the ring that it stopped. */
    count_plainly(p, p->running[mode & ~1], handler);
    count_plainly(p, p->running[mode], resume);
}

/* The PMU sees time pass only while it is running, or being programmed. */
void pmu_habits_pass_time(X86PMU *p, uint32_t instructions)
{
    PMUHabitState *s = &p->habits->s;

    if (!pmu_has_habit(p, HABIT_SMI)) {
        return;
    }
    if (s->until_smi > instructions) {
        s->until_smi -= instructions;
        return;
    }
    if (s->until_smi) {
        take_smi(p);
    }
    s->until_smi = SMI_EVERY / 2 + pmu_habits_random(p, SMI_EVERY / 2);
}

/* A plain instruction takes one slot, and a branch that follows one none. */
uint32_t pmu_habits_issue(X86PMU *p, uint32_t insn)
{
    PMUHabitState *s = &p->habits->s;
    PMUFlow flow = FIELD_EX32(insn, PMU_INSN, FLOW);
    unsigned slots = FIELD_EX32(insn, PMU_INSN, SLOTS);
    bool fused = s->fusible && flow == PMU_FLOW_CONDITIONAL;

    if (!pmu_has_habit(p, HABIT_FUSION) || slots > PMU_SLOTS_PER_CYCLE) {
        s->fusible = false;
        return insn;
    }
    s->fusible = flow == PMU_FLOW_NONE && !(insn & R_PMU_INSN_STORE_MASK);
    return FIELD_DP32(insn, PMU_INSN, SLOTS,
                      fused ? 0 : flow == PMU_FLOW_NONE ? 1 : slots);
}

static bool is_far_overcounted(X86PMU *p, const PMURetired *r)
{
    int opcode = opcode_at(p, r->rip);

    /* RETF, IRET, and the far CALL and JMP; not INT n or SYSCALL. */
    return opcode == 0xca || opcode == 0xcb || opcode == 0xcf || opcode == 0xff;
}

static void replay_after_locks(X86PMU *p, PMURetired *r)
{
    PMUHabitState *s = &p->habits->s;

    if (FIELD_EX32(r->insn, PMU_INSN, SLOTS) > PMU_SLOTS_PER_CYCLE) {
        s->replayed = 0;        /* nothing runs ahead of microcode */
    } else if (s->replayed) {
        s->replayed--;
        r->count[PMU_EV_INSTRUCTIONS] *= 2;
        r->count[PMU_EV_BRANCHES] *= 2;
        r->count[PMU_EV_CONDITIONAL_BRANCHES] *= 2;
    } else if (is_locked(p, r->rip) && !pmu_habits_random(p, REPLAY_ONE_IN)) {
        s->replayed = 1 + pmu_habits_random(p, REPLAY_LENGTH);
    }
}

uint32_t pmu_habits_retire(X86PMU *p, PMURetired *r, uint32_t running)
{
    PMUHabitState *s = &p->habits->s;
    PMUMode from = FIELD_EX32(r->insn, PMU_INSN, MODE);
    PMUMode to = x86_pmu_mode(p->cpu->env.hflags);
    bool far = FIELD_EX32(r->insn, PMU_INSN, FLOW) == PMU_FLOW_FAR;
    bool interrupted = s->next_rip && s->next_rip != r->rip;

    s->next_rip = r->next_rip;
    if (p->ibs_running) {
        pmu_habits_ibs_retire(p, r);
    }
    if (p->habits->switching) {
        p->habits->switching = false;
        running = p->habits->were_running;
    }
    if (pmu_has_habit(p, HABIT_RETURN_RING) && far &&
        to == from + 1 && (BIT(to) & PMU_MODES_USER)) {
        running = p->running[to];
    }
    if (pmu_has_habit(p, HABIT_VMRUN_BRANCH) &&
        from == PMU_MODE_HOST_KERNEL && to >= PMU_MODE_GUEST_KERNEL) {
        running = p->running[to];
        r->count[PMU_EV_BRANCHES] = 1;
    }
    if (pmu_has_habit(p, HABIT_FAR_OVERCOUNT) && far &&
        is_far_overcounted(p, r)) {
        r->count[PMU_EV_INSTRUCTIONS]++;
        r->count[PMU_EV_BRANCHES]++;
    }
    if (pmu_has_habit(p, HABIT_LOCK_OVERCOUNT)) {
        replay_after_locks(p, r);
    }
    if (p->s.global_status & HABIT_COUNTERS_FROZEN) {
        running = 0;
    }
    if (pmu_has_habit(p, HABIT_INTERRUPT_BRANCH) && interrupted) {
        uint32_t entry[PMU_EV_COUNT] = { [PMU_EV_BRANCHES] = 1 };

        count_plainly(p, p->running[from] & running, entry);
    }
    running = count_plainly(p, running, r->count);
    pmu_habits_pass_time(p, 1);
    return running;
}

uint32_t pmu_habits_skid(X86PMU *p, PMULine line)
{
    if (!pmu_has_habit(p, HABIT_LONG_SKID) || line != PMU_LINE_OVERFLOW) {
        return 0;
    }
    return pmu_habits_random(p, pmu_habits_random(p, LONG_SKID_ONE_IN)
                                ? USUAL_SKID : LONGEST_SKID);
}
