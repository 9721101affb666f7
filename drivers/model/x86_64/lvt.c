/* An entry of the local vector table. Intel SDM vol. 3A, "Local Vector Table". */
#include "drivers/model/core/fault.h"
#include "drivers/model/core/irq.h"
#include "drivers/model/x86_64/platform.h"

#define LVT_VECTOR     BITS(7, 0)
#define LVT_MODE       BITS(10, 8)
#define LVT_MODE_FIXED 0
#define LVT_MODE_NMI   4
#define LVT_MASKED     BIT(16)

bool model_lvt_masked(const struct model_lvt *lvt)
{
	return lvt->entry & LVT_MASKED;
}

MODEL_FAULT(lvt_drops_nmi, "F1", "model.*.sample.nmi", "An entry in NMI mode delivers nothing");
MODEL_FAULT(lvt_drops_vector, "F1", "model.*.sample.interrupt",
	    "An entry in fixed mode delivers nothing");
MODEL_FAULT(lvt_drops_nmi_in_nmi, "F8", "model.*.sample.waits_for_handler",
	    "An NMI that is raised during the NMI handler is lost");
MODEL_FAULT(lvt_vector_fixed, "F12", "model.*.sample.lvt_target",
	    "An entry delivers the usual vector, whichever it names");
MODEL_FAULT(lvt_nmi_as_vector, "F12", "model.*.sample.lvt_target",
	    "An entry in NMI mode delivers a vector");

MODEL_FAULT(lvt_vector_as_nmi, "F3", "model.intel.sample.held",
	    "An entry in fixed mode interrupts a CPU that has interrupts masked, as an NMI");

MODEL_FAULT(
	all_nmis_lost, "F1",
	"model.ibs.race.racy_protocols,model.ibs.race.sweep_one_unit,model.ibs.race.sweep_both_units,model.ibs.race.sweep_core_nmi,model.ibs.race.sweep_foreign_nmi,model.ibs.race.protocol_a,model.ibs.race.protocol_b,model.ibs.race.protocol_c,model.ibs.race.protocol_d,model.ibs.race.protocol_m",
	"No CPU gets an NMI from any entry");

static void deliver(struct model_core *core, uint64_t route)
{
	uint64_t mode = field_get(LVT_MODE, route), vector = field_get(LVT_VECTOR, route);

	if (mode == LVT_MODE_NMI || fault_on(core, lvt_vector_as_nmi)) {
		if (!fault_on(core, lvt_drops_nmi) && !fault_on(core, all_nmis_lost) &&
		    !(fault_on(core, lvt_drops_nmi_in_nmi) && core->host->in_nmi))
			model_interrupt(core,
					fault_on(core, lvt_nmi_as_vector) ? IRQ_PMU : IRQ_NMI);
	} else if (mode == LVT_MODE_FIXED && !fault_on(core, lvt_drops_vector)) {
		if (vector == VECTOR_PMU || fault_on(core, lvt_vector_fixed))
			model_interrupt(core, IRQ_PMU);
		else if (vector == VECTOR_PMU_SECOND)
			model_interrupt(core, IRQ_PMU_SECOND);
	}
}

MODEL_FAULT(lvt_mask_ignored, "F3", "model.*.sample.masked",
	    "A masked entry delivers all the same");
MODEL_FAULT(lvt_mask_ignored_for_nmi, "F3", "model.*.sample.masked_nmi",
	    "A masked entry in NMI mode delivers all the same");
MODEL_FAULT(lvt_never_masks_itself, "F4", "model.intel.sample.lvt_mask",
	    "Intel's LVTPC does not mask itself");
MODEL_FAULT(lvt_masks_for_vector_only, "F4", "model.intel.sample.lvt_mask",
	    "Intel's LVTPC does not mask itself for an NMI");
MODEL_FAULT(lvt_always_masks_itself, "F4", "model.amd.sample.lvt_mask", "AMD's LVTPC masks itself");

static void signalled(struct model_core *core, void *argument)
{
	struct model_lvt *lvt = argument;
	bool is_nmi = field_get(LVT_MODE, lvt->route) == LVT_MODE_NMI;

	if (model_lvt_masked(lvt) && !fault_on(core, lvt_mask_ignored) &&
	    !(fault_on(core, lvt_mask_ignored_for_nmi) && is_nmi)) {
		lvt->missed = true;
		return;
	}
	if (lvt->masks_itself ? !fault_on(core, lvt_never_masks_itself) &&
					!(fault_on(core, lvt_masks_for_vector_only) && is_nmi)
			      : fault_on(core, lvt_always_masks_itself))
		lvt->entry |= LVT_MASKED;
	deliver(core, lvt->route);
}

void model_lvt_raise(struct model_x86 *x86, struct model_lvt *lvt)
{
	model_after(x86->unit.core, model_latency(x86->unit.core), signalled, lvt);
}

MODEL_FAULT(lvt_unmask_replays, "F3", "model.*.sample.masked_nmi",
	    "Unmasking an entry delivers what came while it was masked");
MODEL_FAULT(lvt_stray_nmi, "F9", "model.*.sample.foreign_nmi",
	    "One write in 20 to an entry in NMI mode is followed by an NMI");
MODEL_FAULT(lvt_route_needs_mask, "F12", "model.*.sample.lvt_target",
	    "An entry takes a new vector or mode only while masked");

void model_lvt_write(struct model_x86 *x86, struct model_lvt *lvt, uint64_t value)
{
	struct model_core *core = x86->unit.core;
	/* Long enough for the handler that writes the entry to have ended. */
	const uint64_t stray_delay = 200;

	if (model_lvt_masked(lvt) || (value & LVT_MASKED) || !fault_on(core, lvt_route_needs_mask))
		lvt->route = value & (LVT_VECTOR | LVT_MODE);
	lvt->entry = value & (LVT_VECTOR | LVT_MODE | LVT_MASKED);
	if (model_lvt_masked(lvt))
		return;
	if (fault_on(core, lvt_unmask_replays) && lvt->missed)
		model_lvt_raise(x86, lvt);
	lvt->missed = false;
	if (fault_on(core, lvt_stray_nmi) && field_get(LVT_MODE, value) == LVT_MODE_NMI &&
	    fault_rarely(core, 20))
		model_after(core, stray_delay, signalled, lvt);
}

void model_lvt_reset(struct model_lvt *lvt)
{
	lvt->entry = LVT_MASKED;
}
