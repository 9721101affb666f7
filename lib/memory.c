#include "lib/memory.h"

#include <string.h>

#include "lib/fatal.h"

#define CACHE_LINE 64

static struct boot_info *source;
static const struct machine *layout;
static size_t used;

void memory_init(struct boot_info *boot, const struct machine *info)
{
	source = boot;
	layout = info;
	used = 0;
	/* Address 0 would look like a failed allocation. */
	boot_reserve_memory(boot, 0, PAGE_SIZE);
}

/* The part of free range n that lies between `floor` and `ceiling`. It may be empty. */
static struct memory_range free_between(unsigned int n, uint64_t floor, uint64_t ceiling)
{
	const struct memory_range *range = &source->memory[n];
	uint64_t start = MAX(range->base, floor), end = MIN(range->base + range->size, ceiling);

	return (struct memory_range){ start, start < end ? end - start : 0 };
}

/* The lowest free address that fits between `floor` and `ceiling`; UINT64_MAX if none does. */
static uint64_t lowest_fit(uint64_t floor, uint64_t ceiling, size_t size, size_t align)
{
	uint64_t best = UINT64_MAX;

	for (unsigned int i = 0; i < source->memory_ranges; i++) {
		struct memory_range range = free_between(i, floor, ceiling);
		uint64_t padding = -range.base & (align - 1);

		if (padding < range.size && size <= range.size - padding)
			best = MIN(best, range.base + padding);
	}
	return best;
}

void *memory_try_alloc(size_t size, size_t align, uint32_t domain)
{
	uint64_t address = UINT64_MAX;

	align = MAX(align, CACHE_LINE);
	if (size > SIZE_MAX / 2)
		return NULL;
	size = ALIGN_UP(MAX(size, 1), CACHE_LINE);
	for (unsigned int i = 0; i < layout->domain_range_count; i++) {
		const struct domain_range *range = &layout->domain_range[i];

		if (range->domain == domain)
			address = MIN(address, lowest_fit(range->base, range->base + range->size,
							  size, align));
	}
	if (address == UINT64_MAX)
		address = lowest_fit(0, UINT64_MAX, size, align);
	if (!address || address == UINT64_MAX)
		return NULL;
	boot_reserve_memory(source, address, size);
	used += size;
	return memset((void *)(uintptr_t)address, 0, size);
}

void *memory_alloc(size_t size, size_t align, uint32_t domain)
{
	void *memory = memory_try_alloc(size, align, domain);

	if (!memory)
		fatal("out of memory: give the machine more, or start fewer CPUs with cpus=");
	return memory;
}

uint32_t memory_domain_of(const void *address)
{
	for (unsigned int i = 0; i < layout->domain_range_count; i++) {
		const struct domain_range *range = &layout->domain_range[i];

		if ((uintptr_t)address - range->base < range->size)
			return range->domain;
	}
	return ANY_DOMAIN;
}

uint64_t memory_domain_room(uint32_t domain)
{
	uint64_t room = 0;

	for (unsigned int i = 0; i < layout->domain_range_count; i++) {
		const struct domain_range *own = &layout->domain_range[i];

		for (unsigned int j = 0; own->domain == domain && j < source->memory_ranges; j++)
			room = MAX(room, free_between(j, own->base, own->base + own->size).size);
	}
	return room;
}

size_t memory_used(void)
{
	return used;
}
