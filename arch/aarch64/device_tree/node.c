#include "arch/aarch64/device_tree/node.h"

#include <libfdt.h>
#include <string.h>

#define DEPTH_LIMIT 32
#define WIDTH_LIMIT 4 /* cells in an address or a size */
#define SIZE_LIMIT  (2 * MIB)

size_t device_tree_size(const void *tree)
{
	if (!tree || (uintptr_t)tree % sizeof(uint64_t) || fdt_check_header(tree))
		return 0;

	size_t size = fdt_totalsize(tree);

	return size <= SIZE_LIMIT && !fdt_check_full(tree, size) ? size : 0;
}

struct cells node_cells(const struct node *node, const char *name)
{
	int size;
	const void *data = fdt_getprop(node->tree, node->offset, name, &size);

	return (struct cells){ data, data ? size / sizeof(fdt32_t) : 0 };
}

uint64_t cells_number(struct cells cells, unsigned int index, unsigned int width)
{
	uint64_t number = 0;

	if (index > cells.count || width > cells.count - index)
		return 0;
	for (unsigned int i = index; i < index + width; i++)
		number = number << 32 | fdt32_ld((const fdt32_t *)cells.data + i);
	return number;
}

uint64_t node_number(const struct node *node, const char *name, uint64_t otherwise)
{
	struct cells cells = node_cells(node, name);

	return cells.count == 1 || cells.count == 2 ? cells_number(cells, 0, cells.count)
						    : otherwise;
}

const char *node_text(const struct node *node, const char *name)
{
	int size;
	const char *text = fdt_getprop(node->tree, node->offset, name, &size);

	return text && size > 0 && !text[size - 1] ? text : "";
}

bool node_is(const struct node *node, const char *device_type)
{
	return !strcmp(node_text(node, "device_type"), device_type);
}

bool node_is_compatible(const struct node *node, const char *const *names)
{
	int size;
	const char *list = fdt_getprop(node->tree, node->offset, "compatible", &size);

	for (; list && size > 0 && !list[size - 1] && *names; names++)
		if (fdt_stringlist_contains(list, size, *names))
			return true;
	return false;
}

bool node_is_top(const struct node *node, const char *name)
{
	if (!node || !node->parent || node->parent->parent)
		return false;

	const char *own = fdt_get_name(node->tree, node->offset, NULL);

	return own && !strcmp(own, name);
}

uint32_t node_phandle(const struct node *node)
{
	return fdt_get_phandle(node->tree, node->offset);
}

static unsigned int width_of(const struct node *bus, const char *name, unsigned int otherwise)
{
	uint64_t width = node_number(bus, name, otherwise);

	return MIN(width, WIDTH_LIMIT);
}

static unsigned int address_width(const struct node *bus)
{
	return width_of(bus, "#address-cells", 2);
}

static unsigned int size_width(const struct node *bus)
{
	return width_of(bus, "#size-cells", 1);
}

/* From the addresses of a bus to those of its parent. Without "ranges" they are the same. */
static bool translate(const struct node *bus, uint64_t *address)
{
	struct cells ranges = node_cells(bus, "ranges");
	unsigned int inner = address_width(bus), outer = address_width(bus->parent);
	unsigned int size = size_width(bus), entry = inner + outer + size;

	for (unsigned int at = 0; entry && at + entry <= ranges.count; at += entry) {
		uint64_t offset = *address - cells_number(ranges, at, inner);

		if (offset < cells_number(ranges, at + inner + outer, size)) {
			*address = cells_number(ranges, at + inner, outer) + offset;
			return true;
		}
	}
	return !ranges.count;
}

bool node_range(const struct node *node, unsigned int index, struct memory_range *range)
{
	if (!node->parent)
		return false;

	struct cells reg = node_cells(node, "reg");
	unsigned int address = address_width(node->parent), size = size_width(node->parent);

	if (!address || index >= reg.count / (address + size))
		return false;
	range->base = cells_number(reg, index * (address + size), address);
	range->size = cells_number(reg, index * (address + size) + address, size);
	for (const struct node *bus = node->parent; bus->parent; bus = bus->parent)
		if (!translate(bus, &range->base))
			return false;
	return true;
}

static bool is_available(const struct node *node)
{
	const char *status = node_text(node, "status");

	return !*status || !strncmp(status, "ok", 2) || node_is(node, "cpu");
}

void tree_walk(const void *tree, void (*visit)(const struct node *node, void *context),
	       void *context)
{
	struct node path[DEPTH_LIMIT];
	int depth = 0, deepest = 0;

	for (int offset = 0; offset >= 0 && depth >= 0;
	     offset = fdt_next_node(tree, offset, &depth)) {
		if (depth > deepest || depth >= DEPTH_LIMIT)
			continue;
		path[depth] = (struct node){ tree, offset, depth ? &path[depth - 1] : NULL };
		deepest = depth;
		if (is_available(&path[depth])) {
			visit(&path[depth], context);
			deepest++;
		}
	}
}
