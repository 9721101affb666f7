/* What a loader or a BIOS leaves in memory, read without trusting its addresses. */
#pragma once

#include "lib/firmware_bytes.h"

/* Physical addresses below `size` can be read at `offset` + address. */
struct physical_memory {
	uintptr_t offset;
	uint64_t size;
};

/* Absent at address 0, or unless all of it is there. */
static inline struct bytes physical(const struct physical_memory *memory, uint64_t address,
				    uint64_t size)
{
	if (!address || address > memory->size || size > memory->size - address)
		return (struct bytes){ 0 };
	return (struct bytes){ (const uint8_t *)(memory->offset + address), size };
}
