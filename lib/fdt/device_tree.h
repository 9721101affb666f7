/* The machine as a flattened device tree describes it. Nothing here touches the hardware. */
#pragma once

#include "lib/topology.h"

/* Returns 0 unless `tree` is well formed. Check this before any other call here. */
size_t device_tree_size(const void *tree);
/* Fills in the free memory, the command line, a framebuffer, and the initrd as the options file. */
void device_tree_read_boot(struct boot_info *boot, const void *tree);
/* Takes the regions of /reserved-memory, in whole pages, out of the free memory. */
void device_tree_reserve_memory(struct boot_info *boot, const void *tree);
/* Returns NULL, or what is missing. Whatever else the tree holds is filled in either way. */
const char *device_tree_describe(struct machine *info, const void *tree);
/* Sets places[n] for each CPU n in the cpu-map. The core that it sets is never 0. */
void device_tree_place_cpus(const struct machine *info, const void *tree, struct cpu_place *places);
