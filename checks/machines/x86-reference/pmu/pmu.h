/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: what the rest of QEMU calls.
 *
 * env->pmu is NULL unless the CPU has the x-pmu property.  Apart from realize
 * and unrealize, call these functions only when it is set.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef I386_PMU_H
#define I386_PMU_H

#include "cpu.h"
#include "hw/registerfields.h"

void x86_pmu_realize(X86CPU *cpu, Error **errp);
void x86_pmu_unrealize(X86CPU *cpu);

/* Amend the answer that QEMU has already put in the four registers. */
void x86_pmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t *eax,
                   uint32_t *ebx, uint32_t *ecx, uint32_t *edx);

/* These return false for an MSR that is not the PMU's, and may raise #GP. */
bool x86_pmu_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *value,
                   uintptr_t retaddr);
bool x86_pmu_wrmsr(CPUX86State *env, uint32_t msr, uint64_t value,
                   uintptr_t retaddr);
uint64_t x86_pmu_rdpmc(CPUX86State *env, uint32_t index, uintptr_t retaddr);

/* AMD's extended APIC registers.  False if the offset is not one of them. */
bool x86_pmu_has_extended_apic(CPUX86State *env);
bool x86_pmu_apic_read(CPUX86State *env, unsigned offset, uint32_t *value);
bool x86_pmu_apic_write(CPUX86State *env, unsigned offset, uint32_t value);

/*
 * An instruction normally retires when the next one starts.  These hooks
 * cover the other ways in which it can end.
 */
void x86_pmu_on_unwind(CPUX86State *env);
void x86_pmu_on_exception(CPUX86State *env, int vector, bool is_int);
void x86_pmu_on_halt(CPUX86State *env);
void x86_pmu_on_init(CPUX86State *env);
/* Returns the interrupt requests that the PMU has just added. */
int x86_pmu_on_interrupt(CPUX86State *env);

/* What the translator knows about an instruction, packed in 32 bits. */
FIELD(PMU_INSN, LENGTH, 0, 4)   /* in bytes */
FIELD(PMU_INSN, FLOW, 4, 3)     /* PMUFlow */
FIELD(PMU_INSN, MODE, 7, 3)     /* PMUMode */
FIELD(PMU_INSN, LOAD, 10, 1)    /* these two set env->pmu_data_address */
FIELD(PMU_INSN, STORE, 11, 1)
FIELD(PMU_INSN, REP, 12, 1)     /* a repeated string instruction */
FIELD(PMU_INSN, RSM, 13, 1)     /* it ends an SMI */
FIELD(PMU_INSN, SLOTS, 16, 16)  /* issue slots that it takes; never 0 */

/* In env->pmu_data_address when the access did not take place after all. */
#define PMU_NO_ADDRESS ((target_ulong)-1)

#define PMU_SLOTS_PER_CYCLE 4
#define PMU_SLOTS_MICROCODE (25 * PMU_SLOTS_PER_CYCLE)

typedef enum PMUFlow {
    PMU_FLOW_NONE,
    PMU_FLOW_CONDITIONAL,
    PMU_FLOW_DIRECT,
    PMU_FLOW_INDIRECT,
    PMU_FLOW_RETURN,
    PMU_FLOW_FAR,
} PMUFlow;

/* Everything that a counter can filter on.  "User" is any CPL above 0. */
typedef enum PMUMode {
    PMU_MODE_KERNEL,            /* EFER.SVME is clear */
    PMU_MODE_USER,
    PMU_MODE_HOST_KERNEL,
    PMU_MODE_HOST_USER,
    PMU_MODE_GUEST_KERNEL,
    PMU_MODE_GUEST_USER,
    PMU_MODE_COUNT
} PMUMode;

static inline PMUMode x86_pmu_mode(uint32_t hflags)
{
    PMUMode kernel = hflags & HF_GUEST_MASK ? PMU_MODE_GUEST_KERNEL :
                     hflags & HF_SVME_MASK ? PMU_MODE_HOST_KERNEL :
                     PMU_MODE_KERNEL;

    return kernel + ((hflags & HF_CPL_MASK) != 0);
}

#endif
