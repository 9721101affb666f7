/* The Processor Properties Topology Table. A node's offset serves as its number. */
#include "lib/acpi/tables.h"

#define PPTT_REVISION 8
#define PROCESSOR     0
#define NODE_FLAGS    4
#define NODE_PARENT   8
#define NODE_UID      12
#define NODE_SIZE     20
#define IS_PACKAGE    BIT(0)
#define HAS_UID	      BIT(1)
#define IS_THREAD     BIT(2)
#define IS_LEAF	      BIT(3)
#define DEPTH_LIMIT   16

static bool is_processor(struct bytes entry)
{
	return entry.size >= NODE_SIZE && entry.data[0] == PROCESSOR;
}

/* Revision 1 has no leaf flag, so there a leaf is a node that is nobody's parent. */
static bool is_leaf(struct bytes pptt, size_t node)
{
	size_t offset = ACPI_HEADER_SIZE;

	if (bytes_field(pptt, PPTT_REVISION, 1) > 1)
		return bytes_field(pptt, node + NODE_FLAGS, 4) & IS_LEAF;
	for (struct bytes entry; (entry = acpi_next_entry(pptt, &offset)).size;)
		if (is_processor(entry) && bytes_field(entry, NODE_PARENT, 4) == node)
			return false;
	return true;
}

/* 0 if nothing above the node is marked as a package. */
static uint32_t package_of(struct bytes pptt, size_t node)
{
	for (unsigned int depth = 0; node && depth < DEPTH_LIMIT; depth++) {
		if (bytes_field(pptt, node + NODE_FLAGS, 4) & IS_PACKAGE)
			return node;
		node = bytes_field(pptt, node + NODE_PARENT, 4);
	}
	return 0;
}

void acpi_read_pptt(const struct machine *info, struct bytes pptt, struct cpu_place *places)
{
	size_t offset = ACPI_HEADER_SIZE;

	for (struct bytes entry; (entry = acpi_next_entry(pptt, &offset)).size;) {
		uint64_t flags = bytes_field(entry, NODE_FLAGS, 4),
			 uid = bytes_field(entry, NODE_UID, 4);
		size_t node = offset - entry.size;

		if (!is_processor(entry) || !(flags & HAS_UID) || !is_leaf(pptt, node))
			continue;
		for (unsigned int n = 0; n < info->cpu_count; n++) {
			if (info->cpu[n].firmware_id != uid)
				continue;
			places[n].package = package_of(pptt, node);
			places[n].core =
				flags & IS_THREAD ? bytes_field(entry, NODE_PARENT, 4) : node;
		}
	}
}
