/* Faults of the CPU around any x86 PMU: in privilege checks, RDPMC, CPUID and the LVT entries. */
#include "drivers/model/core/fault.h"
#include "drivers/model/core/irq.h"
#include "drivers/model/x86_64/platform.h"

#define RDPMC_FIXED	  BIT(30)
#define RDPMC_FAST	  BIT(31)
#define INTEL_PERFMON_ID  CPUID_EAX(0xa)
#define INTEL_ONE_COUNTER BIT(8)

/* An entry in fixed mode with this vector delivers nothing. */
#define NO_VECTOR 0
/* Instructions: long enough for the handler that writes the entry to have ended. */
#define STRAY_NMI_DELAY 200

struct lvt_history {
	uint32_t route; /* the vector and mode in force */
	bool missed;	/* the entry was signalled while it was masked */
};

/* A unit directly above the platform, so it sees only the accesses that no PMU has claimed. */
struct platform_faults {
	struct model_unit unit;
	struct model_x86 *x86;
	struct lvt_history lvtpc, extended_lvt[MODEL_EXTENDED_LVTS];
	bool pce_was_set;
};

static const struct model_unit_ops faulty_ops;

static struct platform_faults *faults_of(struct model_core *core)
{
	return container_of(model_find_unit(core, &faulty_ops), struct platform_faults, unit);
}

static struct lvt_history *history_of(struct platform_faults *faults, const struct model_lvt *lvt)
{
	return lvt == &faults->x86->lvtpc ? &faults->lvtpc
					  : &faults->extended_lvt[lvt - faults->x86->extended_lvt];
}

MODEL_FAULT(user_rdpmc_always_allowed, "H3", "model.*.privilege.user_read",
	    "User mode may use RDPMC with CR4.PCE clear");
MODEL_FAULT(user_rdpmc_never_allowed, "H3", "model.*.privilege.user_read",
	    "User mode may not use RDPMC with CR4.PCE set");
MODEL_FAULT(user_rdpmc_stays_allowed, "H3", "model.*.privilege.user_read",
	    "Once CR4.PCE has been set, user mode may use RDPMC even after it is cleared");
MODEL_FAULT(user_rdpmc_of_fixed_allowed, "H3", "model.*.privilege.user_read",
	    "User mode may always read the fixed counters");
MODEL_FAULT(user_msr_allowed, "H3", "model.*.privilege.user_msrs",
	    "With CR4.PCE set, user mode may read and write the PMU's MSRs");

static bool allows(struct model_x86 *x86, reg_t reg)
{
	struct model_core *core = x86->unit.core;
	bool is_rdpmc = field_get(REG_SPACE, reg) == SPACE_RDPMC;

	if (model_x86_has_privilege(x86, reg))
		return !(fault_on(core, user_rdpmc_never_allowed) && is_rdpmc &&
			 core->access_level != LEVEL_KERNEL);
	if (!is_rdpmc)
		return fault_on(core, user_msr_allowed) && (x86->cr4 & CR4_PCE);
	return fault_on(core, user_rdpmc_always_allowed) ||
	       (fault_on(core, user_rdpmc_stays_allowed) && faults_of(core)->pce_was_set) ||
	       (fault_on(core, user_rdpmc_of_fixed_allowed) && (reg & RDPMC_FIXED));
}

MODEL_FAULT(lvt_drops_nmi, "F1", "model.*.sample.nmi", "An LVT entry in NMI mode delivers nothing");
MODEL_FAULT(lvt_drops_vector, "F1", "model.*.sample.interrupt",
	    "An LVT entry in fixed mode delivers nothing");
MODEL_FAULT(lvt_drops_nmi_in_nmi, "F8", "model.*.sample.waits_for_handler",
	    "An NMI that is raised during the NMI handler is lost");
MODEL_FAULT(lvt_vector_fixed, "F12", "model.*.sample.lvt_target",
	    "An LVT entry delivers the usual PMU vector, whichever vector it holds");
MODEL_FAULT(lvt_nmi_as_vector, "F12", "model.*.sample.nmi,model.*.sample.lvt_target",
	    "An LVT entry in NMI mode delivers a vector instead");
MODEL_FAULT(lvt_vector_as_nmi, "F3", "model.intel.sample.held",
	    "An LVT entry in fixed mode delivers an NMI, even while interrupts are disabled");
MODEL_FAULT(
	all_nmis_lost, "F1",
	"model.ibs.sample.nmi_arrives,model.ibs.race.racy_protocols,model.ibs.race.sweep_one_unit,model.ibs.race.sweep_both_units,model.ibs.race.sweep_core_nmi,model.ibs.race.sweep_foreign_nmi,model.ibs.race.protocol_a,model.ibs.race.protocol_b,model.ibs.race.protocol_c,model.ibs.race.protocol_d,model.ibs.race.protocol_m",
	"No CPU gets an NMI from any LVT entry");

/* The vector and mode that are delivered in place of `route`. */
static uint32_t misroute(const struct model_core *core, uint32_t route)
{
	uint64_t mode = field_get(LVT_MODE, route);

	if (fault_on(core, lvt_vector_as_nmi))
		return field_put(LVT_MODE, LVT_MODE_NMI);
	if (mode == LVT_MODE_NMI) {
		if (fault_on(core, lvt_drops_nmi) || fault_on(core, all_nmis_lost) ||
		    (fault_on(core, lvt_drops_nmi_in_nmi) && core->irq->in_nmi))
			return NO_VECTOR;
		if (fault_on(core, lvt_nmi_as_vector))
			return VECTOR_PMU;
	} else if (mode == LVT_MODE_FIXED) {
		if (fault_on(core, lvt_drops_vector))
			return NO_VECTOR;
		if (fault_on(core, lvt_vector_fixed))
			return VECTOR_PMU;
	}
	return route;
}

MODEL_FAULT(lvt_mask_ignored, "F3", "model.*.sample.masked", "A masked LVT entry still delivers");
MODEL_FAULT(lvt_mask_ignored_for_nmi, "F3", "model.*.sample.masked_nmi",
	    "A masked LVT entry in NMI mode still delivers");
MODEL_FAULT(lvt_never_masks_itself, "F4", "model.intel.sample.lvt_mask",
	    "Intel's LVTPC does not mask itself on delivery");
MODEL_FAULT(lvt_masks_for_vector_only, "F4", "model.intel.sample.lvt_mask",
	    "Intel's LVTPC does not mask itself when it delivers an NMI");
MODEL_FAULT(lvt_always_masks_itself, "F4", "model.amd.sample.lvt_mask",
	    "AMD's LVTPC masks itself on delivery");

/* Runs the healthy delivery on an altered copy of the entry. */
static void deliver(struct model_core *core, void *argument)
{
	struct model_lvt *lvt = argument;
	struct lvt_history *history = history_of(faults_of(core), lvt);
	bool is_nmi = field_get(LVT_MODE, history->route) == LVT_MODE_NMI;
	struct model_lvt altered = *lvt;

	if (model_lvt_masked(lvt) && !fault_on(core, lvt_mask_ignored) &&
	    !(fault_on(core, lvt_mask_ignored_for_nmi) && is_nmi)) {
		history->missed = true;
		return;
	}
	if (fault_on(core, lvt_never_masks_itself) ||
	    (fault_on(core, lvt_masks_for_vector_only) && is_nmi))
		altered.masks_itself = false;
	if (fault_on(core, lvt_always_masks_itself))
		altered.masks_itself = true;
	altered.entry = misroute(core, history->route);
	model_lvt_deliver(core, &altered);
	lvt->entry |= altered.entry & LVT_MASKED;
}

MODEL_FAULT(lvt_unmask_replays, "F3", "model.*.sample.masked_nmi",
	    "Unmasking an LVT entry delivers an interrupt that came while it was masked");
MODEL_FAULT(lvt_stray_nmi, "F9", "model.*.sample.foreign_nmi",
	    "One write in 20 to an LVT entry in NMI mode is followed by an NMI");
MODEL_FAULT(lvt_route_needs_mask, "F12", "model.*.sample.lvt_target",
	    "A new vector or mode in an LVT entry takes effect only if the entry is masked");

static void after_lvt_write(struct platform_faults *faults, struct model_lvt *lvt, bool was_masked)
{
	struct model_core *core = faults->unit.core;
	struct lvt_history *history = history_of(faults, lvt);

	if (was_masked || model_lvt_masked(lvt) || !fault_on(core, lvt_route_needs_mask))
		history->route = lvt->entry & (LVT_VECTOR | LVT_MODE);
	if (model_lvt_masked(lvt))
		return;
	if (fault_on(core, lvt_unmask_replays) && history->missed)
		model_lvt_raise(core, lvt);
	history->missed = false;
	if (fault_on(core, lvt_stray_nmi) && field_get(LVT_MODE, lvt->entry) == LVT_MODE_NMI &&
	    fault_rarely(core, 20))
		model_after(core, STRAY_NMI_DELAY, deliver, lvt);
}

static enum model_answer faulty_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct platform_faults *faults = container_of(unit, struct platform_faults, unit);
	struct model_lvt *lvt = model_x86_lvt_at(faults->x86, reg);
	bool was_masked = lvt && model_lvt_masked(lvt);
	enum model_answer answer = model_ask_write(unit->below, reg, value);

	if (lvt && answer == MODEL_DONE)
		after_lvt_write(faults, lvt, was_masked);
	faults->pce_was_set |= (faults->x86->cr4 & CR4_PCE) != 0;
	return answer;
}

MODEL_FAULT(rdpmc_never_faults, "B7", "model.*.register.rdpmc_index",
	    "RDPMC of a counter that does not exist gives 0 instead of raising #GP");
MODEL_FAULT(rdpmc_ignores_index_bit, "B7", "model.*.register.rdpmc_index",
	    "RDPMC ignores one bit of its index");
MODEL_FAULT(rdpmc_has_fast_mode, "B7", "model.intel.register.rdpmc_fast",
	    "RDPMC accepts an index with bit 31 set");

static enum model_answer read_absent_counter(struct model_core *core, reg_t reg, uint64_t *value)
{
	uint64_t ignored = fault_on(core, rdpmc_ignores_index_bit) ? fault_bit(BITS(28, 6)) : 0;

	if (fault_on(core, rdpmc_has_fast_mode))
		ignored = RDPMC_FAST;
	if (reg & ignored)
		return model_ask_read(core->top, reg & ~ignored, value);
	return fault_on(core, rdpmc_never_faults) ? MODEL_DONE : MODEL_NOT_MINE;
}

MODEL_FAULT(cpuid_changes_with_host, "I5", "model.intel.discovery.stable",
	    "Once a workload has run, CPUID lists one counter fewer");

static enum model_answer faulty_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct model_x86 *x86 = container_of(unit, struct platform_faults, unit)->x86;
	enum model_answer answer;

	if (field_get(REG_SPACE, reg) == SPACE_RDPMC && model_x86_allows(x86, reg))
		return read_absent_counter(unit->core, reg, value);
	answer = model_ask_read(unit->below, reg, value);
	if (fault_on(unit->core, cpuid_changes_with_host) && reg == INTEL_PERFMON_ID &&
	    unit->core->jobs && *value)
		*value -= INTEL_ONE_COUNTER;
	return answer;
}

static const struct model_unit_ops faulty_ops = { .read = faulty_read, .write = faulty_write };

void model_x86_add_faults(struct model_x86 *x86)
{
	struct model_core *core = x86->unit.core;
	struct platform_faults *faults;

	if (!core->fault)
		return;
	faults = model_alloc(core, sizeof(*faults));
	faults->x86 = x86;
	model_attach(core, &faults->unit, &faulty_ops);
	x86->allows = allows;
	x86->lvtpc.deliver = deliver;
	for (unsigned int n = 0; n < MODEL_EXTENDED_LVTS; n++)
		x86->extended_lvt[n].deliver = deliver;
}
