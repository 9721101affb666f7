/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: habits of Instruction-Based Sampling.
 *
 * These run just ahead of ibs.c, and move its counts so that it samples, or
 * does not, at the instruction in hand.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "habits.h"

#define FETCH_CONTROL       0xc0011030
#define FETCH_LINEAR        0xc0011031
#define FETCH_PHYSICAL      0xc0011032
#define OP_CONTROL          0xc0011033
#define FETCH_EXTENDED      0xc001103c

#define FETCH_ENABLE        BIT_ULL(48)
#define FETCH_VALID         BIT_ULL(49)
#define FETCH_RESULT        MAKE_64BIT_MASK(50, 7)
#define FETCH_FILTER        BIT_ULL(59)
#define OP_FILTER           BIT_ULL(16)
#define OP_ENABLE           BIT_ULL(17)
#define OP_VALID            BIT_ULL(18)
#define OP_COUNT_OPS        BIT_ULL(19)
#define OP_RESTART_BELOW    128
#define FETCH_BLOCK         32

/* The sources give no amounts, so these are choices. */
#define ABORT_ONE_IN        8
#define TAG_LIFE            24          /* instructions, on average */
#define WRONG_FETCHES       8
#define WRONG_OPS           32

static uint32_t fetch_period(const PMUIbs *ibs)
{
    return extract64(ibs->fetch_control, 0, 16) << 4;
}

static uint32_t op_period(const PMUIbs *ibs)
{
    return extract64(ibs->op_control, 0, 16) << 4 |
           extract64(ibs->op_control, 20, 7) << 20;
}

static void abort_op(X86PMU *p)
{
    p->s.ibs.op_count = pmu_habits_random(p, OP_RESTART_BELOW);
    p->habits->s.tag_age = 0;
    p->habits->s.tag_overshoot = 0;
}

static void run_op_unit(X86PMU *p, const PMURetired *r, bool wrong_path)
{
    PMUHabitState *s = &p->habits->s;
    PMUIbs *ibs = &p->s.ibs;
    bool by_ops = ibs->op_control & OP_COUNT_OPS;
    uint32_t events = r->count[by_ops ? PMU_EV_INSTRUCTIONS : PMU_EV_CYCLES];
    uint32_t period = op_period(ibs);
    bool serializes =
        FIELD_EX32(r->insn, PMU_INSN, SLOTS) >= PMU_SLOTS_MICROCODE;

    if (wrong_path && by_ops && !s->tag_age) {
        ibs->op_count += WRONG_OPS;
        if (ibs->op_count >= period) {
            abort_op(p);
        }
    }
    if (!s->tag_age && ibs->op_count + events < period) {
        return;
    }
    /* A tagged op is on its way.  ibs.c must find the count just short. */
    if (pmu_has_habit(p, HABIT_IBS_TAG_DELAY) && !serializes &&
        pmu_habits_random(p, TAG_LIFE)) {
        s->tag_age++;
        s->tag_overshoot += events;
        ibs->op_count = period - 1 - events;
        return;
    }
    if ((pmu_has_habit(p, HABIT_IBS_ABORTS) &&
         !pmu_habits_random(p, ABORT_ONE_IN)) ||
        (s->op_filter && !r->count[PMU_EV_LLC_MISSES])) {
        abort_op(p);
        ibs->op_count -= events;
        return;
    }
    s->tag_age = 0;
    s->tag_overshoot = 0;
    ibs->op_count = period;
}

static void run_fetch_unit(X86PMU *p, const PMURetired *r, bool wrong_path)
{
    PMUIbs *ibs = &p->s.ibs;
    uint32_t period = fetch_period(ibs);
    uint32_t wasted = wrong_path ? WRONG_FETCHES : 0;

    if (ibs->fetch_count + wasted + 1 < period) {
        ibs->fetch_count += wasted;
    } else if (p->habits->s.fetch_filter) {
        ibs->fetch_count = 0;   /* no fetch here misses the last cache */
    } else if (wasted) {
        /* An aborted fetch, some way down the path that was not taken. */
        ibs->fetch_linear = r->rip + FETCH_BLOCK * pmu_habits_random(p, wasted);
        ibs->fetch_physical = 0;
        ibs->fetch_control = (ibs->fetch_control & ~FETCH_RESULT) | FETCH_VALID;
        ibs->fetch_count = period;
        pmu_request_interrupt(p, PMU_LINE_IBS_FETCH);
        p->ibs_running = pmu_ibs_is_running(p);
    }
}

void pmu_habits_ibs_retire(X86PMU *p, PMURetired *r)
{
    PMUIbs *ibs = &p->s.ibs;
    bool wrong_path = pmu_has_habit(p, HABIT_IBS_WRONG_PATH) &&
                      r->count[PMU_EV_BRANCH_MISSES];

    if ((ibs->op_control & (OP_ENABLE | OP_VALID)) == OP_ENABLE &&
        op_period(ibs)) {
        run_op_unit(p, r, wrong_path);
    }
    if ((ibs->fetch_control & (FETCH_ENABLE | FETCH_VALID)) == FETCH_ENABLE &&
        fetch_period(ibs)) {
        run_fetch_unit(p, r, wrong_path);
    }
}

/* Any MSR may be given; those that are not IBS's go to the vendor as usual. */
PMUAccess pmu_habits_ibs_read(X86PMU *p, uint32_t msr, uint64_t *value)
{
    PMUHabitState *s = &p->habits->s;
    PMUAccess result;

    if (msr == FETCH_EXTENDED && pmu_has_habit(p, HABIT_IBS_L3_FILTER)) {
        *value = 0;
        return PMU_ACCESS_DONE;
    }
    result = p->profile->vendor->read(p, msr, value);
    if (result != PMU_ACCESS_DONE) {
        return result;
    }
    if (msr == FETCH_CONTROL) {
        *value |= s->fetch_filter ? FETCH_FILTER : 0;
    } else if (msr == OP_CONTROL) {
        *value |= s->op_filter ? OP_FILTER : 0;
        *value = deposit64(*value, 32, 27,
                           p->s.ibs.op_count + s->tag_overshoot);
    } else if ((msr == FETCH_LINEAR || msr == FETCH_PHYSICAL) &&
               pmu_has_habit(p, HABIT_IBS_WRONG_PATH)) {
        *value = QEMU_ALIGN_DOWN(*value, FETCH_BLOCK);
    }
    return result;
}

PMUAccess pmu_habits_ibs_write(X86PMU *p, uint32_t msr, uint64_t value)
{
    PMUHabitState *s = &p->habits->s;
    PMUIbs *ibs = &p->s.ibs;
    bool filters = pmu_has_habit(p, HABIT_IBS_L3_FILTER);
    bool edge = value & ~ibs->fetch_control & FETCH_ENABLE;
    uint32_t fetch_count = ibs->fetch_count;
    PMUAccess result = p->profile->vendor->write(p, msr, value);

    if (result == PMU_ACCESS_DONE && msr == FETCH_CONTROL) {
        s->fetch_filter = filters && (value & FETCH_FILTER);
        if (pmu_has_habit(p, HABIT_IBS_FETCH_EDGE) && !edge) {
            ibs->fetch_count = fetch_count;
        }
    } else if (result == PMU_ACCESS_DONE && msr == OP_CONTROL) {
        s->op_filter = filters && (value & OP_FILTER);
        s->tag_age = 0;
        s->tag_overshoot = 0;
    }
    return result;
}
