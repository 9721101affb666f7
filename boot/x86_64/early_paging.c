#include "boot/x86_64/early_paging.h"

#include "arch/x86_64/instructions.h"
#include "arch/x86_64/layout.h"

#define ENTRY_TABLE	BITS(1, 0) /* present and writable */
#define ENTRY_LARGE	(ENTRY_TABLE | BIT(7))
#define TABLE_BITS	9
#define TABLE_ENTRIES	512
#define LARGE_PAGE_BITS 21
#define ADDRESS_LIMIT	BIT(46)

/* Seven for the low 4 GiB, and the rest for the kernel and what the loader put elsewhere. */
static _Alignas(PAGE_SIZE) uint64_t tables[20][TABLE_ENTRIES];
static unsigned int tables_used = 1, top_bits;

static bool map_large_page(uint64_t address)
{
	uint64_t *table = tables[0];

	for (unsigned int bits = top_bits; bits > LARGE_PAGE_BITS; bits -= TABLE_BITS) {
		uint64_t *entry = &table[(address >> bits) % TABLE_ENTRIES];

		if (!*entry && tables_used == ARRAY_SIZE(tables))
			return false;
		if (!*entry)
			*entry = (uintptr_t)tables[tables_used++] | ENTRY_TABLE;
		table = (uint64_t *)(uintptr_t)(*entry & ~low_bits(12));
	}
	table[(address >> LARGE_PAGE_BITS) % TABLE_ENTRIES] = address | ENTRY_LARGE;
	return true;
}

bool early_paging_map(uint64_t address, uint64_t size)
{
	if (address >= ADDRESS_LIMIT || size > ADDRESS_LIMIT - address)
		return false;
	for (uint64_t at = address & ~low_bits(LARGE_PAGE_BITS); at < address + size;
	     at += BIT(LARGE_PAGE_BITS))
		if (!map_large_page(at))
			return false;
	return true;
}

void early_paging_load(struct memory_range kernel)
{
	top_bits = cr4_read() & CR4_LA57 ? 48 : 39;
	early_paging_map(0, BIT(32));
	early_paging_map(kernel.base, kernel.size);
	cr3_write((uintptr_t)tables[0]);
}
