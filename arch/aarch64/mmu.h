/* One set of page tables, one to one, for every CPU and exception level. */
#pragma once

#include "lib/bits.h"

/* One level's translation registers. translation.S and start.S depend on this layout. */
struct translation {
	uint64_t mair, tcr, ttbr0, sctlr;
	uint64_t hcr; /* at EL2 only */
};

/* Both are cleaned from the cache, since CPUs read them while the MMU is off. */
extern struct translation kernel_translation, el1_translation;

/* Creates the page tables, and maps the kernel's image. */
void mmu_init(void);
/* Boot CPU only. A page that is mapped already stays as it is. NULL if it cannot be mapped. */
const void *mmu_map_memory(uint64_t base, size_t size);
void mmu_enable(void);

void translation_save(struct translation *translation);
/* Loads the calling level's registers, with the MMU off in between. It uses no stack. */
void translation_load(const struct translation *translation);
/* Writes the range back to the point of coherency, and drops it from the caches. */
void cache_flush(const volatile void *start, size_t size);
