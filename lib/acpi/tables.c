/* The structures that all ACPI tables share: the header, entries and register addresses. */
#include "lib/acpi/tables.h"

#define HEADER_LENGTH	 4
#define TABLE_SIZE_LIMIT (16 * MIB)

/* Table checksums go unchecked: firmware ships with wrong ones, and systems boot on it. */
struct bytes acpi_table_at(uint64_t address, const char *signature)
{
	struct bytes header = firmware_bytes(address, ACPI_HEADER_SIZE);
	uint64_t length = bytes_field(header, HEADER_LENGTH, 4);

	if (!bytes_match(header, 0, signature) || length < ACPI_HEADER_SIZE ||
	    length > TABLE_SIZE_LIMIT)
		return (struct bytes){ 0 };
	return firmware_bytes(address, length);
}

struct bytes acpi_next_entry(struct bytes table, size_t *offset)
{
	size_t length = bytes_field(table, *offset + 1, 1);

	if (length < 2)
		return (struct bytes){ 0 };
	*offset += length;
	return bytes_part(table, *offset - length, length);
}

struct acpi_register acpi_register_at(struct bytes table, size_t offset)
{
	struct bytes gas = bytes_part(table, offset, GAS_SIZE);
	uint64_t space = bytes_field(gas, GAS_SPACE, 1);
	uint64_t address = bytes_field(gas, GAS_ADDRESS, 8);

	if (space == GAS_SPACE_MEMORY)
		return (struct acpi_register){ .address = address };
	if (space == GAS_SPACE_PORT && address <= UINT16_MAX)
		return (struct acpi_register){ .address = address, .is_port = true };
	return (struct acpi_register){ 0 };
}
