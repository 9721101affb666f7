#include "boot/uefi/loader.h"

/* Enough for CPU_LIMIT CPUs. Claiming part of every range gives memory on each NUMA node. */
#define LARGEST_SHARE	 (512 * MIB)
#define SMALLEST_SHARE	 (256 * KIB)
#define LOW_PAGE_LIMIT	 0x9ffff
#define SPECIFIC_PURPOSE 0x40000

/* The kernel's allocator shrinks boot.memory, so the ranges to free are recorded here. */
static struct memory_range claimed[MEMORY_RANGE_LIMIT];
static unsigned int claimed_count;

/* Reserved memory may be the secure world's, where even a speculative read is an error. */
static bool is_ram(const EFI_MEMORY_DESCRIPTOR *range)
{
	return range->Type != EfiReservedMemoryType && range->Type != EfiMemoryMappedIO &&
	       range->Type != EfiMemoryMappedIOPortSpace && range->Type != EfiUnusableMemory;
}

/* Claims the lower half. Firmware allocates from the top, and needs memory to save the report. */
static void claim_share(struct boot_info *boot, const EFI_MEMORY_DESCRIPTOR *range)
{
	EFI_PHYSICAL_ADDRESS base = range->PhysicalStart;
	uint64_t pages = MIN(range->NumberOfPages / 2, LARGEST_SHARE / EFI_PAGE_SIZE);

	if (range->Type != EfiConventionalMemory || (range->Attribute & SPECIFIC_PURPOSE) ||
	    pages < SMALLEST_SHARE / EFI_PAGE_SIZE || claimed_count == ARRAY_SIZE(claimed))
		return;
	if (base < MIB) {
		if (base + pages * EFI_PAGE_SIZE <= 2 * MIB)
			return;
		base += MIB;
	}
	if (BS->AllocatePages(AllocateAddress, EfiLoaderData, pages, &base) != EFI_SUCCESS)
		return;
	claimed[claimed_count++] = (struct memory_range){ base, pages * EFI_PAGE_SIZE };
	boot_add_memory(boot, base, pages * EFI_PAGE_SIZE);
}

static uint64_t claim_low_page(void)
{
	EFI_PHYSICAL_ADDRESS page = LOW_PAGE_LIMIT;

	if (BS->AllocatePages(AllocateMaxAddress, EfiLoaderCode, 1, &page) != EFI_SUCCESS)
		return 0;
	return page;
}

bool uefi_memory_claim(struct handover *handover)
{
	UINTN count, key, stride;
	UINT32 version;
	char *map = (char *)LibMemoryMap(&count, &key, &stride, &version);
	struct memory_range *ram = map ? AllocatePool(count * sizeof(*ram)) : NULL;
	unsigned int ranges = 0;

	for (UINTN n = 0; ram && n < count; n++) {
		const EFI_MEMORY_DESCRIPTOR *range = (const void *)(map + n * stride);

		if (!is_ram(range))
			continue;
		if (!ranges || ram[ranges - 1].base + ram[ranges - 1].size != range->PhysicalStart)
			ram[ranges++] = (struct memory_range){ .base = range->PhysicalStart };
		ram[ranges - 1].size += range->NumberOfPages * EFI_PAGE_SIZE;
		claim_share(&handover->boot, range);
	}
	if (map)
		FreePool(map);
	handover->ram = ram;
	handover->ram_ranges = ranges;
	handover->boot.low_page = claim_low_page();
	return claimed_count;
}

void uefi_memory_release(struct handover *handover)
{
	for (unsigned int n = 0; n < claimed_count; n++)
		BS->FreePages(claimed[n].base, claimed[n].size / EFI_PAGE_SIZE);
	if (handover->boot.low_page)
		BS->FreePages(handover->boot.low_page, 1);
	if (handover->ram)
		FreePool((void *)handover->ram);
}
