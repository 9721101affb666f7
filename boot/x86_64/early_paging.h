/*
 * Page tables for the time between a 64-bit loader's and the kernel's own. The loader's map little,
 * and lie in memory that it calls free.
 */
#pragma once

#include "lib/boot_info.h"

/* Switches to tables that map the low 4 GiB and `kernel`. */
void early_paging_load(struct memory_range kernel);
/* Returns false if the range is impossible, or if there are no tables left. */
bool early_paging_map(uint64_t address, uint64_t size);
