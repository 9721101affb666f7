/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: the x-pmu-habits property, and the state behind it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "habits.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "sysemu/reset.h"

#define PROPERTY "x-pmu-habits"

#define LATE_INTEL  "intel-v4 intel-v5"
#define ZEN         "amd-core amd-v2"

static const struct {
    const char *name;
    const char *profiles;
} habits[HABIT_COUNT] = {
    [HABIT_RETURN_RING]         = { "return-ring", LATE_INTEL " " ZEN },
    [HABIT_INTERRUPT_BRANCH]    = { "interrupt-branch", LATE_INTEL " " ZEN },
    [HABIT_FUSION]              = { "fusion", LATE_INTEL " " ZEN },
    [HABIT_SMI]                 = { "smi", LATE_INTEL " " ZEN },
    [HABIT_LATE_OVERFLOW]       = { "late-overflow", LATE_INTEL },
    [HABIT_CRYSTAL]             = { "crystal", LATE_INTEL },
    [HABIT_STICKY_REFERENCE]    = { "sticky-reference", LATE_INTEL },
    [HABIT_FAR_OVERCOUNT]       = { "far-overcount", "intel-v5" },
    [HABIT_HIDDEN_COUNTERS]     = { "hidden-counters", "intel-v5" },
    [HABIT_LEAF_23]             = { "leaf-23", "intel-v5" },
    [HABIT_FIRMWARE_COUNTERS]   = { "firmware-counters", LATE_INTEL },
    [HABIT_CONDITION_CHANGED]   = { "condition-changed", LATE_INTEL },
    [HABIT_LATE_SWITCH]         = { "late-switch", ZEN },
    [HABIT_LONG_SKID]           = { "long-skid", ZEN },
    [HABIT_LOCK_OVERCOUNT]      = { "lock-overcount", ZEN },
    [HABIT_VMRUN_BRANCH]        = { "vmrun-branch", ZEN },
    [HABIT_FREEZE_BITS]         = { "freeze-bits", "amd-v2" },
    [HABIT_KEPT_BITS]           = { "kept-bits", ZEN },
    [HABIT_UNCORE_RDPMC]        = { "uncore-rdpmc", ZEN },
    [HABIT_IBS_ABORTS]          = { "ibs-aborts", ZEN },
    [HABIT_IBS_TAG_DELAY]       = { "ibs-tag-delay", ZEN },
    [HABIT_IBS_WRONG_PATH]      = { "ibs-wrong-path", ZEN },
    [HABIT_IBS_FETCH_EDGE]      = { "ibs-fetch-edge", "amd-core" },
    [HABIT_IBS_L3_FILTER]       = { "ibs-l3-filter", "amd-v2" },
    [HABIT_BARE_DEBUG_STORE]    = { "bare-debug-store", "intel-v2" },
};

/* A stream of its own, so that a habit leaves the jitter as it was. */
uint32_t pmu_habits_random(X86PMU *p, uint32_t below)
{
    PMUHabitState *s = &p->habits->s;

    s->random = s->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return (s->random >> 32) % below;
}

/* This runs after the PMU's own reset. */
static void habits_reset(void *opaque)
{
    X86PMU *p = opaque;

    memset(&p->habits->s, 0, sizeof(p->habits->s));
    p->habits->s.random = ~p->s.random;
    pmu_habits_reset_registers(p);
    pmu_reprogram(p);
    pmu_update_hflags(p);
}

static const VMStateDescription vmstate_habits = {
    .name = "x86-pmu-habits",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (VMStateField[]) {
        VMSTATE_UINT32_EQUAL(on, PMUHabits, PROPERTY " differs"),
        VMSTATE_UINT64(s.random, PMUHabits),
        VMSTATE_UINT64(s.next_rip, PMUHabits),
        VMSTATE_UINT64_ARRAY(s.kept, PMUHabits, PMU_MAX_GENERAL),
        VMSTATE_UINT32(s.until_smi, PMUHabits),
        VMSTATE_UINT32(s.crystal_phase, PMUHabits),
        VMSTATE_UINT32(s.owed_overflows, PMUHabits),
        VMSTATE_UINT32(s.replayed, PMUHabits),
        VMSTATE_BOOL(s.fusible, PMUHabits),
        VMSTATE_BOOL(s.reference_wrapped, PMUHabits),
        VMSTATE_BOOL(s.reference_echo, PMUHabits),
        VMSTATE_UINT32(s.tag_age, PMUHabits),
        VMSTATE_UINT32(s.tag_overshoot, PMUHabits),
        VMSTATE_BOOL(s.fetch_filter, PMUHabits),
        VMSTATE_BOOL(s.op_filter, PMUHabits),
        VMSTATE_END_OF_LIST()
    }
};

static void get_names(Object *obj, Visitor *v, const char *name, void *opaque,
                      Error **errp)
{
    visit_type_str(v, name, opaque, errp);
}

static void set_names(Object *obj, Visitor *v, const char *name, void *opaque,
                      Error **errp)
{
    char **names = opaque;
    char *given;

    if (visit_type_str(v, name, &given, errp)) {
        g_free(*names);
        *names = given;
    }
}

static void release_names(Object *obj, const char *name, void *opaque)
{
    g_free(*(char **)opaque);
    g_free(opaque);
}

void x86_pmu_habits_init(Object *obj)
{
    char **names = g_new(char *, 1);

    *names = g_strdup("");
    object_property_add(obj, PROPERTY, "str", get_names, set_names,
                        release_names, names);
}

/* The set that NAME stands for on this profile; 0, with an error, for none. */
static uint32_t find_habits(const char *name, const char *profile, Error **errp)
{
    g_autoptr(GString) offered = g_string_new(NULL);
    uint32_t found = 0;

    for (PMUHabit habit = 0; habit < HABIT_COUNT; habit++) {
        if (!strstr(habits[habit].profiles, profile)) {
            continue;
        }
        g_string_append_printf(offered, " %s", habits[habit].name);
        if (!strcmp(name, "all") || !strcmp(name, habits[habit].name)) {
            found |= BIT(habit);
        }
    }
    if (!offered->len) {
        error_setg(errp, "x-pmu=%s has no habits", profile);
    } else if (!found) {
        error_setg(errp, "x-pmu=%s has no habit '%s'; choose from: all%s",
                   profile, name, offered->str);
    }
    return found;
}

void x86_pmu_habits_realize(X86CPU *cpu, Error **errp)
{
    g_autofree char *list = object_property_get_str(OBJECT(cpu), PROPERTY,
                                                    &error_abort);
    g_auto(GStrv) names = g_strsplit(list, "+", 0);
    CPUX86State *env = &cpu->env;
    X86PMU *p = env->pmu;
    uint32_t on = 0;

    if (!*names) {
        return;
    }
    if (!p) {
        error_setg(errp, PROPERTY " needs x-pmu");
        return;
    }
    for (char **name = names; *name; name++) {
        bool without = **name == '-';
        uint32_t found = find_habits(*name + without, p->profile->name, errp);

        if (!found) {
            return;
        }
        on = without ? on & ~found : on | found;
    }

    p->habits = g_new0(PMUHabits, 1);
    p->habits->on = on;
    if (pmu_has_habit(p, HABIT_LEAF_23)) {
        env->cpuid_level = MAX(env->cpuid_level, 0x23);
    }
    habits_reset(p);
    qemu_register_reset(habits_reset, p);
    vmstate_register(NULL, cpu->apic_id, &vmstate_habits, p->habits);
}

void x86_pmu_habits_unrealize(X86CPU *cpu)
{
    X86PMU *p = cpu->env.pmu;

    if (p && p->habits) {
        vmstate_unregister(NULL, &vmstate_habits, p->habits);
        qemu_unregister_reset(habits_reset, p);
        g_clear_pointer(&p->habits, g_free);
    }
}
