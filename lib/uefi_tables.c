/* The UEFI specification, "EFI System Table" and "EFI Configuration Table". */
#include "lib/uefi_tables.h"

#define SYSTEM_TABLE_COUNT  104
#define SYSTEM_TABLE_TABLES 112
#define ENTRY_SIZE	    24
#define ENTRY_ADDRESS	    16

/* The first half of each GUID. */
#define GUID_ACPI_1	      UINT64_C(0x11d32d88eb9d2d30)
#define GUID_ACPI_2	      UINT64_C(0x11d3e4f18868e871)
#define GUID_SMBIOS	      UINT64_C(0x11d32d88eb9d2d31)
#define GUID_SMBIOS_3	      UINT64_C(0x4a2c9794f2fd1544)
#define GUID_LINUX_MEMRESERVE UINT64_C(0x4ff58ede888eb0c6)

struct memory_range uefi_configuration_table(struct bytes system_table)
{
	return (struct memory_range){ bytes_field(system_table, SYSTEM_TABLE_TABLES, 8),
				      bytes_field(system_table, SYSTEM_TABLE_COUNT, 2) *
					      ENTRY_SIZE };
}

static uint64_t find(struct bytes table, uint64_t guid, uint64_t otherwise)
{
	for (size_t at = 0; at < table.size; at += ENTRY_SIZE)
		if (bytes_field(table, at, 8) == guid)
			return bytes_field(table, at + ENTRY_ADDRESS, 8);
	return otherwise;
}

struct uefi_tables uefi_tables_find(struct bytes table)
{
	return (struct uefi_tables){
		.acpi_rsdp = find(table, GUID_ACPI_2, find(table, GUID_ACPI_1, 0)),
		.smbios = find(table, GUID_SMBIOS_3, find(table, GUID_SMBIOS, 0)),
		.linux_reservations = find(table, GUID_LINUX_MEMRESERVE, 0),
	};
}
