#include "lib/smbios.h"

#define V2_LENGTH     5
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

enum { TYPE_SYSTEM = 1, TYPE_BASEBOARD, TYPE_END = 127 };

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

/* Retail motherboards often leave the firmware vendor's placeholder as the product name. */
static bool is_placeholder(struct bytes product)
{
	return !product.size || bytes_match(product, 0, "To Be Filled") ||
	       bytes_match(product, 0, "To be filled") ||
	       bytes_match(product, 0, "System Product Name") ||
	       bytes_match(product, 0, "Default string");
}

void smbios_describe(struct machine *info, const void *entry)
{
	struct bytes table = find_table((uintptr_t)entry);
	struct bytes structure = find_structure(table, TYPE_SYSTEM);

	if (is_placeholder(string_of(structure, PRODUCT)))
		structure = find_structure(table, TYPE_BASEBOARD);

	struct bytes maker = string_of(structure, MANUFACTURER);
	struct bytes product = string_of(structure, PRODUCT);

	if (is_placeholder(product))
		return;
	info->name[0] = '\0';
	bytes_append_word(maker, info->name, sizeof(info->name));
	if (bytes_match(product, 0, info->name))
		info->name[0] = '\0';
	bytes_append_word(product, info->name, sizeof(info->name));
}
