/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: profiles, creation, reset and migration.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "internal.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "sysemu/cpu-timers.h"
#include "sysemu/reset.h"
#include "sysemu/tcg.h"

#define MAX_SKID 1000000

/* Migration identifies a profile by its position, so add new ones last. */
static const PMUProfile profiles[] = {
    { "intel-v1", &pmu_intel, 1, .general = 2, .width = 40, .min_level = 0xa },
    { "intel-v2", &pmu_intel, 2, .general = 2, .fixed = 3, .width = 40,
      .min_level = 0xa },
    { "intel-v3", &pmu_intel, 3, .general = 4, .fixed = 3, .width = 48,
      .min_level = 0xa },
    { "intel-v4", &pmu_intel, 4, .general = 4, .fixed = 3, .width = 48,
      .min_level = 0xa },
    { "intel-v5", &pmu_intel, 5, .general = 8, .fixed = 4, .width = 48,
      .min_level = 0xa },
    { "amd-k8", &pmu_amd, PMU_AMD_LEGACY, .general = 4, .width = 48 },
    { "amd-core", &pmu_amd, PMU_AMD_CORE, .general = 6, .width = 48,
      .ibs = true, .ibs_lvt = 0, .min_xlevel = 0x8000001b },
    { "amd-v2", &pmu_amd, PMU_AMD_V2, .general = 6, .width = 48,
      .ibs = true, .ibs_lvt = 1, .min_xlevel = 0x80000022 },
    { "knc", &pmu_knc, .general = 2, .width = 40 },
};

static void pmu_reset(void *opaque)
{
    X86PMU *p = opaque;

    memset(&p->s, 0, sizeof(p->s));
    if (p->profile->vendor->resets_enabled) {
        p->s.global_control = BIT_ULL(p->general) - 1;
    }
    p->s.random = p->cpu->pmu_seed ^ (uint64_t)p->cpu->apic_id << 48;
    pmu_ibs_reset_apic(p);
    pmu_reprogram(p);
    pmu_update_hflags(p);
}

static int pmu_pre_save(void *opaque)
{
    X86PMU *p = opaque;

    p->s.data_address = p->cpu->env.pmu_data_address;
    return 0;
}

static int pmu_post_load(void *opaque, int version_id)
{
    X86PMU *p = opaque;

    if (FIELD_EX32(p->s.insn, PMU_INSN, MODE) >= PMU_MODE_COUNT) {
        return -EINVAL;
    }
    p->cpu->env.pmu_data_address = p->s.data_address;
    pmu_reprogram(p);
    pmu_update_hflags(p);
    return 0;
}

static const VMStateDescription vmstate_counter = {
    .name = "x86-pmu/counter",
    .fields = (VMStateField[]) {
        VMSTATE_UINT64(value, PMUCounter),
        VMSTATE_UINT64(select, PMUCounter),
        VMSTATE_UINT32(level, PMUCounter),
        VMSTATE_BOOL(held, PMUCounter),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_ibs = {
    .name = "x86-pmu/ibs",
    .fields = (VMStateField[]) {
        VMSTATE_UINT64(fetch_control, PMUIbs),
        VMSTATE_UINT64(fetch_linear, PMUIbs),
        VMSTATE_UINT64(fetch_physical, PMUIbs),
        VMSTATE_UINT64(op_control, PMUIbs),
        VMSTATE_UINT64(op_rip, PMUIbs),
        VMSTATE_UINT64(op_data, PMUIbs),
        VMSTATE_UINT64(op_data2, PMUIbs),
        VMSTATE_UINT64(op_data3, PMUIbs),
        VMSTATE_UINT64(data_linear, PMUIbs),
        VMSTATE_UINT64(data_physical, PMUIbs),
        VMSTATE_UINT64(branch_target, PMUIbs),
        VMSTATE_UINT32(fetch_count, PMUIbs),
        VMSTATE_UINT32(op_count, PMUIbs),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_pipeline = {
    .name = "x86-pmu/pipeline",
    .fields = (VMStateField[]) {
        VMSTATE_UINT32(slots, PMUPipeline),
        VMSTATE_UINT32(ref_phase, PMUPipeline),
        VMSTATE_UINT64(last_tsc, PMUPipeline),
        VMSTATE_UINT64(fetch_block, PMUPipeline),
        VMSTATE_UINT32(last_miss, PMUPipeline),
        VMSTATE_UINT32_ARRAY(l1, PMUPipeline, PMU_L1_LINES),
        VMSTATE_UINT32_ARRAY(llc, PMUPipeline, PMU_LLC_LINES),
        VMSTATE_UINT8_ARRAY(direction, PMUPipeline, PMU_PREDICTORS),
        VMSTATE_UINT32_ARRAY(target, PMUPipeline, PMU_PREDICTORS),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_pmu = {
    .name = "x86-pmu",
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = pmu_pre_save,
    .post_load = pmu_post_load,
    .fields = (VMStateField[]) {
        VMSTATE_UINT32_EQUAL(profile_id, X86PMU, "x-pmu differs"),
        VMSTATE_UINT32_EQUAL(general, X86PMU, "x-pmu-counters differs"),
        VMSTATE_STRUCT_ARRAY(s.counter, X86PMU, PMU_COUNTERS, 0,
                             vmstate_counter, PMUCounter),
        VMSTATE_UINT64(s.global_control, X86PMU),
        VMSTATE_UINT64(s.global_status, X86PMU),
        VMSTATE_UINT64(s.fixed_control, X86PMU),
        VMSTATE_UINT64(s.debug_control, X86PMU),
        VMSTATE_STRUCT(s.ibs, X86PMU, 0, vmstate_ibs, PMUIbs),
        VMSTATE_UINT32_ARRAY(s.extended_lvt, X86PMU, PMU_EXTENDED_LVTS),
        VMSTATE_UINT64(s.rip, X86PMU),
        VMSTATE_UINT32(s.insn, X86PMU),
        VMSTATE_UINT64(s.data_address, X86PMU),
        VMSTATE_UINT32(s.in_flight, X86PMU),
        VMSTATE_UINT32_ARRAY(s.delay, X86PMU, PMU_LINE_COUNT),
        VMSTATE_UINT64(s.random, X86PMU),
        VMSTATE_STRUCT(s.pipeline, X86PMU, 0, vmstate_pipeline, PMUPipeline),
        VMSTATE_END_OF_LIST()
    }
};

static const PMUProfile *find_profile(const char *name, Error **errp)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (unsigned i = 0; i < ARRAY_SIZE(profiles); i++) {
        if (!strcmp(profiles[i].name, name)) {
            return &profiles[i];
        }
        g_string_append_printf(names, " %s", profiles[i].name);
    }
    error_setg(errp, "unknown x-pmu '%s'; choose from:%s", name, names->str);
    return NULL;
}

static bool check_options(X86CPU *cpu, const PMUProfile *profile, Error **errp)
{
    CPUX86State *env = &cpu->env;
    char vendor[CPUID_VENDOR_SZ + 1];

    x86_cpu_vendor_words2str(vendor, env->cpuid_vendor1, env->cpuid_vendor2,
                             env->cpuid_vendor3);
    if (!tcg_enabled() || !(env->features[FEAT_1_EDX] & CPUID_APIC)) {
        error_setg(errp, "x-pmu needs TCG and a CPU with a local APIC");
    } else if (strcmp(vendor, profile->vendor->cpuid_name)) {
        error_setg(errp, "x-pmu=%s needs a CPU with vendor=%s", profile->name,
                   profile->vendor->cpuid_name);
    } else if (cpu->pmu_counters && profile->vendor != &pmu_intel) {
        error_setg(errp, "x-pmu-counters is only for the intel profiles");
    } else if (cpu->pmu_counters > PMU_MAX_GENERAL) {
        error_setg(errp, "x-pmu-counters can be at most %d", PMU_MAX_GENERAL);
    } else if (cpu->pmu_skid > MAX_SKID || cpu->pmu_jitter > MAX_SKID) {
        error_setg(errp, "x-pmu-skid and x-pmu-jitter can be at most %d",
                   MAX_SKID);
    } else if (cpu->pmu_ref_tsc && icount_enabled()) {
        error_setg(errp, "x-pmu-ref-tsc does not work with -icount");
    } else {
        return true;
    }
    return false;
}

void x86_pmu_realize(X86CPU *cpu, Error **errp)
{
    CPUX86State *env = &cpu->env;
    const PMUProfile *profile;
    X86PMU *p;

    if (!cpu->pmu_profile) {
        return;
    }
    profile = find_profile(cpu->pmu_profile, errp);
    if (!profile || !check_options(cpu, profile, errp)) {
        return;
    }

    p = g_new0(X86PMU, 1);
    p->cpu = cpu;
    p->profile = profile;
    p->profile_id = profile - profiles;
    p->general = cpu->pmu_counters ? cpu->pmu_counters : profile->general;
    p->counter_mask = MAKE_64BIT_MASK(0, profile->width);

    env->pmu = p;
    env->cpuid_level = MAX(env->cpuid_level, profile->min_level);
    env->cpuid_xlevel = MAX(env->cpuid_xlevel, profile->min_xlevel);

    pmu_reset(p);
    qemu_register_reset(pmu_reset, p);
    vmstate_register(NULL, cpu->apic_id, &vmstate_pmu, p);
}

void x86_pmu_unrealize(X86CPU *cpu)
{
    X86PMU *p = cpu->env.pmu;

    if (p) {
        vmstate_unregister(NULL, &vmstate_pmu, p);
        qemu_unregister_reset(pmu_reset, p);
        cpu->env.pmu = NULL;
        g_free(p);
    }
}
