/* A PVH guest of Xen has no UART and no ACPI sleep state, so it asks Xen for both. */
#pragma once

#include "lib/machine.h"

/* Both do nothing unless the hypervisor is Xen. */
void xen_add_console(struct machine *info);
void xen_power_off(void);
