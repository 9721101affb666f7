/* Bounds-checked access to the physical addresses that a loader or a BIOS gives. */
#pragma once

#include "lib/firmware_bytes.h"

/* Physical addresses below `size` can be read at `offset` + address. */
struct physical_memory {
	uintptr_t offset;
	uint64_t size;
	/* Makes a range above that readable, or returns false. May be NULL. */
	bool (*map)(uint64_t address, uint64_t size);
};

static inline bool physical_is_readable(const struct physical_memory *memory, uint64_t address,
					uint64_t size)
{
	return (address <= memory->size && size <= memory->size - address) ||
	       (memory->map && memory->map(address, size));
}

/* Returns no bytes if the address is 0, or if any part of the range cannot be read. */
static inline struct bytes physical_bytes(const struct physical_memory *memory, uint64_t address,
					  uint64_t size)
{
	if (!address || !physical_is_readable(memory, address, size))
		return (struct bytes){ 0 };
	return (struct bytes){ (const uint8_t *)(memory->offset + address), size };
}
