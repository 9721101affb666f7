/* One address space for all CPUs and both rings, in which each address maps to itself. */
#pragma once

#include "lib/bits.h"

/* Loaders say how far RAM and the firmware's tables reach, before kernel_main(). */
void paging_note_ram(uint64_t end);
/* Builds the tables, with as many levels as the boot CPU is using. */
void paging_init(void);
/* Moves this CPU to them, and to the kernel's control registers. */
void paging_load(void);
uint64_t paging_root(void);
bool paging_has_five_levels(void);
