/* Calls to firmware or a hypervisor: PSCI (Arm DEN 0022) and the SMCCC (DEN 0028). */
#pragma once

#include "lib/bits.h"

/* Returns NULL, or why the CPU will not start. */
const char *psci_cpu_on(uint64_t mpidr, void (*entry)(void));
/* Returns only if it failed. */
void psci_cpu_off(void);
/* Also true if the firmware cannot be asked. */
bool psci_cpu_is_off(uint64_t mpidr);
/* The hypervisor's name, or "" if none answers the UID call. */
const char *smccc_hypervisor(void);
