/* What the firmware's tables say about the harts. */
#pragma once

#include "arch/riscv64/local.h"
#include "lib/harts.h"
#include "lib/topology.h"

extern struct harts firmware_harts;
extern struct cpu_place firmware_places[CPU_LIMIT];

/* Remembers the largest range of free memory, for cache_miss_loop to read. */
void harts_note_memory(const struct boot_info *boot);
/* Fills in the record of a CPU, but for its stack and entry point. */
void harts_prepare(struct cpu_local *local, unsigned int cpu, struct hart_pages *pages);
