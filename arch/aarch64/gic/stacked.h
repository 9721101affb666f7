#pragma once

#include "lib/machine.h"

/* Unmasks the CPU's PMU line at a controller in front of the GIC, or sets its polarity there. */
void gic_open_stacked_line(const struct machine_cpu *cpu);
