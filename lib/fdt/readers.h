/* The readers that device_tree_describe() runs, in this order. */
#pragma once

#include "lib/fdt/node.h"

void dt_read_identity(struct machine *info, const void *tree);
void dt_read_cpus(struct machine *info, const void *tree);
void dt_read_console(struct machine *info, const void *tree);
void dt_read_psci(struct machine *info, const void *tree);
/* Reads the GIC, and the interrupt lines of the timer and the PMU. */
void dt_read_gic(struct machine *info, const void *tree);
void dt_read_watchdogs(struct machine *info, const void *tree);
/* For dt_walk(), from device_tree_read_boot(): UEFI's memory map and tables, after kexec. */
void dt_read_uefi(const struct dt_node *node, void *boot);
/* NULL if no CPU has that phandle. */
struct machine_cpu *dt_cpu_by_phandle(struct machine *info, uint32_t phandle);
