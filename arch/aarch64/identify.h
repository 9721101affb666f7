#pragma once

#include "lib/topology.h"

/* Each CPU's package and core from firmware. Where `core` is 0, MPIDR_EL1 is used instead. */
extern struct cpu_place firmware_places[CPU_LIMIT];
