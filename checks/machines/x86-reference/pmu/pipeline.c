/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: the toy processor that turns instructions into events.
 *
 * It issues four slots a cycle, and has two direct-mapped data caches and a
 * branch predictor.  It resembles no real part.  It only has to be repeatable,
 * and to move each event in the direction that real hardware would.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "internal.h"
#include "exec/helper-proto.h"
#include "habits.h"

#define FETCH_BLOCK_BITS    5
#define LINE_BITS           6
#define LINES_PER_PAGE      64

/* Penalties, in slots. */
#define L1_MISS_SLOTS       (2 * PMU_SLOTS_PER_CYCLE)
#define LLC_MISS_SLOTS      (40 * PMU_SLOTS_PER_CYCLE)
#define BRANCH_MISS_SLOTS   (12 * PMU_SLOTS_PER_CYCLE)

/* The core runs a third faster than the reference clock. */
#define REF_TICKS           3
#define CORE_TICKS          4

/*
 * CLFLUSH and WBINVD act even while nothing is running, because tests flush
 * first and start their counters afterwards.
 */
void helper_pmu_flush_line(CPUX86State *env, target_ulong address)
{
    if (env->pmu) {
        PMUPipeline *pl = &env->pmu->s.pipeline;
        uint32_t line = address >> LINE_BITS;
        uint32_t *l1 = &pl->l1[line % PMU_L1_LINES];
        uint32_t *llc = &pl->llc[line % PMU_LLC_LINES];

        *l1 = *l1 == line ? ~line : *l1;
        *llc = *llc == line ? ~line : *llc;
        pl->last_miss = ~line;
    }
}

void helper_pmu_flush_all(CPUX86State *env)
{
    if (env->pmu) {
        PMUPipeline *pl = &env->pmu->s.pipeline;

        memset(pl->l1, 0, sizeof(pl->l1));
        memset(pl->llc, 0, sizeof(pl->llc));
        pl->last_miss = 0;
    }
}

static unsigned access_data(PMUPipeline *pl, uint64_t address, PMURetired *r)
{
    uint32_t line = address >> LINE_BITS;
    uint32_t *l1 = &pl->l1[line % PMU_L1_LINES];
    uint32_t *llc = &pl->llc[line % PMU_LLC_LINES];
    bool load = r->insn & R_PMU_INSN_LOAD_MASK;
    bool store = r->insn & R_PMU_INSN_STORE_MASK;
    bool prefetched;

    r->count[PMU_EV_LOADS] = load;
    r->count[PMU_EV_STORES] = store;
    r->count[PMU_EV_DATA_ACCESSES] = 1;
    r->count[PMU_EV_PURE_LOADS] = !store;
    r->count[PMU_EV_PURE_STORES] = !load;
    r->count[PMU_EV_UPDATES] = load && store;
    r->count[PMU_EV_PURE_ACCESSES] = load != store;
    if (*l1 == line) {
        return 0;
    }
    *l1 = line;
    r->count[PMU_EV_L1_MISSES] = 1;

    /* A prefetcher follows an ascending stream to the end of the page. */
    prefetched = line == pl->last_miss + 1 && line % LINES_PER_PAGE != 0;
    pl->last_miss = line;
    r->count[PMU_EV_LLC_MISSES] = *llc != line && !prefetched;
    *llc = line;
    return r->count[PMU_EV_LLC_MISSES] ? LLC_MISS_SLOTS : L1_MISS_SLOTS;
}

static unsigned run_branch(PMUPipeline *pl, PMUFlow flow, PMURetired *r)
{
    unsigned entry = r->rip % PMU_PREDICTORS;
    uint8_t *direction = &pl->direction[entry];
    bool taken = true;
    bool missed = false;

    if (flow == PMU_FLOW_CONDITIONAL) {
        taken = r->next_rip != r->rip + FIELD_EX32(r->insn, PMU_INSN, LENGTH);
        missed = taken != (*direction >= 2);
        *direction = taken ? MIN(*direction + 1, 3) : MAX(*direction - 1, 0);
    } else if (flow == PMU_FLOW_INDIRECT) {
        missed = pl->target[entry] != (uint32_t)r->next_rip;
        pl->target[entry] = r->next_rip;
    }
    if (taken) {
        pl->fetch_block = -1;
    }
    r->count[PMU_EV_BRANCHES] = 1;
    r->count[PMU_EV_TAKEN_BRANCHES] = taken;
    r->count[PMU_EV_CONDITIONAL_BRANCHES] = flow == PMU_FLOW_CONDITIONAL;
    r->count[PMU_EV_BRANCH_MISSES] = missed;
    return missed ? BRANCH_MISS_SLOTS : 0;
}

static uint32_t reference_cycles(X86PMU *p, uint32_t cycles)
{
    PMUPipeline *pl = &p->s.pipeline;
    uint32_t ticks;

    if (unlikely(p->cpu->pmu_ref_tsc)) {
        uint64_t now = cpu_get_tsc(&p->cpu->env);

        ticks = pl->last_tsc ? MIN(now - pl->last_tsc, UINT32_MAX) : 0;
        pl->last_tsc = now;
        return ticks;
    }
    ticks = pl->ref_phase + cycles * REF_TICKS;
    pl->ref_phase = ticks % CORE_TICKS;
    return ticks / CORE_TICKS;
}

/* Fill in r->count, which the caller has cleared. */
void pmu_pipeline_run(X86PMU *p, PMURetired *r)
{
    PMUPipeline *pl = &p->s.pipeline;
    PMUFlow flow = FIELD_EX32(r->insn, PMU_INSN, FLOW);
    uint32_t issued = p->habits ? pmu_habits_issue(p, r->insn) : r->insn;
    unsigned slots = pl->slots + FIELD_EX32(issued, PMU_INSN, SLOTS);
    uint32_t cycles;

    /* A repeated string instruction retires once, after its last round. */
    r->count[PMU_EV_INSTRUCTIONS] =
        !((r->insn & R_PMU_INSN_REP_MASK) && r->next_rip == r->rip);
    r->count[PMU_EV_SMIS] = FIELD_EX32(r->insn, PMU_INSN, RSM);

    r->count[PMU_EV_FETCHES] = r->rip >> FETCH_BLOCK_BITS != pl->fetch_block;
    pl->fetch_block = r->rip >> FETCH_BLOCK_BITS;

    if (r->insn & (R_PMU_INSN_LOAD_MASK | R_PMU_INSN_STORE_MASK)) {
        uint64_t address = p->cpu->env.pmu_data_address;

        if (address != PMU_NO_ADDRESS) {
            slots += access_data(pl, address, r);
        }
    }
    if (flow != PMU_FLOW_NONE) {
        slots += run_branch(pl, flow, r);
    }

    cycles = slots / PMU_SLOTS_PER_CYCLE;
    pl->slots = slots % PMU_SLOTS_PER_CYCLE;
    r->count[PMU_EV_CYCLES] = cycles;
    r->count[PMU_EV_SLOTS] = cycles * PMU_SLOTS_PER_CYCLE;
    r->count[PMU_EV_REF_CYCLES] = reference_cycles(p, cycles);
}
