/* Intel SDM vol. 3A, "4-Level Paging and 5-Level Paging" and "Page Attribute Table". */
#include "arch/x86_64/paging.h"

#include "arch/cpu.h"
#include "arch/x86_64/instructions.h"
#include "arch/x86_64/layout.h"
#include "lib/firmware_bytes.h"
#include "lib/memory.h"

#define PAGE_PRESENT BIT(0)
/* Writable, open to ring 3, and already accessed and dirty, so that no walk has to write. */
#define PAGE_TABLE	     (PAGE_PRESENT | BIT(1) | BIT(2) | BIT(5))
#define PAGE_RAM	     (PAGE_TABLE | BIT(6))
#define PAGE_WRITE_COMBINING BIT(3)
#define PAGE_UNCACHED	     BITS(4, 3)
#define PAGE_LARGE	     BIT(7)
#define PAGE_ADDRESS	     BITS(51, 12)
#define TABLE_ENTRIES	     512

/* As at reset, but with write-combining in entry 1. */
#define PAT_KERNEL	   UINT64_C(0x0007040600070106)
#define FEATURE_GIB_PAGES  BIT(26) /* CPUID 0x80000001, EDX */
#define LEAF_ADDRESS_SIZES 0x80000008
#define PHYSICAL_WIDTH	   BITS(7, 0)
#define LOW_MEMORY_END	   BIT(32)

enum { LEVEL_4K, LEVEL_2M, LEVEL_1G };

static uint64_t *root;
static uint64_t ram_end;
static bool five_levels;

static uint64_t entry_size(unsigned int level)
{
	return (uint64_t)PAGE_SIZE << (9 * level);
}

static uint64_t leaf(uint64_t address, unsigned int level, uint64_t flags)
{
	return address | flags | (level == LEVEL_4K ? 0 : PAGE_LARGE);
}

/* The table under an entry of `level`. A large page is split, and keeps its meaning. */
static uint64_t *table_under(uint64_t *entry, unsigned int level)
{
	if (!(*entry & PAGE_PRESENT) || (*entry & PAGE_LARGE)) {
		uint64_t *table = memory_alloc(PAGE_SIZE, PAGE_SIZE, ANY_DOMAIN);

		for (size_t n = 0; (*entry & PAGE_PRESENT) && n < TABLE_ENTRIES; n++)
			table[n] = leaf((*entry & PAGE_ADDRESS) + n * entry_size(level - 1),
					level - 1, *entry & ~(PAGE_ADDRESS | PAGE_LARGE));
		*(volatile uint64_t *)entry = (uintptr_t)table | PAGE_TABLE;
	}
	return (uint64_t *)(uintptr_t)(*entry & PAGE_ADDRESS);
}

static void map(uint64_t address, uint64_t end, uint64_t flags, unsigned int largest)
{
	while (address < end) {
		unsigned int level = five_levels ? 4 : 3;
		uint64_t *entry = &root[address / entry_size(level) % TABLE_ENTRIES];

		while (level > LEVEL_4K && (level > largest || address % entry_size(level) ||
					    end - address < entry_size(level))) {
			uint64_t *table = table_under(entry, level--);

			entry = &table[address / entry_size(level) % TABLE_ENTRIES];
		}
		*entry = leaf(address, level, flags);
		address += entry_size(level);
	}
}

void paging_note_ram(uint64_t end)
{
	ram_end = MAX(ram_end, end);
}

/* A firmware table may lie above all RAM, or its address may be nonsense. */
static const void *map_table(uint64_t address, size_t size)
{
	uint64_t width = cpuid(LEAF_ADDRESS_SIZES, 0).eax & PHYSICAL_WIDTH;
	uint64_t limit = BIT(MIN(width, 46));

	if (address < PAGE_SIZE || address >= limit || size > limit - address)
		return NULL;
	if (address + size > MAX(ram_end, LOW_MEMORY_END))
		map(address - address % PAGE_SIZE, ALIGN_UP(address + size, PAGE_SIZE), PAGE_RAM,
		    LEVEL_2M);
	return (const void *)(uintptr_t)address;
}

void paging_init(void)
{
	bool gib_pages = cpuid_if_present(0x80000001, 0).edx & FEATURE_GIB_PAGES;

	firmware_set_mapper(map_table);
	five_levels = cr4_read() & CR4_LA57;
	root = memory_alloc(PAGE_SIZE, PAGE_SIZE, ANY_DOMAIN);
	/* Page 0 stays out, to catch null pointers. The MTRRs keep devices uncached. */
	map(PAGE_SIZE, LOW_MEMORY_END, PAGE_RAM, LEVEL_2M);
	map(LOW_MEMORY_END, ALIGN_UP(ram_end, entry_size(LEVEL_1G)), PAGE_RAM,
	    gib_pages ? LEVEL_1G : LEVEL_2M);
}

void paging_load(void)
{
	/* CR4 first: SMEP would refuse the next fetch, since all our pages are open to ring 3. */
	cr4_write(CR4_KERNEL | (five_levels ? CR4_LA57 : 0));
	msr_write(MSR_PAT, PAT_KERNEL);
	cr3_write(paging_root());
	cr0_write(CR0_KERNEL);
}

uint64_t paging_root(void)
{
	return (uintptr_t)root;
}

bool paging_has_five_levels(void)
{
	return five_levels;
}

volatile void *device_map(uint64_t base, uint64_t size, enum mapping mapping)
{
	map(base - base % PAGE_SIZE, ALIGN_UP(base + size, PAGE_SIZE),
	    PAGE_RAM | (mapping == MAP_DEVICE ? PAGE_UNCACHED : PAGE_WRITE_COMBINING), LEVEL_2M);
	cr3_write(paging_root());
	return (volatile void *)(uintptr_t)base;
}
