/*
 * Memory that is never given back. There is no lock: allocate on the boot CPU, or on a CPU for
 * which the boot CPU is waiting.
 */
#pragma once

#include "lib/boot_info.h"
#include "lib/machine.h"

#define ANY_DOMAIN UINT32_MAX

/* Keeps both pointers; the machine's domains may be filled in later. */
void memory_init(struct boot_info *boot, const struct machine *info);
/*
 * Zeroed, and aligned to `align` (a power of two) or a cache line, whichever is more. It comes
 * from `domain` if that has room, else from any, lowest address first. NULL if there is none.
 */
void *memory_try_alloc(size_t size, size_t align, uint32_t domain);
/* The same, but running out is fatal. */
void *memory_alloc(size_t size, size_t align, uint32_t domain);
/* ANY_DOMAIN where the firmware names none. */
uint32_t memory_domain_of(const void *address);
/* The size of the largest piece of a domain that is still free. */
uint64_t memory_domain_room(uint32_t domain);
size_t memory_used(void);
