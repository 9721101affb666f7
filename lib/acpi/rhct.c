/* The RISC-V Hart Capabilities Table. */
#include "lib/acpi/tables.h"

#define RHCT_TIMEBASE	40
#define RHCT_FIRST_NODE 52

enum { NODE_ISA = 0, NODE_HART = 0xffff };

#define NODE_LENGTH  2
#define NODE_HEADER  6
#define ISA_LENGTH   6
#define ISA_STRING   8
#define HART_COUNT   6
#define HART_UID     8
#define HART_OFFSETS 12

static struct bytes node_at(struct bytes rhct, size_t offset)
{
	size_t length = bytes_field(rhct, offset + NODE_LENGTH, 2);

	return bytes_part(rhct, offset, length < NODE_HEADER ? 0 : length);
}

static struct bytes isa_of(struct bytes rhct, struct bytes hart)
{
	for (size_t i = 0; i < bytes_field(hart, HART_COUNT, 2); i++) {
		struct bytes node = node_at(rhct, bytes_field(hart, HART_OFFSETS + 4 * i, 4));

		if (node.size && bytes_field(node, 0, 2) == NODE_ISA)
			return bytes_part(node, ISA_STRING, bytes_field(node, ISA_LENGTH, 2));
	}
	return (struct bytes){ 0 };
}

void acpi_read_rhct(const struct machine *info, struct bytes rhct, struct harts *harts)
{
	size_t offset = bytes_field(rhct, RHCT_FIRST_NODE, 4);

	harts->timebase_hz = bytes_field(rhct, RHCT_TIMEBASE, 8);
	for (struct bytes node; (node = node_at(rhct, offset)).size; offset += node.size) {
		if (bytes_field(node, 0, 2) != NODE_HART)
			continue;
		for (unsigned int cpu = 0; cpu < info->cpu_count; cpu++)
			if (info->cpu[cpu].firmware_id == bytes_field(node, HART_UID, 4))
				harts->isa[cpu] = isa_of(rhct, node);
	}
}
