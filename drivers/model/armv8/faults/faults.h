/*
 * The faults of the PMUv3 model. Each file wraps the operations of the healthy file of the same
 * name. These functions put the wrappers into pmu->impl, and are called only on a faulty CPU.
 */
#pragma once

#include "drivers/model/armv8/pmuv3.h"

void pmuv3_install_access_faults(struct pmuv3 *pmu);
void pmuv3_install_counting_faults(struct pmuv3 *pmu);
void pmuv3_install_identity_faults(struct pmuv3 *pmu);
void pmuv3_install_line_faults(struct pmuv3 *pmu);
void pmuv3_install_register_faults(struct pmuv3 *pmu);
/* Gives the PMU the feature in which its fault lies, if the default one lacks it. */
void pmuv3_add_features_for_fault(struct pmuv3 *pmu);

static inline bool pmuv3_fault(const struct pmuv3 *pmu, const char *fault)
{
	return fault_on(pmu->unit.core, fault);
}
