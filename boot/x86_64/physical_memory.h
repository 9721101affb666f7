/* Bounds-checked access to the physical addresses that a loader or a BIOS gives. */
#pragma once

#include "lib/firmware_bytes.h"

/* Physical addresses below `size` can be read at `offset` + address. */
struct physical_memory {
	uintptr_t offset;
	uint64_t size;
};

/* Returns no bytes if the address is 0, or if any part of the range cannot be read. */
static inline struct bytes physical_bytes(const struct physical_memory *memory, uint64_t address,
					  uint64_t size)
{
	if (!address || address > memory->size || size > memory->size - address)
		return (struct bytes){ 0 };
	return (struct bytes){ (const uint8_t *)(memory->offset + address), size };
}
