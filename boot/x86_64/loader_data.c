#include "boot/x86_64/loader_data.h"

#include <string.h>

#include "boot/x86_64/bios.h"
#include "lib/options.h"
#include "lib/uefi_tables.h"

/* ACPI, "System Address Map Interfaces". */
enum range_field { RANGE_BASE = 0, RANGE_SIZE = 8, RANGE_TYPE = 16 };
enum { RANGE_FREE = 1, RANGE_ACPI = 3, RANGE_ACPI_NVS = 4 };

#define ADDRESS_LIMIT BIT(46)
#define STRING_LIMIT  (16 * OPTIONS_TEXT_LIMIT) /* the kernel tells of a line that is too long */
#define LOW_PAGE_END  0x90000 /* clear of the EBDA, and of network boot ROMs below it */

struct bytes loader_part(struct bytes whole, uint64_t offset, uint64_t size)
{
	if (offset >= whole.size)
		return (struct bytes){ 0 };
	return (struct bytes){ whole.data + offset, MIN(size, whole.size - offset) };
}

void loader_reserve(const struct loader_data *data, struct bytes bytes)
{
	if (bytes.size)
		boot_reserve_memory(data->boot, (uintptr_t)bytes.data - data->memory->offset,
				    bytes.size);
}

/* Entries can overlap, so one pass adds the free ranges and a second reserves all others. */
static void read_range(struct loader_data *data, struct bytes entry, bool free_pass)
{
	uint64_t base = bytes_field(entry, RANGE_BASE, 8), size = bytes_field(entry, RANGE_SIZE, 8);
	uint64_t type = bytes_field(entry, RANGE_TYPE, 4);

	if (base >= ADDRESS_LIMIT || !size || (type == RANGE_FREE) != free_pass)
		return;
	size = MIN(size, ADDRESS_LIMIT - base);
	if (type == RANGE_FREE || type == RANGE_ACPI || type == RANGE_ACPI_NVS)
		data->ram_end = MAX(data->ram_end, base + size);
	(free_pass ? boot_add_memory : boot_reserve_memory)(data->boot, base, size);
}

void loader_read_map(struct loader_data *data, struct bytes map, uint64_t stride)
{
	for (int free_pass = 1; free_pass >= 0; free_pass--)
		for (uint64_t at = 0; at < map.size;
		     at += stride ? stride : bytes_field(map, at, 4) + 4)
			read_range(data, loader_part(map, stride ? at : at + 4, E820_ENTRY_SIZE),
				   free_pass);
}

struct bytes loader_string(const struct loader_data *data, uint64_t address)
{
	uint64_t size = 1;

	while (size < STRING_LIMIT &&
	       bytes_field(physical_bytes(data->memory, address, size), size - 1, 1))
		size++;
	return physical_bytes(data->memory, address, size);
}

void loader_read_command_line(const struct loader_data *data, struct bytes text)
{
	const uint8_t *end = text.size ? memchr(text.data, 0, text.size) : NULL;

	if (!end) {
		data->boot->error = "the loader's command line has no end";
		return;
	}
	data->boot->command_line = (const char *)text.data;
	loader_reserve(data, loader_part(text, 0, (uint64_t)(end - text.data) + 1));
}

void loader_read_file(const struct loader_data *data, uint64_t start, uint64_t size,
		      struct bytes name)
{
	bool named = name.size && *name.data && memchr(name.data, 0, name.size);

	if (!physical_is_readable(data->memory, start, size)) {
		data->boot->error = "the loader's module or initrd lies outside memory";
		return;
	}
	boot_add_file(data->boot, named ? (const char *)name.data : "initrd",
		      (const void *)(data->memory->offset + start), size);
	boot_reserve_memory(data->boot, start, size);
}

void loader_read_efi_tables(struct loader_data *data, uint64_t system_table, uint64_t tables)
{
	struct memory_range list = uefi_configuration_table(
		physical_bytes(data->memory, system_table, UEFI_SYSTEM_TABLE_SIZE));
	struct uefi_tables found = uefi_tables_find(
		physical_bytes(data->memory, tables ? tables : list.base, list.size));
	struct boot_info *boot = data->boot;

	data->under_efi = true;
	if (!boot->smbios)
		boot->smbios = physical_bytes(data->memory, found.smbios, 1).data;
	if (!boot->acpi_rsdp)
		boot->acpi_rsdp = physical_bytes(data->memory, found.acpi_rsdp, 1).data;
}

static void claim_low_page(struct boot_info *boot)
{
	for (unsigned int n = 0; n < boot->memory_ranges && !boot->low_page; n++) {
		const struct memory_range *range = &boot->memory[n];
		uint64_t page = ALIGN_UP(MAX(range->base, 1), PAGE_SIZE);

		if (page + PAGE_SIZE <= MIN(range->base + range->size, LOW_PAGE_END))
			boot->low_page = page;
	}
	boot_reserve_memory(boot, 0, MIB);
}

void loader_finish(const struct loader_data *data, struct memory_range kernel)
{
	struct boot_info *boot = data->boot;

	if (!data->under_efi)
		bios_search(boot, data->memory);
	boot_reserve_memory(boot, kernel.base, kernel.size);
	claim_low_page(boot);
	if (!boot->memory_ranges && !boot->error)
		boot->error = "the loader's memory map has no free memory";
}
