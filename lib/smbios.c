#include "lib/smbios.h"

#include <stdio.h>
#include <string.h>

#include "lib/glob.h"

#define V2_LENGTH     5
#define V2_MAJOR      6
#define V2_MINOR      7
#define V2_TABLE_SIZE 0x16
#define V2_TABLE      0x18
#define V2_SIZE	      0x1f
#define V3_LENGTH     6
#define V3_TABLE_SIZE 0x0c
#define V3_TABLE      0x10
#define V3_SIZE	      0x18

#define HEADER_SIZE	 4
#define TABLE_SIZE_LIMIT MIB
#define MANUFACTURER	 4
#define PRODUCT		 5
#define SERIAL		 7
#define SYSTEM_UUID	 8
#define UUID_SIZE	 16
#define BIOS_VERSION	 5

/* What many retail boards have, read in either byte order. */
#define PLACEHOLDER_UUIDS \
	"03000200-0400-0500-0006-000700080009,00020003-0004-0005-0006-000700080009"

enum { TYPE_BIOS, TYPE_SYSTEM, TYPE_BASEBOARD, TYPE_END = 127 };

bool smbios_is_entry(const void *candidate, size_t size)
{
	struct bytes entry = { candidate, size };

	if (bytes_match(entry, 0, "_SM3_"))
		entry = bytes_part(entry, 0, bytes_field(entry, V3_LENGTH, 1));
	else if (bytes_match(entry, 0, "_SM_"))
		entry = bytes_part(entry, 0, bytes_field(entry, V2_LENGTH, 1));
	else
		return false;
	return entry.size >= V3_SIZE && bytes_sum_to_zero(entry);
}

static struct bytes find_table(uint64_t address)
{
	struct bytes entry = firmware_bytes(address, V3_SIZE);

	if (bytes_match(entry, 0, "_SM3_")) {
		size_t size = bytes_field(entry, V3_TABLE_SIZE, 4);

		return firmware_bytes(bytes_field(entry, V3_TABLE, 8), MIN(size, TABLE_SIZE_LIMIT));
	}
	if (!bytes_match(entry, 0, "_SM_"))
		return (struct bytes){ 0 };
	entry = firmware_bytes(address, V2_SIZE);
	return firmware_bytes(bytes_field(entry, V2_TABLE, 4),
			      bytes_field(entry, V2_TABLE_SIZE, 2));
}

/* The first structure of that type, with its strings. Two zero bytes end each structure. */
static struct bytes find_structure(struct bytes table, uint8_t type)
{
	for (size_t at = 0; at + HEADER_SIZE <= table.size && table.data[at] != TYPE_END;) {
		size_t end = at + table.data[at + 1];

		if (end < at + HEADER_SIZE)
			break;
		while (bytes_field(table, end, 2))
			end++;
		end += 2;
		if (table.data[at] == type)
			return bytes_part(table, at, end - at);
		at = end;
	}
	return (struct bytes){ 0 };
}

/* Returns the string whose number is in the field at `offset`, without its padding. */
static struct bytes string_of(struct bytes structure, size_t offset)
{
	size_t at = bytes_field(structure, 1, 1), size = 0;
	uint64_t number = offset < at ? bytes_field(structure, offset, 1) : 0;

	if (!number)
		return (struct bytes){ 0 };
	for (; number > 1 && at < structure.size; at++)
		number -= structure.data[at] == 0;
	while (bytes_field(structure, at, 1) == ' ')
		at++;
	while (bytes_field(structure, at + size, 1))
		size++;
	while (size && bytes_field(structure, at + size - 1, 1) == ' ')
		size--;
	return bytes_part(structure, at, size);
}

/* Retail motherboards often leave the firmware vendor's placeholders. Many machines share those. */
static bool is_placeholder(struct bytes string)
{
	static const char patterns[] =
		"to be filled*,default string,system product name,system manufacturer,"
		"*serial number*,not specified,not applicable,not available,none,n/a,unknown,"
		"invalid,o.e.m.,oem,0123456789,123456789,1234567890";
	char text[IDENTITY_SIZE] = "";

	bytes_append_word(string, text, sizeof(text));
	return !text[strspn(text, "0.-")] || globs_match(patterns, text);
}

static void take(char field[IDENTITY_SIZE], struct bytes string)
{
	if (is_placeholder(string))
		return;
	*field = '\0';
	bytes_append_word(string, field, IDENTITY_SIZE);
}

static void take_name(struct machine *info, struct bytes structure)
{
	struct machine_identity *identity = &info->identity;
	struct bytes maker = string_of(structure, MANUFACTURER);
	struct bytes product = string_of(structure, PRODUCT);

	if (is_placeholder(product))
		return;
	take(identity->maker, maker);
	take(identity->product, product);
	info->name[0] = '\0';
	bytes_append_word(maker, info->name, sizeof(info->name));
	if (bytes_match(product, 0, info->name))
		info->name[0] = '\0';
	bytes_append_word(product, info->name, sizeof(info->name));
}

/* Since version 2.6, the first three fields are little-endian. */
static void take_uuid(char field[IDENTITY_SIZE], struct bytes system, bool little_endian)
{
	static const uint8_t swapped[] = { 3, 2, 1, 0, 5, 4, 7, 6 };
	struct bytes formatted = bytes_part(system, 0, bytes_field(system, 1, 1));
	struct bytes uuid = bytes_part(formatted, SYSTEM_UUID, UUID_SIZE);
	char text[IDENTITY_SIZE] = "";

	for (size_t i = 0; i < uuid.size; i++)
		snprintf(text + strlen(text), sizeof("-ff"),
			 i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x",
			 uuid.data[little_endian && i < sizeof(swapped) ? swapped[i] : i]);
	/* All zeros and all ones mean that there is none. */
	if (text[strspn(text, "0-")] && text[strspn(text, "f-")] &&
	    !globs_match(PLACEHOLDER_UUIDS, text))
		memcpy(field, text, IDENTITY_SIZE);
}

static bool is_before_2_6(uint64_t address)
{
	struct bytes entry = firmware_bytes(address, V3_SIZE);

	return bytes_match(entry, 0, "_SM_") && bytes_field(entry, V2_MAJOR, 1) == 2 &&
	       bytes_field(entry, V2_MINOR, 1) < 6;
}

void smbios_describe(struct machine *info, const void *entry)
{
	struct machine_identity *identity = &info->identity;
	struct bytes table = find_table((uintptr_t)entry);
	struct bytes system = find_structure(table, TYPE_SYSTEM);
	struct bytes baseboard = find_structure(table, TYPE_BASEBOARD);

	take_name(info, is_placeholder(string_of(system, PRODUCT)) ? baseboard : system);
	take(identity->serial, string_of(baseboard, SERIAL));
	take(identity->serial, string_of(system, SERIAL));
	take_uuid(identity->uuid, system, !is_before_2_6((uintptr_t)entry));
	take(identity->firmware, string_of(find_structure(table, TYPE_BIOS), BIOS_VERSION));
}
