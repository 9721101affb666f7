/*
 * Faults of the Intel model. Most files here put a unit above the healthy ones, which sees each
 * access first. It alters the access or the answer, or leaves both alone with MODEL_NOT_MINE.
 */
#pragma once

#include "drivers/model/core/fault.h"
#include "drivers/model/x86_64/intel/layout.h"

struct pebs;

struct intel_fault_unit {
	struct model_unit unit;
	struct model_intel *intel;
};

static inline struct model_intel *intel_under(struct model_unit *unit)
{
	return container_of(unit, struct intel_fault_unit, unit)->intel;
}

static inline void attach_fault_unit(struct model_intel *intel, const struct model_unit_ops *ops)
{
	struct intel_fault_unit *faults = model_alloc(intel->unit.core, sizeof(*faults));

	faults->intel = intel;
	model_attach(intel->unit.core, &faults->unit, ops);
}

static inline bool has_fault(const struct model_intel *intel, const char *fault)
{
	return fault_on(intel->unit.core, fault);
}

/* Call each straight after attaching the healthy part. They do nothing on a healthy CPU. */
void model_intel_add_faults(struct model_intel *intel);
void model_intel_add_pebs_faults(struct pebs *pebs);
void model_intel_add_transaction_faults(struct model_intel *intel);
void model_intel_add_hypervisor_faults(struct model_intel *intel);

/* The parts of model_intel_add_faults(). */
void model_intel_add_counter_faults(struct model_intel *intel);
void model_intel_add_event_faults(struct model_intel *intel);
void model_intel_add_global_faults(struct model_intel *intel);
void model_intel_add_pmi_faults(struct model_intel *intel);
