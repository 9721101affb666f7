/*
 * What kexec passes on from a Linux that UEFI started: Linux's Documentation/arch/arm/uefi.rst. On
 * a machine with ACPI, the tree holds nothing else.
 */
#include "lib/fdt/readers.h"
#include "lib/uefi_tables.h"

/* The UEFI specification, "GetMemoryMap()". */
enum range_field {
	RANGE_TYPE = 0,
	RANGE_BASE = 8,
	RANGE_VIRTUAL = 16,
	RANGE_PAGES = 24,
	RANGE_FLAGS = 32
};
#define RANGE_SIZE	      40
#define FREE_TYPES	      (BITS(4, 1) | BIT(7)) /* the loader's, boot services' and conventional */
#define FLAG_WRITE_BACK	      BIT(3)
#define FLAG_SPECIFIC_PURPOSE BIT(18)
#define FLAG_RUNTIME	      BIT(63)

/* Linux's struct linux_efi_memreserve. */
enum list_field { LIST_COUNT = 4, LIST_NEXT = 8, LIST_ENTRIES = 16 };
#define LIST_ENTRY_SIZE 16
#define LIST_LIMIT	1024

struct memory_map {
	struct bytes bytes;
	size_t stride;
};

static bool is_free(struct bytes range)
{
	uint64_t type = bytes_field(range, RANGE_TYPE, 4),
		 flags = bytes_field(range, RANGE_FLAGS, 8);

	return type < 64 && (FREE_TYPES & BIT(type)) && (flags & FLAG_WRITE_BACK) &&
	       !(flags & FLAG_SPECIFIC_PURPOSE);
}

static void read_memory(struct boot_info *boot, struct memory_map map)
{
	for (size_t at = 0; at < map.bytes.size; at += map.stride) {
		struct bytes range = bytes_part(map.bytes, at, RANGE_SIZE);

		(is_free(range) ? boot_add_memory : boot_reserve_memory)(
			boot, bytes_field(range, RANGE_BASE, 8),
			bytes_field(range, RANGE_PAGES, 8) * PAGE_SIZE);
	}
}

/* SetVirtualAddressMap() has changed the pointers in the system table. */
static uint64_t physical_address(struct memory_map map, uint64_t address)
{
	for (size_t at = 0; at < map.bytes.size; at += map.stride) {
		struct bytes range = bytes_part(map.bytes, at, RANGE_SIZE);
		uint64_t virtual = bytes_field(range, RANGE_VIRTUAL, 8);

		if ((bytes_field(range, RANGE_FLAGS, 8) & FLAG_RUNTIME) && virtual &&
		    address - virtual < bytes_field(range, RANGE_PAGES, 8) * PAGE_SIZE)
			return bytes_field(range, RANGE_BASE, 8) + address - virtual;
	}
	return address;
}

/* The GIC's LPI tables are listed here. The GIC may write to them for as long as it has power. */
static void read_reservations(struct boot_info *boot, uint64_t address)
{
	for (unsigned int n = 0; address && n < LIST_LIMIT; n++) {
		struct bytes head = firmware_bytes(address, LIST_ENTRIES);
		struct bytes entries = firmware_bytes(
			address + LIST_ENTRIES, bytes_field(head, LIST_COUNT, 2) * LIST_ENTRY_SIZE);

		for (size_t at = 0; at < entries.size; at += LIST_ENTRY_SIZE)
			boot_reserve_memory(boot, bytes_field(entries, at, 8),
					    bytes_field(entries, at + 8, 8));
		address = bytes_field(head, LIST_NEXT, 8);
	}
}

void dt_read_uefi(const struct dt_node *node, void *context)
{
	struct boot_info *boot = context;

	if (!dt_node_is_top(node, "chosen"))
		return;

	struct memory_map map = { firmware_bytes(dt_node_number(node, "linux,uefi-mmap-start", 0),
						 dt_node_number(node, "linux,uefi-mmap-size", 0)),
				  dt_node_number(node, "linux,uefi-mmap-desc-size", 0) };

	if (!map.bytes.size || map.stride < RANGE_SIZE || map.stride > map.bytes.size)
		return;

	struct memory_range list = uefi_configuration_table(firmware_bytes(
		dt_node_number(node, "linux,uefi-system-table", 0), UEFI_SYSTEM_TABLE_SIZE));
	struct uefi_tables tables =
		uefi_tables_find(firmware_bytes(physical_address(map, list.base), list.size));

	read_memory(boot, map);
	read_reservations(boot, tables.linux_reservations);
	boot->acpi_rsdp = (const void *)(uintptr_t)tables.acpi_rsdp;
	boot->smbios = (const void *)(uintptr_t)tables.smbios;
}
