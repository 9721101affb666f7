/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: what QEMU's CPU object calls for x-pmu-habits.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef I386_PMU_HABITS_CPU_H
#define I386_PMU_HABITS_CPU_H

#include "cpu.h"

void x86_pmu_habits_init(Object *obj);
/* After x86_pmu_realize(), and before x86_pmu_unrealize(). */
void x86_pmu_habits_realize(X86CPU *cpu, Error **errp);
void x86_pmu_habits_unrealize(X86CPU *cpu);

/* After x86_pmu_cpuid(). */
void x86_pmu_habits_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf,
                          uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
                          uint32_t *edx);

#endif
