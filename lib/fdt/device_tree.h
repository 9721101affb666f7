/* The machine as a flattened device tree describes it. Nothing here touches the hardware. */
#pragma once

#include "lib/topology.h"

/* 0 unless `tree` is a well-formed tree. The other calls take only one that is. */
size_t device_tree_size(const void *tree);
/* Free memory, the command line, a framebuffer, and an initrd as the options file. */
void device_tree_read_boot(struct boot_info *boot, const void *tree);
/* Returns NULL, or what is missing. All else has been filled in even then. */
const char *device_tree_describe(struct machine *info, const void *tree);
/* Sets places[n], with a core other than 0, for each CPU n that the cpu-map knows. */
void device_tree_place_cpus(const struct machine *info, const void *tree, struct cpu_place *places);
