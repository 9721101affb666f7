/* Configuration space on bus 0, through the I/O ports. */
#pragma once

#include "arch/pmu_io.h"

/* `index` is that of PCI_CONFIG(). TRAP_UNDEFINED for an offset that the ports cannot reach. */
enum trap pci_access(uint64_t index, uint64_t *value, bool write);
