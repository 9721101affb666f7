/* Intel's MultiProcessor Specification 1.4, "MP Configuration Table". */
#include "lib/mp_table.h"

#define POINTER_SIZE  16
#define POINTER_TABLE 4
#define TABLE_LENGTH  4
#define TABLE_ENTRIES 44

#define ENTRY_PROCESSOR	  0
#define PROCESSOR_SIZE	  20
#define OTHER_SIZE	  8
#define PROCESSOR_APIC_ID 1
#define PROCESSOR_FLAGS	  3
#define FLAG_ENABLED	  BIT(0)

static struct bytes find_table(struct bytes area)
{
	for (size_t at = 0; at < area.size; at += POINTER_SIZE) {
		struct bytes pointer = bytes_part(area, at, POINTER_SIZE);

		if (!bytes_match(pointer, 0, "_MP_") || !bytes_sum_to_zero(pointer))
			continue;

		uint64_t address = bytes_field(pointer, POINTER_TABLE, 4);
		struct bytes header = firmware_bytes(address, TABLE_ENTRIES);

		if (bytes_match(header, 0, "PCMP"))
			return firmware_bytes(address, bytes_field(header, TABLE_LENGTH, 2));
	}
	return (struct bytes){ 0 };
}

bool mp_table_describe(struct machine *info, struct bytes area)
{
	struct bytes table = find_table(area);

	for (size_t at = TABLE_ENTRIES; at + PROCESSOR_SIZE <= table.size;) {
		bool is_processor = bytes_field(table, at, 1) == ENTRY_PROCESSOR;
		struct machine_cpu *cpu =
			is_processor ? machine_add_cpu(
					       info, bytes_field(table, at + PROCESSOR_APIC_ID, 1))
				     : NULL;

		if (cpu)
			cpu->enabled |= bytes_field(table, at + PROCESSOR_FLAGS, 1) & FLAG_ENABLED;
		at += is_processor ? PROCESSOR_SIZE : OTHER_SIZE;
	}
	return info->cpu_count;
}
