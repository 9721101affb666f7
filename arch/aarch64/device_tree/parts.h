/* The readers that device_tree_describe() runs, in this order. */
#pragma once

#include "arch/aarch64/device_tree/node.h"

void tree_read_cpus(struct machine *info, const void *tree);
void tree_read_console(struct machine *info, const void *tree);
/* The GIC, and the lines of the timer and the PMU. */
void tree_read_interrupts(struct machine *info, const void *tree);
/* NULL if no CPU has that phandle. */
struct machine_cpu *tree_cpu_by_phandle(struct machine *info, uint32_t phandle);
