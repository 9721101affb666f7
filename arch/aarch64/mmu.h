/* One set of page tables, one to one, for every CPU and exception level. */
#pragma once

#include "lib/bits.h"

/* The registers of one level's address translation. start.S knows the order. */
struct translation {
	uint64_t mair, tcr, ttbr0, sctlr;
	uint64_t hcr; /* at EL2 only */
};

/* Both are in memory, not only in the cache, for CPUs that start with the MMU off. */
extern struct translation kernel_translation, el1_translation;

/* Starts the tables, with the kernel's image in them. */
void mmu_init(void);
/* Boot CPU only. A page that is mapped already stays as it is. NULL if it cannot be mapped. */
const void *mmu_map_memory(uint64_t base, size_t size);
void mmu_enable(void);

void translation_save(struct translation *translation);
/* Of the calling level, with the MMU off in between. It uses no stack. */
void translation_load(const struct translation *translation);
/* Writes the range back to the point of coherency, and drops it from the caches. */
void cache_flush(const volatile void *start, size_t size);
