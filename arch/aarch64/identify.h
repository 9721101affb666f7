#pragma once

#include "lib/topology.h"

/* What the firmware says, which wins over MPIDR_EL1. Core 0: it says nothing of that CPU. */
extern struct cpu_place firmware_places[CPU_LIMIT];
