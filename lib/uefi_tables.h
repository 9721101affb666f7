/* UEFI's tables, for a kernel whose loader has already left boot services. */
#pragma once

#include "lib/boot_info.h"
#include "lib/firmware_bytes.h"

#define UEFI_SYSTEM_TABLE_SIZE 120

/* Addresses; 0 where absent. */
struct uefi_tables {
	uint64_t acpi_rsdp, smbios;
	uint64_t linux_reservations; /* memory that devices still use after kexec */
};

/* Where the system table says that its configuration table is. */
struct memory_range uefi_configuration_table(struct bytes system_table);
struct uefi_tables uefi_tables_find(struct bytes configuration_table);
